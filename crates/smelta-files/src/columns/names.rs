//! Columns' names, as people respell them.

use std::collections::{HashMap, HashSet};

/// A name without its letter case, spaces and punctuation.
pub(crate) fn loosely(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A name as a model holds it.
pub(crate) fn stored(name: &str) -> String {
    name.replace(|letter: char| letter.is_whitespace() || letter.is_control(), "_")
}

/// For each of the `wanted`, the one place that has its very name, or else the one that has it loosely.
pub(crate) fn find_names(names: &[String], wanted: &[String]) -> Vec<Option<usize>> {
    let (mut places, mut is_taken) = (vec![None; wanted.len()], vec![false; names.len()]);
    for key in [stored, loosely] {
        let mut index = HashMap::new();
        for (place, name) in names.iter().enumerate().filter(|&(place, _)| !is_taken[place]) {
            index.entry(key(name)).and_modify(|shared| *shared = None).or_insert(Some(place));
        }
        index.remove("");
        for (place, name) in places.iter_mut().zip(wanted).filter(|(place, _)| place.is_none()) {
            *place = index.remove(&key(name)).flatten().inspect(|&place| is_taken[place] = true);
        }
    }
    places
}

pub(crate) fn find_name(names: &[String], wanted: &str) -> Option<usize> {
    find_names(names, &[wanted.into()])[0]
}

/// Renames a second `score` to `score.1`, as pandas does. It gives the place of each such name's first, and its own.
pub(crate) fn number_repeats(names: &mut [String]) -> Vec<[usize; 2]> {
    let mut taken: HashSet<_> = names.iter().map(|name| stored(name)).collect();
    let (mut firsts, mut repeats) = (HashMap::new(), Vec::new());
    for (place, name) in names.iter_mut().enumerate().filter(|(_, name)| !name.is_empty()) {
        let (first, numbers) = firsts.entry(stored(name)).or_insert((place, 1..));
        if *first != place {
            let free = numbers.map(|number| format!("{name}.{number}")).find(|new| taken.insert(stored(new)));
            *name = free.expect("the numbers don't end");
            repeats.push([*first, place]);
        }
    }
    repeats
}
