//! A map that forgets what hasn't been used for a while.

use std::borrow::Borrow;
use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Keeps entries in two generations. A use moves an entry to the young one, and when that is full the old one goes.
pub struct Recent<K, V> {
    /// Each value is with its weight.
    young: FxHashMap<K, (V, usize)>,
    old: FxHashMap<K, (V, usize)>,
    young_weight: usize,
    max_weight: usize,
}

impl<K: Eq + Hash, V> Recent<K, V> {
    /// An empty map whose entries weigh up to about `max_weight` in all.
    pub fn new(max_weight: usize) -> Self {
        Self { young: FxHashMap::default(), old: FxHashMap::default(), young_weight: 0, max_weight }
    }

    /// The value for a key, which counts as a use. It drops nothing.
    pub fn get<Q: Eq + Hash + ?Sized>(&mut self, key: &Q) -> Option<&mut V>
    where
        K: Borrow<Q>,
    {
        if !self.old.is_empty()
            && let Some((key, entry)) = self.old.remove_entry(key)
        {
            self.young_weight += entry.1;
            return Some(&mut self.young.entry(key).insert_entry(entry).into_mut().0);
        }
        self.young.get_mut(key).map(|(value, _)| value)
    }

    /// Sets the value for a key. What it forgets is returned, so that the caller can drop that outside any lock.
    pub fn insert(&mut self, key: K, value: V, weight: usize) -> impl Sized + use<K, V> {
        let is_full = self.young_weight + weight > self.max_weight / 2;
        let forgotten = is_full.then(|| std::mem::replace(&mut self.old, std::mem::take(&mut self.young)));
        self.young_weight = weight + if is_full { 0 } else { self.young_weight };
        (forgotten, self.old.remove(&key), self.young.insert(key, (value, weight)))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_is_in_use_outlasts_a_stream_of_others() {
        let mut recent = super::Recent::new(20);
        recent.insert(0, 'a', 2);
        for key in 1..100 {
            recent.insert(key, 'b', 2);
            assert_eq!(recent.get(&0), Some(&mut 'a'));
        }
        assert!(recent.get(&99).is_some() && recent.get(&88).is_none());
    }
}
