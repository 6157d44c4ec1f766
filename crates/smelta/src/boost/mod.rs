//! Gradient-boosted trees that follow LightGBM's rules, and come out the same on every device.
//!
//! ```
//! use smelta::boost::{self, Dataset, Params, Table};
//!
//! let params = Params::new().set("objective", "binary").set("num_iterations", 20).set("min_data_in_leaf", 5);
//! let x: Vec<f32> = (0..200).map(|nth| nth as f32).collect();
//! let y: Vec<f32> = (0..100).map(|row| f32::from(row >= 50)).collect();
//! let data = Dataset::new(&Table::from_rows(&x, 2)?, &params)?.with_labels(&y)?;
//!
//! let model = boost::train(&params, &data, &[])?;
//! let chances = model.predict(&Table::from_rows(&[10.0, 11.0, 150.0, 151.0], 2)?)?;
//! assert!(chances[0] < 0.1 && chances[1] > 0.9);
//! # Ok::<(), smelta::Error>(())
//! ```
//!
//! Wherever a row has a number for each class, they come row after row.

#[macro_use]
mod examples;

mod dataset;
mod files;
#[doc(hidden)]
pub mod internal;
mod model;
mod params;
pub(crate) mod placement;
mod ranks;
mod snapshots;
mod stopping;
mod table;
mod trainer;

/// What [`Ranks`] needs of an engine such as MPI.
///
/// ```
/// struct Alone;
///
/// impl smelta::boost::Collective for Alone {
///     fn rank(&self) -> usize { 0 }
///     fn size(&self) -> usize { 1 }
///     fn sum(&self, _: &mut [u64]) -> std::io::Result<()> { Ok(()) }
///     fn swap(&self, sent: &[u64], received: &mut [u64]) -> std::io::Result<()> { Ok(received.copy_from_slice(sent)) }
/// }
///
/// assert!(smelta::boost::Ranks::new(Alone).together(|| Ok(())).is_ok());
/// ```
pub use smelta_boost::Collective;
/// What [`Trainer::evaluate`] gives for each metric.
///
/// ```
/// # use smelta::boost::{Dataset, Params, Table, Trainer};
/// let params = Params::from_iter([("min_data_in_leaf", "1"), ("min_data_in_bin", "1"), ("device_type", "cpu")]);
/// let table = Table::from_rows(&[1.0, 2.0, 3.0, 4.0], 1)?;
/// let data = Dataset::new(&table, &params)?.with_labels(&[0.0, 0.0, 8.0, 8.0])?;
/// let trainer = Trainer::new(&params.set("metric", "l1"), &data, &[])?;
/// let error = &trainer.evaluate(0)?[0];
/// assert_eq!((error.metric.as_str(), error.higher_is_better), ("l1", false));
/// # Ok::<(), smelta::Error>(())
/// ```
pub use smelta_boost::metric::Evaluation;
/// The argument of [`Model::importance`].
///
/// ```
/// # use smelta::boost::{self, Dataset, Importance, Params, Table};
/// let params = Params::from_iter([("min_data_in_leaf", "1"), ("min_data_in_bin", "1"), ("device_type", "cpu")]);
/// let table = Table::from_rows(&[1.0, 2.0, 3.0, 4.0], 1)?;
/// let data = Dataset::new(&table, &params)?.with_labels(&[0.0, 0.0, 8.0, 8.0])?;
/// let model = boost::train(&params.set("num_iterations", 3), &data, &[])?;
/// assert_eq!(model.importance(Importance::Split), [3.0]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub use smelta_boost::model::Importance;
/// The argument of [`Model::predict_as`].
///
/// ```
/// # use smelta::boost::{self, Dataset, Output, Params, Table};
/// let params = Params::from_iter([("min_data_in_leaf", "1"), ("min_data_in_bin", "1"), ("device_type", "cpu")]);
/// let table = Table::from_rows(&[1.0, 2.0, 3.0, 4.0], 1)?;
/// let data = Dataset::new(&table, &params)?.with_labels(&[0.0, 0.0, 8.0, 8.0])?;
/// let model = boost::train(&params.set("num_iterations", 3), &data, &[])?;
/// assert_eq!(model.slice(..1).predict_as(&table, Output::Leaf)?, [0.0, 0.0, 1.0, 1.0]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub use smelta_boost::model::Output;

pub use self::dataset::Dataset;
pub use self::model::Model;
pub use self::params::Params;
pub use self::ranks::Ranks;
pub use self::table::{Feature, Table};
#[cfg(test)]
pub(crate) use self::trainer::one_round_on;
pub use self::trainer::{Trainer, train};

/// Turns `rows` runs of numbers into as many runs as each had numbers.
fn transposed<T: Copy>(values: &[T], rows: usize) -> std::borrow::Cow<'_, [T]> {
    if rows <= 1 || values.len() <= rows || !values.len().is_multiple_of(rows) {
        return values.into();
    }
    let columns = values.len() / rows;
    (0..columns).flat_map(|column| values[column..].iter().step_by(columns).copied()).collect()
}
