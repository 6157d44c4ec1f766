//! Values that take a pool's memory, and can be made again.

use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use crate::pool::Evict;
use crate::{Pool, Result};

const MAX_ENTRIES: usize = 1024;
/// The values together may take this share of the pool's limit.
const MEMORY_SHARE: usize = 32;
/// This many stay whatever their size, so that a transform and its inverse don't evict each other.
const MIN_ENTRIES: usize = 2;

/// Keeps the most recently used values, and gives them up before its pool refuses a request.
pub struct Cache<K, V> {
    entries: Arc<Mutex<Entries<K, V>>>,
    max_bytes: usize,
}

struct Entries<K, V> {
    map: FxHashMap<K, Entry<V>>,
    clock: u64,
}

struct Entry<V> {
    value: Arc<V>,
    bytes: usize,
    used_at: u64,
}

impl<K: Copy + Eq + Hash + Send + 'static, V: Send + Sync + 'static> Cache<K, V> {
    /// An empty cache for values that hold memory of `pool`.
    pub fn new(pool: &Pool) -> Self {
        let entries = Arc::new(Mutex::new(Entries { map: FxHashMap::default(), clock: 0 }));
        pool.add_cache(Arc::downgrade(&entries) as _);
        Self { entries, max_bytes: pool.limit() / MEMORY_SHARE }
    }

    /// The value for `key`. If there is none, `make` gives it and its bytes, and may use the cache and the pool.
    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> Result<(V, usize)>) -> Result<Arc<V>> {
        if let Some(value) = lock(&self.entries).touch(key) {
            return Ok(value);
        }
        let (value, bytes) = make().map(|(value, bytes)| (Arc::new(value), bytes))?;
        let mut entries = lock(&self.entries);
        entries.map.insert(key, Entry { value: value.clone(), bytes, used_at: 0 });
        entries.touch(key);
        entries.shrink(self.max_bytes);
        Ok(value)
    }
}

impl<K: Copy + Eq + Hash, V> Entries<K, V> {
    fn touch(&mut self, key: K) -> Option<Arc<V>> {
        let entry = self.map.get_mut(&key)?;
        self.clock += 1;
        entry.used_at = self.clock;
        Some(entry.value.clone())
    }

    fn shrink(&mut self, max_bytes: usize) {
        let mut bytes: usize = self.map.values().map(|entry| entry.bytes).sum();
        while self.map.len() > if bytes > max_bytes { MIN_ENTRIES } else { MAX_ENTRIES } {
            let (&oldest, _) = self.map.iter().min_by_key(|(_, entry)| entry.used_at).expect("it isn't empty");
            bytes -= self.map.remove(&oldest).map_or(0, |entry| entry.bytes);
        }
    }
}

impl<K: Send, V: Send + Sync> Evict for Mutex<Entries<K, V>> {
    fn evict(&self) -> bool {
        let map = &mut lock(self).map;
        let count = map.len();
        // Forgetting a value that is in use would free nothing.
        map.retain(|_, entry| Arc::strong_count(&entry.value) > 1);
        map.len() < count
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
