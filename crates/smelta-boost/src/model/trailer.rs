//! What follows a model's trees: importances, parameters and the vocabulary.

use smelta_core::Result;

use super::read::damaged;
use super::{Importance, Model};

/// The lines that start a block and end it.
const BLOCKS: [[&str; 2]; 2] = [["parameters:", "end of parameters"], ["parser:", "end of parser"]];
const HEADINGS: [&str; 5] =
    ["feature_importances:", "parameters:", "parser:", "smelta_vocabulary:", "pandas_categorical:"];

impl Model {
    /// Any part may be absent, but one that has been cut short is an error, since categories may be lost with the rest.
    pub(super) fn read_trailer(&mut self, lines: &[(usize, &str)]) -> Result<()> {
        let vocabulary = std::sync::Arc::make_mut(&mut self.columns.vocabulary);
        let mut has_lists = false;
        let (mut open, mut filled) = (None::<[&str; 2]>, Vec::new());
        for &(number, line) in lines.iter().filter(|(_, line)| !line.is_empty()) {
            filled.push(line);
            match open {
                None => {
                    open = BLOCKS.into_iter().find(|block| block[0] == line);
                    has_lists |= line.starts_with(HEADINGS[4]);
                    vocabulary.read_line(line, self.columns.count).map_err(|fault| damaged(number, fault))?;
                }
                Some([_, end]) if line == end => open = None,
                Some(["parameters:", _]) => {
                    let pair = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')?.split_once(": "));
                    self.parameters.extend(pair.map(|(name, value)| (name.into(), value.into())));
                }
                Some(_) => self.parser.extend([line, "\n"]),
            }
        }

        let Some(last) = filled.last() else { return Ok(()) };
        let is_part_of = |whole: &str, part: &str| part.len() < whole.len() && whole.starts_with(part);
        let place = if let Some([_, end]) = open {
            format!("before `{end}`")
        } else if !has_lists && vocabulary.coded_columns().is_some_and(|columns| !columns.is_empty()) {
            "before pandas_categorical".into()
        } else if HEADINGS.iter().any(|heading| is_part_of(heading, last)) {
            "within a line".into()
        } else if !filled.contains(&BLOCKS[0][1])
            && let wholes = [Importance::Split, Importance::Gain].map(|measure| self.importance_text(measure))
            && let text = filled.join("\n")
            && wholes.iter().all(|whole| whole.trim_end() != text)
            && wholes.iter().any(|whole| is_part_of(whole.trim_end(), &text))
        {
            "among its feature_importances".into()
        } else {
            return Ok(());
        };
        Err(damaged(lines[lines.len() - 1].0, format_args!("the model ends {place}, so it has been cut short")))
    }
}
