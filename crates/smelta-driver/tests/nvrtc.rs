//! NVRTC by itself, where it is installed. With `SMELTA_TEST_NVRTC` set, it has to be.

use smelta_core::{ErrorKind, Result};
use smelta_driver::compile_cuda;

const SOURCE: &str = r#"extern "C" __global__ void f(float* x) { x[0] = sqrtf(x[1] * x[2] + x[3]) / x[4]; }"#;

/// Gives `None` without NVRTC, once it has checked that the error has the remedy.
fn compile(source: &str, architecture: u32) -> Option<Result<Vec<u8>>> {
    match compile_cuda(source, architecture) {
        Err(error) if error.kind() == ErrorKind::Device && std::env::var_os("SMELTA_TEST_NVRTC").is_none() => {
            println!("{error}");
            assert!(error.to_string().contains("pip install nvidia-cuda-nvrtc"));
            None
        }
        result => Some(result),
    }
}

#[test]
fn a_known_architecture_gets_a_cubin() {
    let Some(cubin) = compile(SOURCE, 90) else { return };
    assert!(cubin.unwrap().starts_with(b"\x7fELF"));
}

#[test]
fn a_future_architecture_gets_ptx_that_rounds_every_step() {
    let Some(ptx) = compile(SOURCE, 990) else { return };
    let ptx = String::from_utf8(ptx.unwrap()).unwrap();
    assert!(ptx.ends_with('\0'));
    for instruction in ["mul.rn.f32", "add.rn.f32", "sqrt.rn.f32", "div.rn.f32"] {
        assert!(ptx.contains(instruction), "no {instruction} in {ptx}");
    }
}

#[test]
fn a_mistake_comes_with_the_log_and_the_options() {
    let Some(result) = compile("__global__ void f() { undeclared_name = 1; }", 90) else { return };
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Build);
    assert!(error.to_string().contains("undeclared_name") && error.to_string().contains("sm_90"), "{error}");
}
