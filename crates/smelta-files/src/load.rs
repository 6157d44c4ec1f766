//! A file's rows as bins, with their targets.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use smelta_boost::Host;
use smelta_boost::data::{Assembly, Binned, Findings, Schema, check_shape, sampled_rows};
use smelta_boost::model::{Category, Columns, Model, Output, Vocabulary};
use smelta_boost::params::Config;
use smelta_core::{Result, bail};

use crate::census::Census;
use crate::columns::codes::Codes;
use crate::columns::known::{Known, real_names};
use crate::columns::names::loosely;
use crate::file::TableFile;
use crate::matching::warn_of_unseen;
use crate::plan::{Plan, Use};
use crate::rows::{Rows, Wanted};
use crate::text::quoted;
use crate::{Notes, about, blocks, side};

/// The bytes that a sample may take however small the file is.
const SAMPLE_BYTES: usize = 1 << 27;

/// A dataset. Those of its lists that the files don't give are empty.
#[allow(missing_docs)]
pub struct Loaded {
    pub bins: Binned,
    pub columns: Columns,
    pub labels: Vec<f32>,
    pub weights: Vec<f32>,
    /// The rows in each query.
    pub groups: Vec<usize>,
    /// Row after row. They are the base model's, if there is one.
    pub initial_scores: Vec<f64>,
}

/// Reads training data, for a run that adds to any `base` model.
pub fn load(host: Host, path: &Path, config: &Config, base: Option<&Model>, notes: &mut Notes) -> Result<Loaded> {
    let config = &base.map_or_else(|| config.clone(), |base| Known::of_model(base).completed(config));
    about(path, notes, |notes| {
        let mut file = TableFile::open(path, config, None, notes)?;
        let mut plan = Plan::fresh(&file, config, notes)?;
        if let Some(label) = plan.roles.label.filter(|_| file.names().is_some()) {
            notes.tell(format!("the label is {}", file.describe(label)));
        }
        file.learn_spelling(&plan)?;
        let (census, vocabulary) = code_texts(host, &file, &mut plan, base, notes)?;
        if file.width().is_none() {
            plan.features = census.reach.max(base.map_or(1, |base| base.columns.count));
        }
        check_shape(census.rows(), plan.features)?;
        let mut columns = name_columns(&file, &plan, base)?;
        let (encoding, mut config) = (&config.encoding, config.clone());
        config.set_categorical(&plan.roles.categorical, vocabulary.coded_columns().unwrap_or_default());
        columns.vocabulary = vocabulary.into();
        let schema = survey(host, &file, &plan, &census, config)?;
        Reading { host, path, encoding, file, plan, base }.bin(schema.into(), columns, census.rows(), notes)
    })
}

/// Reads a validation set, in the bins and with the columns of the training data.
pub fn load_like(
    host: Host,
    path: &Path,
    config: &Config,
    (schema, columns): (&Arc<Schema>, &Columns),
    base: Option<&Model>,
    notes: &mut Notes,
) -> Result<Loaded> {
    let known = Known::of_bins(schema, columns, base);
    let config = &known.completed(config);
    about(path, notes, |notes| {
        let mut file = TableFile::open(path, config, Some(&real_names(columns)), notes)?;
        let plan = Plan::like(&mut file, config, &known, true, notes)?;
        let rows = Census::of_rows(host, &file)?.rows();
        Reading { host, path, encoding: &config.encoding, file, plan, base }.bin(
            schema.clone(),
            columns.clone(),
            rows,
            notes,
        )
    })
}

/// Finds the columns of text and gives them codes, in the order of their texts, after any that `base` has.
fn code_texts(
    host: Host,
    file: &TableFile,
    plan: &mut Plan,
    base: Option<&Model>,
    notes: &mut Notes,
) -> Result<(Census, Vocabulary)> {
    let mut vocabulary = base.map(|base| Vocabulary::clone(&base.columns.vocabulary)).unwrap_or_default();
    let (lists, classes) = (vocabulary.lists().unwrap_or_default(), &vocabulary.classes);
    let base_columns = base.map(Known::of_model);
    let coded = base_columns.and_then(|known| known.coded_features(&[&|feature| known.categorical.contains(&feature)]));
    let earlier = |usage| match usage {
        Use::Feature(feature) => lists.get(coded.as_ref()?.iter().position(|&other| other == feature)?).cloned(),
        Use::Label if !classes.is_empty() => Some(classes.iter().map(Category::of_text).collect()),
        _ => None,
    };
    for (column, codes) in plan.codes.iter_mut().enumerate().filter(|_| file.records(None).is_some()) {
        *codes = earlier(plan.uses[column]).map(Codes::new);
    }
    let (census, found) = Census::of_columns(host, file, plan, notes)?;
    for (column, texts) in found {
        let (name, is_label) = (file.describe(column), plan.uses[column] == Use::Label);
        if base.is_some() && plan.codes[column].is_none() {
            bail!(Format, "{name} is text, and was numbers for the model that training continues");
        }
        let new = texts.into_iter().filter(|_| !is_label || base.is_none()).map(Category::of_text);
        let codes = plan.codes[column].take().unwrap_or_default().with_texts(new, &file.spelling);
        let count = codes.categories.len();
        if is_label && count > 100 && 2 * count > census.rows() {
            let first = quoted(&codes.categories[0].text);
            bail!(Format, "{name} is the label, and has {count} different texts, such as {first}: set label_column");
        }
        codes.announce(&name, is_label, notes);
        plan.codes[column] = Some(codes);
    }

    let categories = |place: Option<usize>| Some(plan.codes.get(place?)?.as_ref()?.categories.clone());
    let coded: Vec<_> =
        (0..).zip(&plan.places).filter_map(|(feature, &place)| Some((feature, categories(place)?))).collect();
    if !coded.is_empty() {
        vocabulary.set_categories(coded);
    }
    if let Some(classes) = categories(plan.roles.label) {
        vocabulary.classes = classes.into_iter().map(|class| class.text).collect();
    }
    vocabulary.missing_values.clone_from(&file.spelling.missing_words);
    vocabulary.label_column = plan.places.iter().filter(|&&place| place < plan.roles.label).count();
    Ok((census, vocabulary))
}

fn name_columns(file: &TableFile, plan: &Plan, base: Option<&Model>) -> Result<Columns> {
    let columns = Columns::numbered(plan.features);
    let Some(header) = file.names() else { return Ok(columns) };
    let names = plan.places.iter().flatten().zip(columns.names());
    let names: Vec<_> =
        names.map(|(&place, usual)| if header[place].is_empty() { usual } else { header[place].clone() }).collect();
    let earlier = base.map(|base| real_names(&base.columns)).unwrap_or_default();
    if let Some((now, then)) = names.iter().zip(&earlier).find(|(now, then)| loosely(now) != loosely(then)) {
        bail!(Format, "the header has {}, where the model that training continues has {}", quoted(now), quoted(then));
    }
    columns.named(names)
}

/// Finds the bins from the rows that would be sampled from an array.
fn survey(host: Host, file: &TableFile, plan: &Plan, census: &Census, config: Config) -> Result<Schema> {
    let picked = sampled_rows(census.rows(), &config);
    // A wide file's sample is most of it, and larger as numbers than as text, so it is taken a strip of columns at a time.
    let budget = SAMPLE_BYTES.max(census.bytes / 2) / size_of::<f64>() / picked.len();
    let strips = if file.width().is_some() { plan.features.div_ceil(budget.max(1)) } else { 1 };
    let (width, all): (_, Vec<_>) = (plan.features.div_ceil(strips), (0..picked.len()).collect());
    let mut findings = Findings::new(&config, [census.rows(), plan.features], false)?;
    let mut room = Vec::with_capacity(file.width().map_or(0, |_| width * picked.len()));
    for first in (0..plan.features).step_by(width) {
        let features = first..plan.features.min(first + width);
        room.clear();
        let mut sample = Rows { values: room, ..Rows::default() };
        let read = |block: &blocks::Block| {
            let first_row = census.first_rows.get(block.nth).copied().unwrap_or(usize::MAX / 2);
            file.read(block, plan, &Wanted { rows: Some((&picked, first_row)), features: features.clone() })
        };
        blocks::each(host, file.blocks()?, &read, &mut |rows| {
            sample.append(rows);
            Ok(())
        })?;
        if sample.count != picked.len() {
            bail!(Format, "the file changed while it was read");
        }
        findings.add(host, &sample.table(features.len())?, first, &all)?;
        room = sample.values;
    }
    findings.into_schema()
}

struct Reading<'a> {
    host: Host,
    path: &'a Path,
    /// That of its side files too.
    encoding: &'a str,
    file: TableFile,
    plan: Plan,
    base: Option<&'a Model>,
}

impl Reading<'_> {
    fn bin(&self, schema: Arc<Schema>, columns: Columns, rows: usize, notes: &mut Notes) -> Result<Loaded> {
        let (features, alone) = (self.plan.features, self.host.alone());
        let mut assembly = Assembly::new(self.host, schema.clone(), rows)?;
        let (mut all, mut initial_scores) = (Rows::default(), Vec::new());
        let work = |block: &blocks::Block| {
            let mut rows = self.file.read(block, &self.plan, &Wanted::all(features))?;
            if rows.count == 0 {
                return Ok(None);
            }
            let table = rows.table(features)?;
            let scores = self.base.map(|base| base.predict(alone, &table, Output::Raw)).transpose()?;
            let bins = Binned::on_host(alone, schema.clone(), &table)?;
            rows.drop_features();
            Ok(Some((rows, bins, scores)))
        };
        blocks::each(self.host, self.file.blocks()?, &work, &mut |piece| {
            let Some((rows, bins, scores)) = piece else { return Ok(()) };
            all.append(rows);
            initial_scores.extend(scores.into_iter().flatten());
            assembly.push(&bins)
        })?;
        warn_of_unseen(&self.file, &all, notes);
        let groups = group_sizes(&all.groups, rows, notes)?;
        let Rows { labels, weights, .. } = all;
        let mut loaded = Loaded { bins: assembly.finish()?, columns, labels, weights, groups, initial_scores };
        self.add_side_files(&mut loaded, notes)?;
        Ok(loaded)
    }

    /// What the table itself gave wins, as in LightGBM.
    fn add_side_files(&self, loaded: &mut Loaded, notes: &mut Notes) -> Result<()> {
        if let Some(path) = side::find(self.path, "position") {
            bail!(InvalidArgument, "{} gives positions, which aren't supported: move it away", path.display());
        }
        let rows = loaded.bins.rows;
        for (extension, what, is_wanted) in [
            ("weight", "weights", loaded.weights.is_empty()),
            ("query", "queries", loaded.groups.is_empty()),
            ("init", "initial scores", loaded.initial_scores.is_empty()),
        ] {
            let Some(path) = side::find(self.path, extension) else { continue };
            let name = path.display();
            if !is_wanted {
                notes.warn(format!("{name} is passed over, since there are {what} already"));
                continue;
            }
            let (numbers, width) = side::read(&path, self.encoding)?;
            let covered = if extension == "query" { numbers.iter().sum() } else { (numbers.len() / width) as f64 };
            if covered != rows as f64 {
                bail!(Format, "{name} has {what} for {covered} rows, and the table has {rows}");
            }
            match extension {
                "init" => loaded.initial_scores = numbers,
                _ if width > 1 => bail!(Format, "{name} has {width} numbers on a line, and should have one"),
                "weight" => loaded.weights = numbers.into_iter().map(|weight| weight as f32).collect(),
                _ if numbers.iter().any(|size| size.fract() != 0.0 || *size < 1.0) => {
                    bail!(Format, "{name} has a size that isn't a whole number above 0")
                }
                _ => loaded.groups = numbers.into_iter().map(|size| size as usize).collect(),
            }
            notes.tell(format!("the {what} come from {name}"));
        }
        Ok(())
    }
}

fn group_sizes(keys: &[u64], rows: usize, notes: &mut Notes) -> Result<Vec<usize>> {
    if !keys.is_empty() && keys.len() != rows {
        bail!(Format, "{} of the {rows} rows have a qid: give it to all or none", keys.len());
    }
    let (runs, mut seen, mut row) = (keys.chunk_by(u64::eq), HashSet::new(), 0);
    let is_split = |run: &[u64]| {
        row += run.len();
        (!seen.insert(run[0])).then(|| row - run.len() + 1)
    };
    if let Some(row) = runs.clone().find_map(is_split) {
        notes.warn(format!("row {row} returns to an earlier query, and starts a new one: sort the rows by query"));
    }
    Ok(runs.map(<[u64]>::len).collect())
}
