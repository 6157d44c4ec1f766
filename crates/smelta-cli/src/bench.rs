//! `smelta bench`.

use std::io::Write;

use clap::Args;
use serde_json::{Map, Value, json};
use smelta::Device;
use smelta::internal::bench::{self, Measurement, Peaks};
use smelta::internal::time_text;
use smelta::tune::Family;

use crate::{Failure, Target};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    target: Target,
    /// Print JSON, with times in seconds and rates in bytes or operations a second
    #[arg(long)]
    json: bool,
}

pub fn run(options: Options, out: &mut impl Write) -> Result<(), Failure> {
    let device = options.target.device()?;
    let peaks = bench::peaks(&device)?;
    let families = options.target.families().iter();
    let rows = families.flat_map(|&family| bench::family(family, &device).map(move |row| Ok((family, row?))));
    if options.json {
        let rows = rows.map(|row| row.map(|(family, (layout, row))| row_json(family, layout, &row, &peaks)));
        return Ok(writeln!(out, "{:#}", report_json(&device, &peaks, rows.collect::<smelta::Result<_>>()?))?);
    }

    writeln!(out, "{device}  {}", device.name())?;
    writeln!(out, "  {:20}{}", "copy bandwidth", rate(peaks.copy.rate(), "B"))?;
    for (dtype, peak) in &peaks.arithmetic {
        writeln!(out, "  {:20}{}", format!("{dtype} arithmetic"), rate(*peak, "FLOP"))?;
    }
    writeln!(out, "\n{:16}{:9}{:>9}{:>15}  {:19}work", "family", "dtype", "time", "rate", "share")?;
    for row in rows {
        let (family, (_, row)) = row?;
        let (time, rate) =
            (time_text(row.seconds), rate(row.rate(), if row.operations.is_some() { "FLOP" } else { "B" }));
        let share = format!("{:3.0}% of {}", 100.0 * row.share(&peaks), bound(&row));
        writeln!(out, "{family:16}{:9}{time:>9}{rate:>15}  {share:19}{}", row.dtype.name(), row.description)?;
    }
    Ok(())
}

fn bound(row: &Measurement) -> &'static str {
    if row.operations.is_some() { "arithmetic" } else { "copy" }
}

fn rate(per_second: f64, unit: &str) -> String {
    let prefixes = [(1e12, "T"), (1e9, "G")];
    let (scale, prefix) = prefixes.into_iter().find(|&(scale, _)| per_second >= scale).unwrap_or((1e6, "M"));
    let value = per_second / scale;
    format!("{value:.*} {prefix}{unit}/s", usize::from(value < 100.0) + usize::from(value < 10.0))
}

fn report_json(device: &Device, peaks: &Peaks, rows: Value) -> Value {
    let arithmetic: Map<_, _> =
        peaks.arithmetic.iter().map(|&(dtype, peak)| (dtype.to_string(), peak.into())).collect();
    json!({
        "device": device.to_string(),
        "name": device.name(),
        "copy_bytes_per_second": peaks.copy.rate(),
        "operations_per_second": arithmetic,
        "kernels": rows,
    })
}

fn row_json(family: Family, layout: &str, row: &Measurement, peaks: &Peaks) -> Value {
    json!({
        "family": family.name(),
        "layout": layout,
        "dtype": row.dtype.name(),
        "work": row.description,
        "seconds": row.seconds,
        "bytes": row.bytes,
        "operations": row.operations,
        "rate": row.rate(),
        "share": row.share(peaks),
        "share_of": bound(row),
    })
}
