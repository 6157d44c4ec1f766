//! What the tuner is doing, on the standard error: a bar on a terminal, and a line for each key anywhere.

use std::cell::RefCell;
use std::io::Write;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressState, ProgressStyle};
use smelta_gpu::profile::Key;

use crate::Device;

pub(super) struct Progress {
    /// It hides itself unless there is a terminal.
    bar: Option<ProgressBar>,
    heading: RefCell<String>,
}

impl Progress {
    pub fn new(is_shown: bool, budget: Duration, device: &Device) -> Self {
        let progress = Self { bar: is_shown.then(|| bar(budget)), heading: RefCell::default() };
        progress.note(&format!("Tuning {device} ({}) for up to {} s.", device.name(), budget.as_secs_f64()));
        progress
    }

    pub fn start(&self, nth: usize, count: usize, key: Key) {
        self.heading.replace(format!("[{}/{count}] {key}", nth + 1));
        self.bar.iter().for_each(|bar| bar.set_message(self.heading.borrow().clone()));
    }

    pub fn finish(&self, result: &str) {
        self.note(&format!("{}: {result}", self.heading.borrow()));
    }

    pub fn note(&self, line: &str) {
        self.bar.iter().for_each(|bar| bar.suspend(|| _ = writeln!(std::io::stderr(), "{line}")));
    }
}

/// A bar of the time that has gone, which moves by itself while a build blocks the tuner.
fn bar(budget: Duration) -> ProgressBar {
    const WIDTH: usize = 24;
    let draw = move |state: &ProgressState, out: &mut dyn std::fmt::Write| {
        let (elapsed, budget) = (state.elapsed().as_secs_f64(), budget.as_secs_f64());
        let filled = "=".repeat((WIDTH as f64 * (elapsed / budget).min(1.0)) as usize);
        _ = write!(out, "[{filled:WIDTH$}] {elapsed:.0} of {budget:.0} s");
    };
    let style = ProgressStyle::with_template("{time} {wide_msg}").expect("the template is well formed");
    let bar = ProgressBar::no_length().with_style(style.with_key("time", draw));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(250));
    }
    bar
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
