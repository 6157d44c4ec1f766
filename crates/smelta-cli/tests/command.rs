//! The `smelta` command, run as a user runs it.

use std::fs;
use std::process::{Command, Output};

use serde_json::Value;
use smelta::Device;

fn smelta(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_smelta"));
    command.args(arguments.split_whitespace()).env_remove("SMELTA_DEVICE");
    command
}

fn output_of(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

fn error_of(command: &mut Command, code: i32) -> String {
    let Output { status, stderr, .. } = command.output().unwrap();
    assert_eq!(status.code(), Some(code));
    String::from_utf8(stderr).unwrap()
}

#[test]
fn both_lists_have_every_device_and_explain_every_empty_back_end() {
    let text = output_of(&mut smelta("devices"));
    let report: Value = output_of(&mut smelta("devices --json")).parse().unwrap();
    let [devices, missing] = ["devices", "unavailable"].map(|key| report[key].as_array().unwrap());

    assert_eq!(devices.len(), Device::all().len());
    for (listed, device) in devices.iter().zip(Device::all()) {
        assert_eq!(listed["id"], device.to_string());
        assert_eq!(listed["default"], listed["id"] == report["default"]);
        assert!(listed["memory_bytes"].as_u64() > Some(0));
        assert_eq!(listed["simd_width"].as_u64() > Some(0), device != Device::cpu());
        assert!(text.contains(&format!("{device}  {}", device.name())), "{text}");
    }
    assert_eq!(text.matches("(default)").count(), 1);
    for backend in ["cuda", "opencl"] {
        let why = missing.iter().find(|entry| entry["backend"] == backend);
        assert_eq!(why.is_none(), devices.iter().any(|device| device["backend"] == backend));
        for sentence in why.iter().flat_map(|why| [&why["reason"], &why["remedy"]]) {
            assert!(sentence.as_str().is_some_and(|sentence| !sentence.is_empty() && text.contains(sentence)));
        }
    }
}

#[test]
fn variables_choose_the_default_and_the_threads() {
    let last = Device::all().pop().unwrap().to_string();
    let output = output_of(smelta("devices --json").env("SMELTA_DEVICE", &last).env("SMELTA_NUM_THREADS", "3"));
    let report: Value = output.parse().unwrap();
    assert_eq!(report["default"], last);
    assert_eq!(report["devices"][0]["compute_units"], 3);
}

#[test]
fn a_bad_variable_is_named_with_its_value() {
    for (name, value) in [("SMELTA_DEVICE", "cuda:99"), ("SMELTA_MEMORY_LIMIT", "lots"), ("SMELTA_NUM_THREADS", "-1")] {
        for arguments in ["devices", "devices --json"] {
            let error = error_of(smelta(arguments).env(name, value), 1);
            assert!(error.contains(name) && error.contains(value), "{error}");
        }
    }
}

#[test]
fn clearing_the_cache_removes_only_its_kernels() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments| output_of(smelta(arguments).env("SMELTA_CACHE_DIR", folder.path()));
    assert!(run("cache clear").starts_with("Removed 0 kernels (0 B)"));

    let kernels = folder.path().join("kernels");
    fs::create_dir_all(&kernels).unwrap();
    fs::write(kernels.join("0".repeat(64) + ".kernel"), [0; 1536]).unwrap();
    fs::write(kernels.join("notes.txt"), "mine").unwrap();
    let expected = format!("folder   {}\nkernels  1\nsize     1.5 KiB of at most 512 MiB\n", folder.path().display());
    assert_eq!(run("cache info"), expected);
    assert!(run("cache clear").starts_with("Removed 1 kernel (1.5 KiB)"));
    assert!(run("cache info").contains("kernels  0\n"));
    assert_eq!(fs::read(kernels.join("notes.txt")).unwrap(), b"mine");

    let error = error_of(smelta("cache info").env("SMELTA_CACHE_DIR", kernels.join("notes.txt")), 1);
    assert!(error.contains("notes.txt, isn't a folder"), "{error}");
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    for arguments in ["devices", "devices --json", "cache info", "--help"] {
        let (_, writer) = std::io::pipe().unwrap();
        assert!(!error_of(smelta(arguments).stdout(writer), 0).contains("pipe"));
    }
}

#[test]
fn a_mistaken_command_gets_the_usage() {
    for arguments in ["", "device", "cache", "devices --xml"] {
        assert!(error_of(&mut smelta(arguments), 2).contains("Usage: smelta"));
    }
}
