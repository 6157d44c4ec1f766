//! LibSVM's rows: a label, any `qid:N`, and `index:value` pairs. `#` starts a comment.

use memchr::{memchr, memchr2};
use smelta_core::{Result, bail};

use super::records::as_text;
use super::spelling::{Meaning, Spelling};
use super::{number, quoted};
use crate::blocks::Block;
use crate::plan::Plan;
use crate::rows::{Rows, Sparse, Wanted};

/// Past this, a table is refused.
const COLUMNS: u32 = 1 << 26;

/// The lines that have a row, each with its place.
fn lines(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut at = 0;
    let all = std::iter::from_fn(move || {
        let (start, rest) = (at, bytes.get(at..)?);
        let line = &rest[..memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())];
        at += line.len() + 1;
        Some((start, line[..memchr(b'#', line).unwrap_or(line.len())].trim_ascii()))
    });
    all.filter(|(_, line)| !line.is_empty())
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// A pair's index, which saturates, and the text of its value.
#[inline(always)]
fn pair(word: &[u8]) -> Option<(u32, &[u8])> {
    let length = word.iter().position(|byte| !byte.is_ascii_digit()).filter(|&nth| nth > 0 && word[nth] == b':')?;
    let add = |index: u32, digit: &u8| index.saturating_mul(10).saturating_add((digit - b'0').into());
    Some((word[..length].iter().fold(0, add), &word[length + 1..]))
}

fn query(word: &[u8]) -> Option<&[u8]> {
    word.split_at_checked(4).filter(|(key, _)| key.eq_ignore_ascii_case(b"qid:")).map(|(_, name)| name)
}

/// Whether most of a file's first lines are LibSVM's. A time such as `05:25` is no pair.
pub(crate) fn is_libsvm(head: &[u8]) -> bool {
    let is_pair = |word: &[u8]| {
        let is_number = |text: &[u8]| !text.iter().any(|byte| b",;:|".contains(byte));
        query(word).is_some()
            || pair(word).is_some_and(|(_, text)| is_number(text) && !matches!(word, [b'0', b'0'..=b'9', ..]))
    };
    let (mut like, mut unlike) = (0, 0);
    for (_, line) in lines(head).take(64) {
        let first = words(line).next().expect("the line isn't blank");
        let is_led = is_pair(first) || !first.iter().any(|byte| b";|".contains(byte));
        match (is_led && words(line).skip(1).all(is_pair), words(line).any(is_pair)) {
            (true, true) => like += 1,
            (true, false) if number::plain(first, Some(b'.')).1 == first.len() => {}
            _ => unlike += 1,
        }
    }
    like > unlike
}

/// Where the first line that isn't a comment ends.
pub(crate) fn header_end(head: &[u8]) -> usize {
    lines(head)
        .next()
        .map_or(0, |(start, _)| start + memchr2(b'\n', b'\r', &head[start..]).unwrap_or(head.len() - start))
}

/// A block's rows, and the columns that they reach.
pub(crate) fn count(block: &Block) -> (usize, usize) {
    let indices = lines(&block.bytes).flat_map(|(_, line)| words(line)).filter_map(pair).map(|(index, _)| index);
    (lines(&block.bytes).count(), indices.filter(|&index| index < COLUMNS).max().map_or(0, |last| last as usize + 1))
}

pub(crate) fn rows(block: &Block, plan: &Plan, spelling: &Spelling, wanted: &Wanted) -> Result<Rows> {
    let (mut rows, roles) = (Rows::default(), &plan.roles);
    let (mut sparse, mut entries) = (Sparse { starts: vec![0], indices: Vec::new() }, Vec::new());
    let mut is_wanted = wanted.filter();
    for (start, line) in lines(&block.bytes).filter(|_| is_wanted()) {
        let value = |text: &[u8], what: &dyn Fn() -> String| match number::plain(text, Some(b'.')) {
            (number, length) if length == text.len() && length > 0 && spelling.has_no_missing_numbers() => Ok(number),
            _ => match spelling.meaning(as_text(text)) {
                Meaning::Number(number) => Ok(number),
                Meaning::Word => {
                    bail!(Format, "line {}, {}: {} isn't a number", block.line_at(start), what(), quoted(as_text(text)))
                }
                _ => Ok(f64::NAN),
            },
        };
        let mut words = words(line).peekable();
        let label = words.next_if(|word| !word.contains(&b':'));
        if plan.reads_targets && roles.label.is_some() {
            let label = value(label.unwrap_or_default(), &|| "the label".into())?;
            if !(label as f32).is_finite() {
                bail!(Format, "line {}: the label is missing or infinite", block.line_at(start));
            }
            rows.labels.push(label as f32);
        }
        entries.clear();
        let (mut group, mut weight) = (roles.group.map(|_| Rows::number_key(0.0)), roles.weight.map(|_| 0.0));
        for word in words {
            let Some((index, text)) = pair(word).filter(|&(index, _)| index < COLUMNS) else {
                let Some(name) = query(word) else {
                    let (line, word) = (block.line_at(start), quoted(as_text(word)));
                    bail!(Format, "line {line}: {word} isn't index:value, with an index under 2^26");
                };
                group = Some(Rows::text_key(name));
                continue;
            };
            match (Some(index as usize), value(text, &|| format!("index {index}"))?) {
                (feature, number) if feature == roles.weight => weight = Some(number as f32),
                (feature, number) if feature == roles.group => group = Some(Rows::number_key(number)),
                // A column that the training data never reached can't matter.
                _ if index as usize >= plan.features || roles.ignored.binary_search(&(index as usize)).is_ok() => {}
                (_, number) => entries.push((index, number)),
            }
        }
        if !entries.is_sorted_by(|one, next| one.0 < next.0) {
            entries.sort_by_key(|&(index, _)| index);
            if let Some(twice) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                bail!(Format, "line {}: index {} comes twice", block.line_at(start), twice[0].0);
            }
        }
        sparse.indices.extend(entries.iter().map(|&(index, _)| index));
        rows.values.extend(entries.iter().map(|&(_, number)| number));
        sparse.starts.push(rows.values.len());
        rows.groups.extend(group);
        rows.weights.extend(weight);
        rows.count += 1;
    }
    Ok(Rows { sparse: Some(sparse), ..rows })
}
