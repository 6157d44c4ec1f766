//! Compiled kernels on disk, shared by all of a user's processes.
//!
//! An entry is one file: a magic number with the format's version, a checksum of the key and the
//! content, and the content. It appears by a rename, so readers need no lock, and its modification
//! time is its last use. Writers take turns on a tally file, which holds an upper bound on the
//! entries' bytes, so that the folder is scanned only when it may be full.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, thread};

use sha2::{Digest, Sha256};
use smelta_core::{Error, ErrorKind, Result};

const DEFAULT_LIMIT: u64 = 512 << 20;
const MAGIC: &[u8; 8] = b"SMELTAK1";
const HEADER_BYTES: usize = MAGIC.len() + 32;

const FOLDER: &str = "kernels";
const TALLY: &str = ".smelta-tally";
const ENTRY_SUFFIX: &str = ".kernel";
const DRAFT_PREFIX: &str = ".smelta-draft-";

/// The name of an entry: a hash of all that its content depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key([u8; 32]);

impl Key {
    /// Hashes `parts`, each after its length, so that moving a boundary changes the key.
    pub fn new(parts: &[&str]) -> Self {
        let mut hash = Sha256::new();
        for part in parts {
            hash.update((part.len() as u64).to_le_bytes());
            hash.update(part);
        }
        Self(hash.finalize().into())
    }

    fn file_name(&self) -> String {
        self.0.iter().map(|byte| format!("{byte:02x}")).collect::<String>() + ENTRY_SUFFIX
    }

    fn header(&self, content: &[u8]) -> Vec<u8> {
        [&MAGIC[..], &Sha256::new().chain_update(self.0).chain_update(content).finalize()].concat()
    }
}

/// A number of entries, and the bytes of their files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// The number of entries.
    pub entries: usize,
    /// Their total size.
    pub bytes: u64,
}

impl Usage {
    fn plus(self, entry: &Entry) -> Self {
        Self { entries: self.entries + 1, bytes: self.bytes + entry.bytes }
    }
}

/// A bounded store of compiled kernels. Whatever goes wrong on disk only costs a rebuild.
#[derive(Clone, Debug)]
pub struct DiskCache {
    directory: Option<PathBuf>,
    limit: u64,
}

impl DiskCache {
    /// The cache in `SMELTA_CACHE_DIR`, or else in `smelta` under the user's cache folder.
    pub fn from_environment() -> Self {
        let chosen = env::var_os("SMELTA_CACHE_DIR").filter(|path| !path.is_empty()).map(PathBuf::from);
        // Made absolute, so that the cache stays put when the program changes its working folder.
        let chosen = chosen.map(|path| std::path::absolute(&path).unwrap_or(path));
        Self { directory: chosen.or_else(|| Some(dirs::cache_dir()?.join("smelta"))), limit: DEFAULT_LIMIT }
    }

    /// A cache of at most `limit` bytes in `directory`, which is made when it is first written.
    pub fn at(directory: impl Into<PathBuf>, limit: u64) -> Self {
        Self { directory: Some(directory.into()), limit }
    }

    /// The folder that holds `kernels`. With none, as for a user without a home, nothing is kept.
    pub fn directory(&self) -> Option<&Path> {
        self.directory.as_deref()
    }

    /// The most bytes that the entries may take.
    pub fn limit(&self) -> u64 {
        self.limit
    }

    /// What was stored under `key`, unless it is missing or damaged.
    pub fn get(&self, key: &Key) -> Option<Vec<u8>> {
        let path = self.folder()?.join(key.file_name());
        let mut bytes = Vec::new();
        File::open(&path).ok()?.take(self.limit).read_to_end(&mut bytes).ok()?;
        if bytes.split_at_checked(HEADER_BYTES).is_none_or(|(header, content)| header != key.header(content)) {
            tracing::debug!(path = %path.display(), "ignoring a damaged entry of the kernel cache");
            return None;
        }
        // A read-only cache can't record the use, and still serves.
        let _ = File::options().write(true).open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        bytes.drain(..HEADER_BYTES);
        Some(bytes)
    }

    /// Whether it has a folder, or can make one.
    pub fn has_folder(&self) -> bool {
        self.folder().is_some_and(|folder| fs::create_dir_all(folder).is_ok())
    }

    /// Stores `content` under `key`, making room if need be. A failure is only logged.
    pub fn put(&self, key: &Key, content: &[u8]) {
        let Some(folder) = self.folder() else { return };
        if let Err(error) = self.store(&folder, key, content) {
            tracing::warn!(folder = %folder.display(), %error, "couldn't write to the kernel cache");
        }
    }

    /// Counts the entries.
    pub fn usage(&self) -> Usage {
        let listing = self.folder().and_then(|folder| Listing::of(&folder).ok()).unwrap_or_default();
        listing.entries.iter().fold(Usage::default(), Usage::plus)
    }

    /// Removes the cache's own files and no others, and tells how much that was.
    pub fn clear(&self) -> Result<Usage> {
        let Some(folder) = self.folder() else { return Ok(Usage::default()) };
        remove_all(&folder).map_err(|error| {
            let message = format!("couldn't clear the kernel cache in {}: {error}", folder.display());
            Error::new(ErrorKind::Io(error.kind()), message)
        })
    }

    fn folder(&self) -> Option<PathBuf> {
        Some(self.directory()?.join(FOLDER))
    }

    fn store(&self, folder: &Path, key: &Key, content: &[u8]) -> io::Result<()> {
        let bytes = (HEADER_BYTES + content.len()) as u64;
        let Some(room) = self.limit.checked_sub(bytes) else {
            return Err(io::Error::other(format!("an entry of {bytes} bytes is over the limit of {}", self.limit)));
        };
        fs::create_dir_all(folder)?;
        let mut tally = Tally::lock(folder)?;
        let others = match tally.read() {
            Some(others) if others <= room => others,
            // Going well below the limit puts the next scan far off.
            _ => evict(folder, room.min(self.limit - self.limit / 8))?,
        };
        // Counted first, so that a crash leaves the tally too high and never too low.
        tally.write(others + bytes)?;

        // No fsync: the checksum catches what a power cut leaves.
        let mut draft = tempfile::Builder::new().prefix(DRAFT_PREFIX).tempfile_in(folder)?;
        draft.write_all(&key.header(content))?;
        draft.write_all(content)?;
        // The clock that `get` uses, which is finer than the file system's.
        let _ = draft.as_file().set_modified(SystemTime::now());
        draft.persist(folder.join(key.file_name()))?;
        Ok(())
    }
}

/// Removes the least recently used entries until at most `target` bytes are left, and gives that number.
/// The caller holds the tally, so any draft was left by a crash.
fn evict(folder: &Path, target: u64) -> io::Result<u64> {
    let Listing { mut entries, drafts } = Listing::of(folder)?;
    for draft in drafts {
        let _ = remove(&draft);
    }
    entries.sort_by_key(|entry| entry.used);
    let mut total = entries.iter().map(|entry| entry.bytes).sum();
    for entry in entries {
        if total > target && remove(&entry.path).is_ok() {
            total -= entry.bytes;
        }
    }
    Ok(total)
}

fn remove_all(folder: &Path) -> io::Result<Usage> {
    let Listing { entries, drafts } = match Listing::of(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Usage::default()),
        listing => listing?,
    };
    let tally = folder.join(TALLY);
    entries.iter().map(|entry| &entry.path).chain(&drafts).chain([&tally]).try_for_each(|path| remove(path))?;
    Ok(entries.iter().fold(Usage::default(), Usage::plus))
}

/// Removes a file, unless another process already has.
fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

struct Entry {
    path: PathBuf,
    bytes: u64,
    used: SystemTime,
}

/// The cache's own files in a folder, known by their names.
#[derive(Default)]
struct Listing {
    entries: Vec<Entry>,
    drafts: Vec<PathBuf>,
}

impl Listing {
    fn of(folder: &Path) -> io::Result<Self> {
        let is_hash = |stem: &str| stem.len() == 64 && stem.bytes().all(|byte| byte.is_ascii_hexdigit());
        let mut listing = Self::default();
        for file in fs::read_dir(folder)?.flatten() {
            let (Ok(name), Ok(metadata)) = (file.file_name().into_string(), file.metadata()) else { continue };
            if !metadata.is_file() {
                continue;
            }
            if name.strip_suffix(ENTRY_SUFFIX).is_some_and(is_hash) {
                listing.entries.push(Entry { path: file.path(), bytes: metadata.len(), used: metadata.modified()? });
            } else if name.starts_with(DRAFT_PREFIX) {
                listing.drafts.push(file.path());
            }
        }
        Ok(listing)
    }
}

/// The tally file, locked against other writers.
struct Tally(File);

impl Tally {
    const DIGITS: usize = 20;

    /// Waits for about a second at most: a suspended process must not hang the others.
    fn lock(folder: &Path) -> io::Result<Self> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(folder.join(TALLY))?;
        for _ in 0..1000 {
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(1)),
                // On a file system without locks, entries are still safe; only the bound is loose.
                Ok(()) | Err(TryLockError::Error(_)) => return Ok(Self(file)),
            }
        }
        Err(io::Error::new(io::ErrorKind::TimedOut, "another process holds its lock"))
    }

    /// `None` if the file is new or damaged.
    fn read(&mut self) -> Option<u64> {
        let mut digits = [0; Self::DIGITS];
        self.0.read_exact(&mut digits).ok()?;
        str::from_utf8(&digits).ok()?.parse().ok()
    }

    fn write(&mut self, bytes: u64) -> io::Result<()> {
        self.0.rewind()?;
        self.0.write_all(format!("{bytes:0width$}", width = Self::DIGITS).as_bytes())
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        // Closing isn't enough if a forked child shares the file.
        let _ = self.0.unlock();
    }
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    /// With its header, an entry of 100 bytes.
    const CONTENT: [u8; 100 - HEADER_BYTES] = [7; _];

    fn cache(limit: u64) -> (TempDir, DiskCache) {
        let home = TempDir::new().unwrap();
        let cache = DiskCache::at(home.path().join("not/made/yet"), limit);
        (home, cache)
    }

    fn key(number: u64) -> Key {
        Key::new(&[&number.to_string()])
    }

    fn path(cache: &DiskCache, number: u64) -> PathBuf {
        cache.folder().unwrap().join(key(number).file_name())
    }

    #[test]
    fn a_key_depends_on_where_its_parts_end() {
        assert_ne!(Key::new(&["ab", "c"]), Key::new(&["a", "bc"]));
        assert_ne!(Key::new(&["a"]), Key::new(&["a", ""]));
    }

    #[test]
    fn the_last_content_comes_back() {
        let (_home, cache) = cache(1000);
        assert_eq!((cache.get(&key(0)), cache.usage()), (None, Usage::default()));
        for content in [&b""[..], &CONTENT] {
            cache.put(&key(0), content);
            assert_eq!(cache.get(&key(0)).unwrap(), content);
        }
        assert_eq!(cache.usage(), Usage { entries: 1, bytes: 100 });
    }

    #[test]
    fn a_damaged_entry_is_a_miss_until_it_is_written_again() {
        let (_home, cache) = cache(1000);
        cache.put(&key(0), &CONTENT);
        let intact = fs::read(path(&cache, 0)).unwrap();
        let cut_short = (0..intact.len()).map(|len| intact[..len].to_vec());
        let flipped = (0..intact.len() * 8).map(|bit| {
            let mut bytes = intact.clone();
            bytes[bit / 8] ^= 1 << (bit % 8);
            bytes
        });
        for damaged in cut_short.chain(flipped).chain([vec![0; intact.len()], intact.repeat(2)]) {
            fs::write(path(&cache, 0), damaged).unwrap();
            assert_eq!(cache.get(&key(0)), None);
        }
        cache.put(&key(0), &CONTENT);
        assert_eq!(cache.get(&key(0)).unwrap(), CONTENT);
    }

    #[test]
    fn an_entry_under_another_name_is_a_miss() {
        let (_home, cache) = cache(1000);
        cache.put(&key(0), &CONTENT);
        fs::rename(path(&cache, 0), path(&cache, 1)).unwrap();
        assert_eq!(cache.get(&key(1)), None);
    }

    #[test]
    fn a_folder_that_cannot_be_made_keeps_nothing() {
        let (home, cache) = cache(1000);
        fs::write(home.path().join("not"), "a file").unwrap();
        cache.put(&key(0), &CONTENT);
        assert_eq!((cache.get(&key(0)), cache.usage()), (None, Usage::default()));
    }

    #[cfg(unix)]
    #[test]
    fn a_read_only_folder_still_serves() {
        use std::os::unix::fs::PermissionsExt;

        let (_home, cache) = cache(1000);
        let folder = cache.folder().unwrap();
        cache.put(&key(0), &CONTENT);
        fs::set_permissions(path(&cache, 0), fs::Permissions::from_mode(0o400)).unwrap();
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o500)).unwrap();
        let is_superuser = tempfile::tempfile_in(&folder).is_ok();
        cache.put(&key(1), &CONTENT);
        assert_eq!(cache.get(&key(0)).unwrap(), CONTENT);
        assert_eq!(cache.get(&key(1)).is_some(), is_superuser);
        assert_eq!(cache.clear().is_ok(), is_superuser);
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o700)).unwrap();
    }

    #[test]
    fn the_least_recently_used_entries_go_first() {
        let (_home, cache) = cache(1000);
        for number in 0..10 {
            cache.put(&key(number), &CONTENT);
            let long_ago = SystemTime::now() - Duration::from_secs(1000 - 10 * number);
            File::options().write(true).open(path(&cache, number)).unwrap().set_modified(long_ago).unwrap();
        }
        cache.get(&key(0)).unwrap();
        cache.put(&key(10), &CONTENT);
        let evicted: Vec<_> = (0..=10).filter(|&number| cache.get(&key(number)).is_none()).collect();
        assert_eq!(evicted, [1, 2]);
    }

    #[test]
    fn the_limit_holds_with_a_damaged_tally_or_an_oversized_entry() {
        let (_home, cache) = cache(1000);
        for number in 0..30 {
            cache.put(&key(number), &CONTENT);
            assert!(cache.usage().bytes <= 1000);
            fs::write(cache.folder().unwrap().join(TALLY), [0; Tally::DIGITS]).unwrap();
        }
        let before = cache.usage();
        cache.put(&key(30), &[0; 1000]);
        assert_eq!((cache.get(&key(30)), cache.usage()), (None, before));
    }

    #[test]
    fn only_a_full_folder_is_scanned() {
        let (_home, cache) = cache(1000);
        cache.put(&key(0), &CONTENT);
        // A scan sweeps up abandoned drafts, which shows when there was one.
        let draft = cache.folder().unwrap().join(format!("{DRAFT_PREFIX}abandoned"));
        fs::write(&draft, "").unwrap();
        for number in 1..=10 {
            cache.put(&key(number), &CONTENT);
            assert_eq!(draft.exists(), number < 10);
        }
    }

    #[test]
    fn clearing_spares_other_files() {
        let (_home, cache) = cache(1000);
        assert_eq!(cache.clear().unwrap(), Usage::default());
        cache.put(&key(0), &CONTENT);
        cache.put(&key(1), &CONTENT);
        let others = ["notes.txt", "kernels/notes.txt", "kernels/mine.kernel"];
        let others = others.map(|name| cache.directory().unwrap().join(name));
        others.iter().for_each(|path| fs::write(path, "mine").unwrap());
        assert_eq!(cache.clear().unwrap(), Usage { entries: 2, bytes: 200 });
        assert_eq!(cache.usage(), Usage::default());
        assert!(others.iter().all(|path| path.exists()));
    }

    /// A cache holds no state in memory, so threads meet on disk just as processes do.
    #[test]
    fn concurrent_writers_mix_nothing_and_keep_the_limit() {
        let (_home, cache) = cache(20_000);
        thread::scope(|scope| {
            for writer in 0..4 {
                let cache = &cache;
                scope.spawn(move || {
                    for number in 0..100 {
                        cache.put(&key(number % 30), &[writer; 1000]);
                        if let Some(content) = cache.get(&key(number % 30)) {
                            assert_eq!(content, [content[0]; 1000]);
                        }
                    }
                });
            }
        });
        let usage = cache.usage();
        assert!(usage.entries > 0 && usage.bytes <= 20_000, "{usage:?}");
        assert_eq!((0..30).filter_map(|number| cache.get(&key(number))).count(), usage.entries);
    }
}
