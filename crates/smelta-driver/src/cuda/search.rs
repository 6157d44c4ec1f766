//! Where NVRTC and the numerical libraries may be. They come with the toolkit or from pip, not with NVIDIA's driver.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs};

use libloading::Library;

use crate::transfer::lock;

static ROOTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Adds a site-packages folder in which to look for pip's `nvidia/*/lib`. Call it before discovery.
pub fn add_library_root(path: PathBuf) {
    let mut roots = lock(&ROOTS);
    if !roots.contains(&path) {
        roots.push(path);
    }
}

/// Loads a library, given its name and its major version, from the best folder that has it.
///
/// It asks for those that it `needs` by bare name. Outside the loader's path, that works only if they are loaded already.
pub(super) fn find_toolkit_library(wanted: (&str, u32), needs: &[(&str, u32)]) -> Option<Library> {
    let folders = library_folders();
    let find = |&(stem, major): &(&str, u32)| {
        let name = if cfg!(windows) { format!("{stem}64_{major}.dll") } else { format!("lib{stem}.so.{major}") };
        folders.iter().find_map(|folder| open_library(folder.join(&name)))
    };
    find(&wanted).or_else(|| {
        let _needed: Vec<_> = needs.iter().map(find).collect();
        find(&wanted)
    })
}

pub(super) fn open_library(path: PathBuf) -> Option<Library> {
    // SAFETY: this runs the initialisers of one of NVIDIA's libraries, which are sound.
    unsafe { Library::new(&path) }.ok()
}

/// The folders to try, best first. The first is empty, so a name joined to it goes to the system's loader.
pub(super) fn library_folders() -> Vec<PathBuf> {
    let mut packages = lock(&ROOTS).clone();
    for prefix in variables(["VIRTUAL_ENV", "CONDA_PREFIX"]) {
        packages.extend(site_packages(&prefix));
    }
    let toolkits = variables(["CUDA_HOME", "CUDA_PATH"]).chain(cfg!(unix).then(|| "/usr/local/cuda".into()));
    let wheels = packages.iter().flat_map(|root| children(&root.join("nvidia")));
    let leaves: &[&str] = if cfg!(windows) { &["bin", "bin/x64", "bin/x86_64"] } else { &["lib64", "lib"] };
    let folders = toolkits
        .chain(wheels)
        .chain(variables(["CONDA_PREFIX"]))
        .flat_map(|home| leaves.iter().map(move |leaf| home.join(leaf)))
        .filter(|folder| folder.is_dir());
    [PathBuf::new()].into_iter().chain(folders).collect()
}

/// An empty variable counts as unset, lest a library be loaded from the working folder.
fn variables<const N: usize>(names: [&str; N]) -> impl Iterator<Item = PathBuf> {
    names.into_iter().filter_map(env::var_os).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn site_packages(prefix: &Path) -> impl Iterator<Item = PathBuf> {
    let is_python =
        |path: &PathBuf| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"python"));
    let unix = children(&prefix.join("lib")).into_iter().filter(is_python);
    unix.chain([prefix.join("Lib")]).map(|folder| folder.join("site-packages"))
}

/// Sorted, so that the same library wins on every run.
fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
