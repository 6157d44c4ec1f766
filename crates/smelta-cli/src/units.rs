//! Quantities for people to read.

/// A size in the largest binary unit that it reaches, to one decimal place at most.
pub fn bytes(count: u64) -> String {
    const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let power = count.max(1).ilog(1024);
    let tenths = (count as f64 / 1024u64.pow(power) as f64 * 10.0).round();
    format!("{} {}", tenths / 10.0, UNITS[power as usize])
}
