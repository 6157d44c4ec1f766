//! Parameters, by LightGBM's names.

use std::fmt::Display;

use smelta_boost::params::{Config, Role};
use smelta_core::Result;

use super::internal::Notice;

/// LightGBM's parameters, under their names or aliases. They are checked when they are used.
///
/// One that LightGBM has and Smelta doesn't support is then an error, and an unknown one a warning in the log.
///
/// ```
#[doc = four_rows!()]
/// assert!(boost::train(&params.set("boosting", "dart"), &data, &[]).is_err());
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Params(pub(super) Vec<(String, String)>);

impl Params {
    /// All at their defaults.
    ///
    /// ```
    /// # use smelta::boost::{Dataset, Params, Table, Trainer};
    /// let data = Dataset::new(&Table::from_rows(&[1.0, 2.0], 1)?, &Params::new())?.with_labels(&[0.0, 8.0])?;
    /// // By default a leaf needs 20 rows, so these two can't be told apart.
    /// assert!(!Trainer::new(&Params::new(), &data, &[])?.step()?);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a key, in place of any earlier value for it. A list is text with commas, such as `"1,0,-1"`.
    ///
    /// ```
    #[doc = four_rows!()]
    /// let params = params.set("learning_rate", 0.1).set("n_estimators", 5);
    /// assert_eq!(boost::train(&params, &data, &[])?.rounds(), 5);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    #[must_use]
    pub fn set(mut self, key: &str, value: impl Display) -> Self {
        self.0.retain(|(other, _)| other != key);
        self.0.push((key.into(), value.to_string()));
        self
    }

    pub(super) fn read(&self) -> Result<(Config, Vec<Notice>)> {
        let (config, warnings) = self.read_for(&[])?;
        Ok((config, warnings.into_iter().map(Notice::warning).collect()))
    }

    /// With the objective and `num_class` that suit labels with those texts, if there are any. It also gives warnings.
    pub(super) fn read_for(&self, classes: &[String]) -> Result<(Config, Vec<String>)> {
        let (mut config, mut warnings) = Config::new(&self.0)?;
        let idle = config
            .changed(Role::Command)
            .map(|name| format!("{name} belongs to the command line, and has no effect here"));
        warnings.extend(idle);
        config.suit_classes(classes)?;
        Ok((config, warnings))
    }
}

impl<K: AsRef<str>, V: Display> FromIterator<(K, V)> for Params {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        pairs.into_iter().fold(Self::new(), |params, (key, value)| params.set(key.as_ref(), value))
    }
}
