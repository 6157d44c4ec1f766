//! Finding a model's columns in another file: by name if both have names, and otherwise by position.

use smelta_boost::model::Category;
use smelta_boost::params::Config;
use smelta_core::{Result, bail};

use crate::Notes;
use crate::columns::codes::{self, Codes};
use crate::columns::known::{Known, real_names};
use crate::columns::names::loosely;
use crate::file::{Format, TableFile};
use crate::plan::{Plan, Use, given_label, has_row_names};
use crate::rows::Rows;
use crate::text::quoted;
use crate::text::spelling::Meaning;

impl Plan {
    /// For a validation set, which has targets, or for prediction.
    pub fn like(
        file: &mut TableFile,
        config: &Config,
        known: &Known,
        reads_targets: bool,
        notes: &mut Notes,
    ) -> Result<Self> {
        let mut plan = Self { features: known.columns.count, reads_targets, ..Self::default() };
        let names = real_names(&known.columns);
        let label = match (file.names(), file.width()) {
            (_, None) => Some(0),
            (Some(header), _) if !names.is_empty() => plan.place_by_name(file, config, known, header, &names)?,
            (_, Some(width)) => plan.place_by_position(file, config, known, width)?,
        };
        plan.assign(file, config, label, &|feature| known.is_used(feature))?;
        plan.keeps_bare_rows = !reads_targets && plan.places.iter().flatten().count() == plan.uses.len();
        plan.take_codes(file, known, notes);
        file.learn_spelling(&plan)?;
        Ok(plan)
    }

    /// Gives the label's place, if that is wanted.
    fn place_by_name(
        &mut self,
        file: &TableFile,
        config: &Config,
        known: &Known,
        header: &[String],
        names: &[String],
    ) -> Result<Option<usize>> {
        self.places = known.find_in(header);
        let usual = known.columns.vocabulary.label_column + usize::from(has_row_names(file));
        // Unless training had the name twice too, or the second is the label, either could be the feature.
        let is_doubtful = |place: usize| {
            let is_stray = |later: usize| later != usual && !self.places.contains(&Some(later));
            file.repeats().iter().any(|&[first, later]| first == place && is_stray(later))
        };
        for (feature, name) in names.iter().enumerate().filter(|_| !config.predict_disable_shape_check) {
            if self.places[feature].is_none_or(is_doubtful) && known.is_used(feature) {
                let fault =
                    if header.iter().any(|other| loosely(other) == loosely(name)) { "more than one" } else { "no" };
                bail!(
                    Format,
                    "the header has {fault} column named {}, which the model needs. To go by position, set header=false skip_lines=1",
                    quoted(name)
                );
            }
        }
        if !self.reads_targets {
            return Ok(None);
        }
        let mut is_spare = vec![true; header.len()];
        self.places.iter().flatten().for_each(|&place| is_spare[place] = false);
        is_spare[0] &= !has_row_names(file);
        let spare: Vec<_> = (0..header.len()).filter(|&place| is_spare[place]).collect();
        match (given_label(file, config)?, &spare[..]) {
            (Some(None), _) => Ok(None),
            (Some(Some(place)), _) if is_spare[place] => Ok(Some(place)),
            (_, &[only]) => Ok(Some(only)),
            (None, _) if spare.contains(&usual) => Ok(Some(usual)),
            (_, []) => bail!(Format, "the file has the features, but no column for the label"),
            _ => bail!(Format, "any of {} columns may be the label: set label_column=name:…", spare.len()),
        }
    }

    fn place_by_position(
        &mut self,
        file: &TableFile,
        config: &Config,
        known: &Known,
        width: usize,
    ) -> Result<Option<usize>> {
        let ends_blank = matches!(&file.format, Format::Delimited(_, heading) if heading.ends_blank);
        let first = usize::from(has_row_names(file) && width > self.features);
        let (count, usual) = (width - first, first + known.columns.vocabulary.label_column);
        // A name for the label was meant for a file that has a header.
        let given =
            given_label(file, config).or_else(|fault| if self.reads_targets { Err(fault) } else { Ok(None) })?;
        let label = match given {
            _ if count == self.features && !self.reads_targets => None,
            Some(label) => label,
            None if count == self.features + 1 && ends_blank && !self.reads_targets => {
                bail!(
                    Format,
                    "the rows end with a delimiter, so either the last feature is missing or there is no label: set label_column={usual} or label_column=none"
                )
            }
            None => Some(usual).filter(|&usual| usual < width),
        };
        self.places = (first..width).map(Some).filter(|&place| place != label).collect();
        let found = self.places.len();
        if found != self.features && !(found == self.features + 1 && ends_blank) && !config.predict_disable_shape_check
        {
            let (features, remedy) =
                (self.features, if self.reads_targets { "" } else { ", or set predict_disable_shape_check=true" });
            bail!(
                Format,
                "the file has {count} columns, and the model has {features} features and a label: give it the same columns{remedy}"
            );
        }
        self.places.resize(self.features, None);
        Ok(label)
    }

    /// Gives the columns of text the codes that they were trained with.
    fn take_codes(&mut self, file: &TableFile, known: &Known, notes: &mut Notes) {
        let Some(mut head) = file.records(None) else { return };
        let (vocabulary, mut first_rows) = (&known.columns.vocabulary, Vec::new());
        let lists = vocabulary.lists().unwrap_or_default();
        while !(lists.is_empty() && vocabulary.classes.is_empty())
            && first_rows.len() < 200
            && head.read().unwrap_or(false)
        {
            first_rows.push(head.cells.clone());
        }
        let cells = |place: usize| first_rows.iter().filter_map(move |row| row.get(place));
        let meanings = |place: usize| cells(place).map(|cell| file.spelling.meaning(&cell.text()));
        let has_words = |feature: usize| {
            self.places[feature].is_some_and(|place| meanings(place).any(|meaning| meaning == Meaning::Word))
        };
        let was_categorical = |feature: usize| known.categorical.contains(&feature);
        let either = |feature: usize| has_words(feature) || was_categorical(feature);
        let features = known.coded_features(&[&has_words, &either, &was_categorical]).unwrap_or_default();
        let places = features.into_iter().map(|feature| *self.places.get(feature)?);
        let classes = vocabulary.classes.iter().map(Category::of_text).collect::<Vec<_>>();
        let classes = Some((self.roles.label, classes)).filter(|(_, classes)| !classes.is_empty());
        for (place, categories) in places.zip(lists.iter().cloned()).chain(classes) {
            let Some(place) = place.filter(|&place| self.uses[place] != Use::Skip) else { continue };
            let codes = Codes::new(categories);
            let is_code = |meaning| matches!(meaning, Meaning::Number(number) if codes.is_code(number));
            let has_codes = meanings(place).any(is_code)
                && meanings(place).all(|meaning| is_code(meaning) || meaning == Meaning::Missing);
            if has_codes && !codes.has_numbers() {
                notes
                    .tell(format!("{} was text in training, and its numbers are taken as codes", file.describe(place)));
            } else {
                self.codes[place] = Some(codes);
            }
        }
    }
}

/// Tells of the categories that the model doesn't know.
pub(crate) fn warn_of_unseen(file: &TableFile, rows: &Rows, notes: &mut Notes) {
    for (column, cells, text) in &rows.unseen {
        codes::warn_of_unseen(&file.describe(*column), *cells, text, notes);
    }
}
