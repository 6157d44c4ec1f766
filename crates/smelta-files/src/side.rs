//! The files beside a table that hold its weights, queries and initial scores.

use std::path::{Path, PathBuf};

use smelta_core::{Result, bail};

use crate::read_text;
use crate::text::{number, quoted};

/// `data.csv.weight`, which also serves `data.csv.gz`.
pub(crate) fn find(table: &Path, extension: &str) -> Option<PathBuf> {
    let is_gzip = table.extension().is_some_and(|last| last.eq_ignore_ascii_case("gz"));
    let places = [Some(table.with_added_extension(extension)), is_gzip.then(|| table.with_extension(extension))];
    places.into_iter().flatten().find(|path| path.is_file())
}

/// Its numbers, and how many each line has.
pub(crate) fn read(path: &Path, encoding: &str) -> Result<(Vec<f64>, usize)> {
    let (mut numbers, mut width, name) = (Vec::new(), None, path.display());
    for (line, text) in (1..).zip(read_text(path, encoding)?.lines()).filter(|(_, text)| !text.trim().is_empty()) {
        let before = numbers.len();
        for word in text.split_whitespace() {
            numbers.push(match number::either_way(word.trim_matches('"')) {
                [Some(number), _] if !word.contains(',') => number,
                [None, Some(number)] => number,
                _ => bail!(Format, "{name}, line {line}: {} isn't a plain number", quoted(word)),
            });
        }
        let (count, &mut first) = (numbers.len() - before, width.get_or_insert(numbers.len() - before));
        if count != first {
            bail!(Format, "{name}, line {line}: there are {count} numbers, and the first line has {first}");
        }
    }
    Ok((numbers, width.unwrap_or(1)))
}
