//! Searches of made-up installations.

use super::*;

/// With a folder of packages and each variable's folder under `root`.
fn search_under(root: &Path, is_windows: bool) -> Search {
    Search::within(vec![root.join("packages")], |name| Some(root.join(name).into()), is_windows)
}

fn assert_order(is_windows: bool, before_the_loader: &[&str], after_it: &[&str]) {
    let root = tempfile::tempdir().unwrap();
    let make = |folder: &&str| {
        fs::create_dir_all(root.path().join(folder)).unwrap();
        Place::Folder(root.path().join(folder))
    };
    let mut expected = vec![Place::Process];
    expected.extend(before_the_loader.iter().map(make).chain([Place::System]).chain(after_it.iter().map(make)));
    assert_eq!(search_under(root.path(), is_windows).0[..expected.len()], expected);
}

#[test]
fn the_environment_comes_before_the_system() {
    let environment = [
        "packages/nvidia/cuda_nvrtc/lib",
        "VIRTUAL_ENV/lib/python3.12/site-packages/nvidia/cu13/lib",
        "CONDA_PREFIX/lib",
    ];
    assert_order(false, &environment, &["CUDA_PATH/lib64", "CUDA_HOME/lib64"]);
    let environment = [
        "packages/nvidia/cuda_nvrtc/bin",
        "VIRTUAL_ENV/Lib/site-packages/nvidia/cu13/bin/x86_64",
        "VIRTUAL_ENV/Lib/site-packages/nvidia/cu13/bin",
        "CONDA_PREFIX/Library/bin",
    ];
    assert_order(true, &environment, &["CUDA_PATH/bin/x64", "CUDA_PATH/bin"]);
}

/// The versions of CUDA here don't exist, so no real library has these names.
#[cfg(target_os = "linux")]
#[test]
fn a_wheel_wins_unless_another_copy_is_loaded_and_so_do_the_libraries_that_it_needs() {
    let root = tempfile::tempdir().unwrap();
    let install = |folder: &str, component: Component, cuda, source: &str| {
        let (folder, name) = (root.path().join(folder), component.file_name(cuda, false));
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("source.c"), source).unwrap();
        let needs = component.needs().iter().map(|needed| format!("-l:{}", needed.file_name(cuda, false)));
        let mut command = std::process::Command::new("cc");
        command.current_dir(&folder).args(["-shared", "-fPIC", "source.c", "-L.", "-Wl,-rpath,$ORIGIN", "-o", &name]);
        assert!(command.arg(format!("-Wl,-soname,{name}")).args(needs).status().unwrap().success());
        folder.join(name)
    };
    let giving = |number: i32| format!("int number(void) {{ return {number}; }}");
    let number = |component, versions: &[u32]| {
        let library = search_under(root.path(), false).load(component, versions).next().unwrap();
        // SAFETY: each of the test's libraries has or needs such a function.
        unsafe { library.get::<unsafe extern "C" fn() -> i32>("number").unwrap()() }
    };
    let (wheel, system) = ("packages/nvidia/any/lib", "CUDA_HOME/lib64");

    install(system, Component::Nvrtc, 91, &giving(1));
    install(system, Component::Nvrtc, 90, &giving(2));
    install(wheel, Component::Nvrtc, 90, &giving(3));
    assert_eq!(number(Component::Nvrtc, &[91, 90]), 3);

    install(wheel, Component::Nvrtc, 92, &giving(4));
    // SAFETY: it has no initialisers.
    let _loaded = unsafe { Library::new(install(system, Component::Nvrtc, 92, &giving(5))) }.unwrap();
    assert_eq!(number(Component::Nvrtc, &[92]), 5);

    install(system, Component::CublasLt, 90, &giving(6));
    install(system, Component::Cublas, 90, "int number(void); int use(void) { return number(); }");
    install(wheel, Component::CublasLt, 90, &giving(7));
    assert_eq!(number(Component::Cublas, &[90]), 7);
}
