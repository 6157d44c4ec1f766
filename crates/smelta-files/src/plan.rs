//! What each of a file's columns is read as.

use smelta_boost::params::{ColumnList, Config};
use smelta_core::{Result, bail};

use crate::Notes;
use crate::columns::codes::Codes;
use crate::columns::names::find_name;
use crate::file::TableFile;
use crate::text::quoted;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Use {
    Skip,
    Feature(usize),
    Label,
    Weight,
    Group,
}

/// The columns that the parameters single out. As in LightGBM, all but the label count among the features, by whose
/// numbers they go, though no tree splits on a weight, a group or an ignored column.
#[derive(Default)]
pub(crate) struct Roles {
    /// Its place in the file.
    pub label: Option<usize>,
    pub weight: Option<usize>,
    pub group: Option<usize>,
    /// They ascend.
    pub ignored: Vec<usize>,
    pub categorical: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Plan {
    pub roles: Roles,
    pub features: usize,
    /// Each feature's place in the file, if it has one there. This and the next two are empty for LibSVM.
    pub places: Vec<Option<usize>>,
    /// For each of the file's columns.
    pub uses: Vec<Use>,
    pub codes: Vec<Option<Codes>>,
    /// Whether it is for training data, whose columns are still the user's to choose.
    pub is_fresh: bool,
    pub reads_targets: bool,
    /// Whether a line of bare separators is a row.
    pub keeps_bare_rows: bool,
}

/// The place that a name has in a file's header.
fn place_of(file: &TableFile, key: &str, name: &str) -> Result<usize> {
    let Some(names) = file.names() else {
        bail!(
            InvalidArgument,
            "{key} names {}, and the file has no header: set header=true, or give a number",
            quoted(name)
        );
    };
    let Some(place) = find_name(names, name) else {
        let listed: Vec<_> = names.iter().take(12).map(|name| quoted(name)).collect();
        let more = if names.len() > 12 { ", …" } else { "" };
        bail!(InvalidArgument, "{key} names {}, and the header has {}{more}", quoted(name), listed.join(", "));
    };
    if let Some(&[_, later]) = file.repeats().iter().find(|&&[first, _]| first == place) {
        let (name, numbered) = (quoted(name), &names[later]);
        bail!(
            InvalidArgument,
            "{key} names {name}, which the header has twice: give a number, or name:{numbered} for the second"
        );
    }
    Ok(place)
}

/// The label's place, if the parameters give one or say that there is none.
pub(crate) fn given_label(file: &TableFile, config: &Config) -> Result<Option<Option<usize>>> {
    let place = match &config.label_column {
        ColumnList::Numbers(numbers) if numbers.is_empty() => return Ok(None),
        ColumnList::None => return Ok(Some(None)),
        ColumnList::Numbers(numbers) if numbers.len() == 1 => numbers[0] as usize,
        ColumnList::Numbers(_) => bail!(InvalidArgument, "label_column must be one column"),
        ColumnList::Names(names) => place_of(file, "label_column", &names.join(","))?,
    };
    if place >= file.width().unwrap_or(1) {
        match file.width() {
            Some(width) => {
                bail!(InvalidArgument, "label_column is {place}, and the file's columns are 0 to {}", width - 1)
            }
            None => bail!(InvalidArgument, "label_column is {place}, and a LibSVM file has its label first"),
        }
    }
    Ok(Some(Some(place)))
}

/// Whether the first column numbers the rows, as pandas and R write it.
pub(crate) fn has_row_names(file: &TableFile) -> bool {
    file.names().is_some_and(|names| names.len() > 1 && ["", "Unnamed: 0"].contains(&names[0].as_str()))
}

impl Plan {
    /// For training data. A LibSVM file's features are yet to be counted.
    pub fn fresh(file: &TableFile, config: &Config, notes: &mut Notes) -> Result<Self> {
        let given = given_label(file, config)?;
        let lists = [&config.label_column, &config.weight_column, &config.group_column, &config.ignore_column];
        let is_numbered = |list: &&ColumnList| matches!(list, ColumnList::Numbers(numbers) if !numbers.is_empty());
        // Where columns go by number, the row names have been counted, as they are for LightGBM.
        let counts_all = given.is_some() && (lists.iter().any(is_numbered) || !config.categorical_feature.is_empty());
        let first = usize::from(has_row_names(file) && !counts_all);
        let label = given.unwrap_or(Some(first));
        let places: Vec<_> = (first..file.width().unwrap_or(0)).map(Some).filter(|&place| place != label).collect();
        if file.width().is_some() && places.is_empty() {
            bail!(Format, "the file has one column, so there is nothing to learn from. If it has more, set delimiter");
        }
        let mut plan = Self { features: places.len(), places, is_fresh: true, ..Self::default() };
        plan.assign(file, config, label, &|_| true)?;
        let is_feature = |place: usize| matches!(plan.uses[place], Use::Feature(_));
        if let Some(&[first, later]) = file.repeats().iter().find(|places| places.iter().copied().all(is_feature)) {
            let (name, later) = (quoted(&file.names().expect("there is a header")[first]), later + 1);
            bail!(Format, "columns {} and {later} are both named {name}: rename one, or set ignore_column", first + 1);
        }
        match plan.uses.first().filter(|_| has_row_names(file)) {
            Some(Use::Label) if counts_all => {
                bail!(Format, "label_column is 0, which has no name and seems to number the rows: set label_column=1")
            }
            Some(Use::Feature(_)) => {
                notes.warn("column 1 has no name and seems to number the rows: ignore_column=0 leaves it out".into());
            }
            Some(Use::Skip) if first == 1 => {
                notes.tell("column 1 has no name, and is passed over as the rows' names".into())
            }
            _ => {}
        }
        Ok(plan)
    }

    /// The features that a parameter lists.
    fn listed(&self, file: &TableFile, key: &str, list: &ColumnList) -> Result<Vec<usize>> {
        let by_name = |name: &String| {
            let place = place_of(file, key, name)?;
            let feature = self.places.iter().position(|&other| other == Some(place));
            feature.ok_or_else(|| {
                smelta_core::error!(InvalidArgument, "{key} names {}, which is no feature", quoted(name))
            })
        };
        let mut features = match list {
            ColumnList::None => Vec::new(),
            ColumnList::Numbers(numbers) => numbers.iter().map(|&number| number as usize).collect(),
            // A name may have commas of its own.
            ColumnList::Names(names) => match by_name(&names.join(",")) {
                Ok(feature) => vec![feature],
                Err(_) => names.iter().map(by_name).collect::<Result<_>>()?,
            },
        };
        features.sort_unstable();
        if let Some(last) = features.last().filter(|&&last| file.width().is_some() && last >= self.features) {
            bail!(InvalidArgument, "{key} has {last}, and the columns beside the label are 0 to {}", self.features - 1);
        }
        Ok(features)
    }

    /// Fills in the roles and the uses, once the features have their places. Only those that `is_used` are read.
    pub fn assign(
        &mut self,
        file: &TableFile,
        config: &Config,
        label: Option<usize>,
        is_used: &dyn Fn(usize) -> bool,
    ) -> Result<()> {
        self.reads_targets |= self.is_fresh;
        self.roles.label = label;
        for (key, list) in [("weight_column", &config.weight_column), ("group_column", &config.group_column)] {
            let listed = if self.reads_targets { self.listed(file, key, list)? } else { Vec::new() };
            if listed.len() > 1 {
                bail!(InvalidArgument, "{key} must be one column");
            }
            if listed.first().is_some_and(|&feature| self.places.get(feature) == Some(&None)) {
                bail!(Format, "the file lacks the column that {key} gives");
            }
            *(if key == "weight_column" { &mut self.roles.weight } else { &mut self.roles.group }) =
                listed.first().copied();
        }
        if self.is_fresh {
            self.roles.ignored = self.listed(file, "ignore_column", &config.ignore_column)?;
            self.roles.categorical = self.listed(file, "categorical_feature", &config.categorical_list())?;
        }
        self.uses = vec![Use::Skip; file.width().unwrap_or(0)];
        self.codes.resize_with(self.uses.len(), || None);
        for (feature, place) in self.places.iter().enumerate().filter_map(|(feature, place)| Some((feature, (*place)?)))
        {
            self.uses[place] = match Some(feature) {
                weight if weight == self.roles.weight => Use::Weight,
                group if group == self.roles.group => Use::Group,
                _ if !is_used(feature) || self.roles.ignored.binary_search(&feature).is_ok() => Use::Skip,
                _ => Use::Feature(feature),
            };
        }
        if let Some(usage) = label.filter(|_| self.reads_targets).and_then(|label| self.uses.get_mut(label)) {
            *usage = Use::Label;
        }
        Ok(())
    }
}
