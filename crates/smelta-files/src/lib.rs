//! Tables in files, as people save them: delimited text, LibSVM and `.npy`. A [frame]'s columns get the same reading.
//!
//! A file is read in blocks of whole rows, on all threads, and is never held whole. Training takes a pass to count the
//! rows and tell numbers from text, one to sample the rows for the bins' edges, and one to bin them. Prediction takes one.
//!
//! This crate is an implementation detail of `smelta` and promises no stable API.

mod blocks;
mod census;
mod columns;
mod decoding;
mod file;
pub mod frame;
mod load;
pub mod market;
mod matching;
pub mod npy;
mod plan;
mod predict;
mod rows;
mod side;
mod source;
mod text;
mod whole;

use smelta_core::{Error, ErrorKind};

pub use self::columns::known::Known;
pub use self::load::{Loaded, load, load_like};
pub use self::predict::predict;
pub use self::whole::{read_model, read_text};

/// What the user should hear of, each with whether it is a warning.
#[derive(Default)]
pub struct Notes(pub Vec<(bool, String)>);

impl Notes {
    fn tell(&mut self, text: String) {
        self.0.push((false, text));
    }

    fn warn(&mut self, text: String) {
        self.0.push((true, text));
    }
}

/// The system's error as Smelta's.
pub fn io_error(cause: std::io::Error) -> Error {
    let kind = match cause.kind() {
        std::io::ErrorKind::OutOfMemory => ErrorKind::OutOfMemory,
        other => ErrorKind::Io(other),
    };
    Error::new(kind, cause.to_string())
}

/// Does `work` on a file, and leads what it has to say with the file's name.
fn about<T>(
    path: &std::path::Path,
    notes: &mut Notes,
    work: impl FnOnce(&mut Notes) -> smelta_core::Result<T>,
) -> smelta_core::Result<T> {
    let led = |text: &str| format!("{}: {}", path.display(), text.trim_start_matches("boost: "));
    let mut own = Notes::default();
    let outcome = work(&mut own);
    notes.0.extend(own.0.into_iter().map(|(is_warning, text)| (is_warning, led(&text))));
    outcome.map_err(|cause| Error::new(cause.kind(), led(&cause.to_string())))
}
