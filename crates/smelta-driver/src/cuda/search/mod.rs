//! Finds the toolkit's libraries, in the order of NVIDIA's own loader for Python.
//!
//! The first copy that a process loads serves all who ask for it by name. So an old one from the system, loaded in
//! place of the environment's, would break other packages too.

#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs};

use libloading::Library;

use super::toolkit::Component;
use crate::transfer::lock;

static ROOTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Adds a site-packages folder in which to look for pip's `nvidia/*/lib`. Call it before discovery.
pub fn add_library_root(path: PathBuf) {
    let mut roots = lock(&ROOTS);
    if !roots.contains(&path) {
        roots.push(path);
    }
}

#[derive(Debug, PartialEq)]
enum Place {
    /// Among what the process has loaded.
    Process,
    Folder(PathBuf),
    /// Wherever the system's loader looks.
    System,
}

/// The places to look in, best first.
pub(super) struct Search(Vec<Place>);

impl Search {
    pub fn new() -> Self {
        Self::within(lock(&ROOTS).clone(), |name| env::var_os(name), cfg!(windows))
    }

    fn within(mut packages: Vec<PathBuf>, variable: impl Fn(&str) -> Option<OsString>, is_windows: bool) -> Self {
        // An empty variable counts as unset, lest a library be loaded from the working folder.
        let folder = |name: &str| variable(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        packages.extend(["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(folder).flat_map(site_packages));
        let wheels = packages.iter().flat_map(|root| children(&root.join("nvidia")));
        let conda = folder("CONDA_PREFIX").map(|prefix| if is_windows { prefix.join("Library") } else { prefix });
        let toolkits = [folder("CUDA_PATH"), folder("CUDA_HOME"), (!is_windows).then(|| "/usr/local/cuda".into())];

        let leaves: &[&str] = if is_windows { &["bin/x64", "bin/x86_64", "bin"] } else { &["lib64", "lib"] };
        let libraries_of = |home: PathBuf| {
            leaves.iter().map(move |leaf| home.join(leaf)).filter(|folder| folder.is_dir()).map(Place::Folder)
        };
        let mut places = vec![Place::Process];
        places.extend(wheels.chain(conda).flat_map(libraries_of));
        places.push(Place::System);
        places.extend(toolkits.into_iter().flatten().flat_map(libraries_of));
        Self(places)
    }

    /// Loads the copies of a library one by one, best first, in these major `versions` of CUDA. None is ever unloaded.
    pub fn load(&self, component: Component, versions: &[u32]) -> impl Iterator<Item = &'static Library> {
        let tries = self.0.iter().flat_map(move |place| versions.iter().map(move |&cuda| (place, cuda)));
        tries
            .filter_map(move |(place, cuda)| self.open(place, component, cuda))
            .map(|library| &*Box::leak(library.into()))
    }

    fn open(&self, place: &Place, component: Component, cuda: u32) -> Option<Library> {
        let name = component.file_name(cuda, cfg!(windows));
        let path = match place {
            Place::Process => return already_loaded(&name),
            Place::Folder(folder) => Some(folder.join(name)).filter(|path| path.is_file())?,
            Place::System => name.into(),
        };
        // These go first, or the system's loader would choose them.
        let best = |&needed| self.0.iter().find_map(|place| self.open(place, needed, cuda));
        let _needed: Vec<_> = component.needs().iter().map(best).collect();
        // SAFETY: this runs the initialisers of one of NVIDIA's libraries, which are sound.
        let library = unsafe { Library::new(&path) }.ok()?;
        tracing::debug!(target: "smelta::devices", "loaded {}", path.display());
        Some(library)
    }
}

#[cfg(unix)]
fn already_loaded(name: &str) -> Option<Library> {
    // SAFETY: nothing is loaded, so no initialiser runs.
    unsafe { libloading::os::unix::Library::open(Some(name), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }.ok().map(Into::into)
}

#[cfg(windows)]
fn already_loaded(name: &str) -> Option<Library> {
    libloading::os::windows::Library::open_already_loaded(name).ok().map(Into::into)
}

fn site_packages(prefix: PathBuf) -> impl Iterator<Item = PathBuf> {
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
