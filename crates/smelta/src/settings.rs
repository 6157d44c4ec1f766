//! The `SMELTA_*` environment variables, which are read once.

use std::sync::OnceLock;

use smelta_core::{Result, error};
use smelta_gpu::profile::Source;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

const LOG_TOPICS: [&str; 8] = ["devices", "cuts", "profiles", "builds", "source", "offloads", "timings", "boost"];

/// `SMELTA_OFFLOAD`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Auto,
    Always,
    Never,
}

pub(crate) struct Settings {
    pub device: Option<String>,
    pub memory_limit: Option<usize>,
    pub threads: Option<usize>,
    pub fuse: bool,
    pub eager: bool,
    pub vendor_libraries: bool,
    pub offload: Mode,
    /// The first source of profiles to consult.
    pub profiles: Source,
}

/// The settings, or the error that names the variable that makes no sense.
pub(crate) fn settings() -> Result<&'static Settings> {
    static SETTINGS: OnceLock<Result<Settings>> = OnceLock::new();
    SETTINGS.get_or_init(read).as_ref().map_err(Clone::clone)
}

fn read() -> Result<Settings> {
    let topics = format!("a list of {}, or a tracing filter", LOG_TOPICS.join(", "));
    if let Some(filter) = variable("SMELTA_LOG", &topics, parse_log_filter)? {
        // A program that has its own subscriber keeps it.
        let output = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
        _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(output).with(filter));
    }
    Ok(Settings {
        device: variable("SMELTA_DEVICE", "a device's name", |name| Some(name.into()))?,
        memory_limit: variable("SMELTA_MEMORY_LIMIT", "a number of bytes, such as 512M or 2G", parse_bytes)?,
        threads: variable("SMELTA_NUM_THREADS", "a number from 1 to 4096", |text| {
            text.parse().ok().filter(|threads| (1..=4096).contains(threads))
        })?,
        profiles: variable("SMELTA_PROFILES", "tuned, shipped or heuristic", parse_source)?.unwrap_or(Source::Tuned),
        fuse: is_on("SMELTA_FUSE")?,
        eager: is_on("SMELTA_EAGER")?,
        offload: variable("SMELTA_OFFLOAD", "auto, always or never", parse_mode)?.unwrap_or(Mode::Auto),
        vendor_libraries: is_on("SMELTA_VENDOR_LIBS")?,
    })
}

/// A switch, which is on unless it is 0.
fn is_on(name: &str) -> Result<bool> {
    Ok(variable(name, "0 or 1", |text| ["0", "1"].iter().position(|&flag| flag == text))? != Some(0))
}

/// A variable that is set to nothing counts as unset.
fn variable<T>(name: &str, expected: &str, parse: impl FnOnce(&str) -> Option<T>) -> Result<Option<T>> {
    let value = std::env::var_os(name).unwrap_or_default();
    match value.to_string_lossy().trim() {
        "" => Ok(None),
        text => {
            parse(text).map(Some).ok_or_else(|| error!(InvalidArgument, "{name} is {text:?}, and must be {expected}"))
        }
    }
}

fn parse_mode(text: &str) -> Option<Mode> {
    [("auto", Mode::Auto), ("always", Mode::Always), ("never", Mode::Never)]
        .into_iter()
        .find(|&(name, _)| name == text)
        .map(|(_, mode)| mode)
}

fn parse_bytes(text: &str) -> Option<usize> {
    let text = text.to_ascii_uppercase();
    let (number, unit) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic()).unwrap_or(text.len()));
    let prefix = unit.strip_suffix("IB").or(unit.strip_suffix('B')).unwrap_or(unit);
    let power = ["", "K", "M", "G", "T"].iter().position(|&known| known == prefix)?;
    let bytes = number.trim().parse::<f64>().ok()? * 1024f64.powi(power as i32);
    (bytes >= 1.0).then_some(bytes as usize)
}

fn parse_source(text: &str) -> Option<Source> {
    match text {
        "tuned" => Some(Source::Tuned),
        "shipped" => Some(Source::Device),
        "heuristic" => Some(Source::Heuristic),
        _ => None,
    }
}

fn parse_log_filter(text: &str) -> Option<Targets> {
    let qualified = |part: &str| {
        let is_topic = LOG_TOPICS.iter().any(|&topic| part.split('=').next() == Some(topic));
        format!("{}{part}", if is_topic { "smelta::" } else { "" })
    };
    text.split(',').map(str::trim).map(qualified).collect::<Vec<_>>().join(",").parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_binary_units() {
        for (text, bytes) in [("4096", 4096), ("512M", 512 << 20), ("2g", 2 << 30), ("1.5 GiB", 3 << 29), ("8KB", 8192)]
        {
            assert_eq!(parse_bytes(text), Some(bytes), "{text}");
        }
        for text in ["lots", "-1", "0", "12Q", "M", "nan"] {
            assert_eq!(parse_bytes(text), None, "{text}");
        }
    }

    #[test]
    fn a_bare_topic_turns_on_just_that_topic() {
        let filter = parse_log_filter("cuts, builds=info").unwrap();
        assert!(filter.would_enable("smelta::cuts", &tracing::Level::DEBUG));
        assert!(!filter.would_enable("smelta::builds", &tracing::Level::DEBUG));
        assert!(!filter.would_enable("smelta::source", &tracing::Level::ERROR));
    }
}
