//! How a table's texts became numbers. A model keeps it on its last lines, which LightGBM's loader passes over.

use serde_json::json;

use super::category::{ascii_json, json_array, list_to_json, lists_from_json};
use super::{Category, Columns, Form};

const OWN_KEY: &str = "smelta_vocabulary:";
const PANDAS_KEY: &str = "pandas_categorical:";

/// The meaning of a table's codes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Vocabulary {
    /// The label's place among a file's columns.
    pub label_column: usize,
    /// The labels' texts, if they weren't numbers.
    pub classes: Vec<String>,
    /// The cells that training was told mean no value.
    pub missing_values: Vec<String>,
    /// The categories of each coded column, in the order of their codes. Training on an array leaves no record.
    lists: Option<Vec<Vec<Category>>>,
    /// Those columns. LightGBM doesn't record them.
    columns: Option<Vec<usize>>,
}

fn has_objects(list: &[Category]) -> bool {
    list.iter().any(|category| category.form == Form::Object)
}

impl Vocabulary {
    /// Sets the coded columns, which ascend, each with its categories.
    pub fn set_categories(&mut self, coded: impl IntoIterator<Item = (usize, Vec<Category>)>) {
        let (columns, lists) = coded.into_iter().unzip();
        (self.columns, self.lists) = (Some(columns), Some(lists));
    }

    /// The coded columns, if they are known.
    pub fn coded_columns(&self) -> Option<&[usize]> {
        self.columns.as_deref()
    }

    /// Each coded column's categories, if there is a record of them.
    pub fn lists(&self) -> Option<&[Vec<Category>]> {
        self.lists.as_deref()
    }

    /// The same as JSON.
    pub fn lists_json(&self) -> String {
        self.lists().map_or("null".into(), |lists| json_array(lists.iter().map(|list| list_to_json(list))))
    }

    /// A model's last lines.
    ///
    /// LightGBM would find no interval or date among their texts, and take the whole column for missing. So such a list
    /// goes in Smelta's own line, and LightGBM gets a sentence in its place, which pandas refuses and quotes.
    pub(super) fn to_text(&self, table: &Columns) -> String {
        let (columns, lists) = (self.coded_columns().unwrap_or_default(), self.lists().unwrap_or_default());
        let mut own = json!({"classes": self.classes, "columns": self.columns});
        let objects: Vec<_> = (0..lists.len()).filter(|&nth| has_objects(&lists[nth])).collect();
        let mut shared = self.lists_json();
        if !objects.is_empty() {
            let for_lightgbm = |(&column, list): (&usize, &Vec<Category>)| {
                let Some(object) = list.iter().find(|category| category.form == Form::Object) else {
                    return list_to_json(list);
                };
                let (name, text) = (table.names().nth(column).unwrap_or_default(), &object.text);
                ascii_json(&json!(format!(
                    "column {name} has categories such as {text}, which LightGBM can't match: predict with Smelta, or train on them as text"
                )))
            };
            (own["lists"], own["objects"]) = (shared.into(), objects.into());
            shared = json_array(columns.iter().zip(lists).map(for_lightgbm));
        }
        if !self.missing_values.is_empty() {
            own["missing_values"] = json!(self.missing_values);
        }
        let is_needed = !columns.is_empty() || !self.classes.is_empty() || !self.missing_values.is_empty();
        let own = if is_needed { format!("{OWN_KEY}{}\n", ascii_json(&own)) } else { String::new() };
        format!("\n{own}{PANDAS_KEY}{shared}\n")
    }

    /// Takes what one of those lines says, or gives its fault. The table has so many `columns`.
    pub(super) fn read_line(&mut self, line: &str, columns: usize) -> Result<(), String> {
        if let Some(text) = line.strip_prefix(OWN_KEY) {
            return self.read_own_line(text, columns);
        }
        match line.strip_prefix(PANDAS_KEY) {
            Some(text) if self.lists.is_none() => self.read_lists(text.trim()),
            _ => Ok(()),
        }
    }

    fn read_own_line(&mut self, text: &str, columns: usize) -> Result<(), String> {
        let fault = |cause| format!("smelta_vocabulary is damaged: {cause}");
        let mut own: serde_json::Map<_, _> = serde_json::from_str(text).map_err(fault)?;
        for (key, texts) in [("classes", &mut self.classes), ("missing_values", &mut self.missing_values)] {
            *texts = serde_json::from_value::<Option<_>>(own.remove(key).into()).map_err(fault)?.unwrap_or_default();
        }
        self.columns = serde_json::from_value(own.remove("columns").into()).map_err(fault)?;
        if let Some(column) = self.columns.iter().flatten().find(|&&column| column >= columns) {
            return Err(format!("smelta_vocabulary has column {column}, among {columns}"));
        }
        let Some(lists) = own.remove("lists") else { return Ok(()) };
        self.read_lists(&serde_json::from_value::<String>(lists).map_err(fault)?)?;
        let objects: Vec<usize> = serde_json::from_value(own.remove("objects").into()).map_err(fault)?;
        for (_, list) in self.lists.iter_mut().flatten().enumerate().filter(|(nth, _)| objects.contains(nth)) {
            list.iter_mut().filter(|each| each.form == Form::Text).for_each(|each| each.form = Form::Object);
        }
        Ok(())
    }

    fn read_lists(&mut self, json: &str) -> Result<(), String> {
        self.lists =
            lists_from_json(json).map_err(|cause| format!("pandas_categorical isn't lists in JSON: {cause}"))?;
        let count = self.lists.as_ref().map_or(0, Vec::len);
        if self.columns.as_ref().is_some_and(|columns| columns.len() != count) {
            return Err(format!("pandas_categorical has {count} lists, which isn't one for each coded column"));
        }
        Ok(())
    }
}
