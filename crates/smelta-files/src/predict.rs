//! Predictions for a file's rows.

use std::path::Path;

use smelta_boost::Host;
use smelta_boost::model::{Model, Output};
use smelta_boost::params::Config;
use smelta_core::{Result, bail};

use crate::columns::known::{Known, real_names};
use crate::file::TableFile;
use crate::matching::warn_of_unseen;
use crate::plan::Plan;
use crate::rows::{Rows, Wanted};
use crate::{Notes, about, blocks};

/// Gives the number of rows. Each block's predictions go through `shape` on some thread, and then to `sink` in order.
pub fn predict<T: Send>(
    host: Host,
    path: &Path,
    config: &Config,
    (model, output): (&Model, Output),
    shape: &(dyn Fn(Vec<f64>) -> T + Sync),
    sink: &mut dyn FnMut(T) -> Result<()>,
    notes: &mut Notes,
) -> Result<usize> {
    let (known, mut refusal) = (Known::of_model(model), Ok(()));
    let config = &known.completed(config);
    let outcome = about(path, notes, |notes| {
        let mut file = TableFile::open(path, config, Some(&real_names(&model.columns)), notes)?;
        let (plan, mut all) = (Plan::like(&mut file, config, &known, false, notes)?, Rows::default());
        let work = |block: &blocks::Block| {
            let mut rows = file.read(block, &plan, &Wanted::all(plan.features))?;
            let predictions = shape(model.predict(host.alone(), &rows.table(plan.features)?, output)?);
            rows.drop_features();
            Ok((Rows { groups: Vec::new(), ..rows }, predictions))
        };
        blocks::each(host, file.blocks()?, &work, &mut |(rows, predictions)| {
            all.append(rows);
            sink(predictions).inspect_err(|cause| refusal = Err(cause.clone()))
        })?;
        if all.count == 0 {
            bail!(Format, "the file has no rows of data");
        }
        warn_of_unseen(&file, &all, notes);
        Ok(all.count)
    });
    // The sink's error isn't the file's.
    refusal.and(outcome)
}
