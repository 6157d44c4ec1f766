//! The arguments and the configuration file, by LightGBM's rules of precedence.

use std::path::Path;

use smelta::Result;
use smelta::boost::Params;
use smelta::boost::internal::{self, Config, Role, main_name, precedence, read_text};
use smelta_core::bail;

use super::log::Log;

pub struct Settings {
    pub config: Config,
    /// Those that the library needs.
    pub params: Params,
    pub is_prediction: bool,
    pub log: Log,
}

/// Without the blanks and quotes around it.
fn bare(text: &str) -> &str {
    text.trim().trim_matches(['"', '\'', '“', '”', '‘', '’']).trim()
}

fn pair(text: &str) -> Option<(String, String)> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !bare(key).is_empty())?;
    Some((bare(key).to_lowercase(), bare(value).into()))
}

fn read_file(path: &str, encoding: &str) -> Result<Vec<(String, String)>> {
    let mut pairs = Vec::new();
    for (number, line) in (1..).zip(read_text(Path::new(path), encoding)?.lines()) {
        let line = line.split('#').next().unwrap_or_default().trim();
        let is_section = line.starts_with('[') && line.ends_with(']');
        match pair(line) {
            _ if line.is_empty() || line.starts_with(';') || is_section => {}
            Some(pair) => pairs.push(pair),
            None => bail!(Format, "{path}: line {number}: {:?} isn't `key = value`", format!("{line:.60}")),
        }
    }
    Ok(pairs)
}

/// The value under whichever of a parameter's keys wins.
fn value_of<'a>(pairs: &'a [(String, String)], name: &str) -> Option<&'a str> {
    let given = pairs.iter().filter(|(key, value)| main_name(key) == Some(name) && !value.is_empty());
    given.min_by_key(|(key, _)| precedence(key)).map(|(_, value)| value.as_str())
}

impl Settings {
    pub fn read(task: Option<&str>, arguments: &[String]) -> Result<Self> {
        let mut pairs: Vec<_> = task.map(|task| ("task".into(), task.into())).into_iter().collect();
        for argument in arguments {
            let Some(pair) = pair(argument) else {
                bail!(
                    InvalidArgument,
                    "{argument:?} isn't key=value, such as data=train.csv, with no spaces around `=`"
                );
            };
            pairs.push(pair);
        }
        if let Some(path) = value_of(&pairs, "config") {
            pairs.extend(read_file(path, value_of(&pairs, "encoding").unwrap_or("utf-8"))?);
        }
        // The first value of a key wins, and an empty one leaves the default.
        let mut seen = std::collections::HashSet::new();
        pairs.retain(|(key, value)| seen.insert(key.clone()) && !value.is_empty());

        let is_prediction = match value_of(&pairs, "task").unwrap_or("train").to_lowercase().as_str() {
            "train" | "training" => false,
            "predict" | "prediction" | "test" => true,
            other => bail!(InvalidArgument, "task={other} isn't supported: use train or predict"),
        };
        // Prediction may be given the configuration that LightGBM trained with, whatever is in it.
        let bears = |role| !is_prediction || !matches!(role, Role::Trees | Role::Bins | Role::Idle | Role::Unsupported);
        pairs.retain(|(key, _)| internal::role(key).is_none_or(bears));
        let (config, warnings) = Config::new(&pairs)?;
        let log = Log::new(config.verbosity, is_prediction || internal::is_stream(Path::new(&config.output_model.0)));
        warnings.iter().for_each(|warning| log.warn(warning));
        if config.data.0.is_empty() {
            bail!(
                InvalidArgument,
                "there is no data: set data=FILE, and see `smelta {} --help`",
                if is_prediction { "predict" } else { "train" }
            );
        }

        let names = pairs.iter().filter_map(|(key, _)| main_name(key));
        let for_library = names.filter(|name| internal::role(name) != Some(Role::Command));
        let params = for_library.filter_map(|name| Some((name, value_of(&pairs, name)?))).collect();
        Ok(Self { config, params, is_prediction, log })
    }
}
