//! Writing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// As many links as Linux follows. With more, opening the path reports the loop.
const MAX_LINKS: usize = 40;

/// Has `fill` write a draft beside `path`, which takes its place if that succeeds. A stream is filled directly.
pub fn write(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let Some(target) = replaceable_target(path) else {
        // A file behind a descriptor may already hold earlier output.
        return fill(&mut File::options().write(true).append(path.is_file()).open(path)?);
    };
    // Renaming would get past the file's own protection, so first ask whether it may be written.
    let permissions = match File::options().write(true).open(&target) {
        Ok(old) => Some(old.metadata()?.permissions()),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let create = |draft: &Path| File::create_new(draft);
    let mut draft = tempfile::Builder::new().prefix(".smelta-draft-").make_in(folder_of(&target), create)?;
    if let Some(permissions) = permissions {
        // Some file systems have no permissions to set.
        _ = draft.as_file().set_permissions(permissions);
    }
    fill(draft.as_file_mut())?;
    Ok(draft.into_temp_path().persist(target)?)
}

/// Whether `path` is a pipe, a device or an open descriptor.
pub fn is_stream(path: &Path) -> bool {
    replaceable_target(path).is_none()
}

/// Where the links from `path` end, which needn't exist, unless that is a stream.
fn replaceable_target(path: &Path) -> Option<PathBuf> {
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir()) {
        return None;
    }
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if lists_descriptors(folder_of(&path)) {
            return None;
        }
        let Ok(next) = fs::read_link(&path) else { break };
        path = folder_of(&path).join(next);
    }
    Some(path)
}

fn lists_descriptors(folder: &Path) -> bool {
    folder
        .canonicalize()
        .is_ok_and(|real| real.ends_with("fd") && (real.starts_with("/proc") || real.starts_with("/dev/fd")))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("kept");
        fs::write(&path, "old").unwrap();
        let result = write(&path, |file| file.write_all(b"new").and(Err(ErrorKind::StorageFull.into())));
        assert_eq!(result.unwrap_err().kind(), ErrorKind::StorageFull);
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
