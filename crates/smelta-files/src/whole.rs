//! Text files that are read whole: configurations, side files and models.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::UTF_8;
use smelta_boost::model::Model;
use smelta_core::{Result, error};

use crate::source::Source;
use crate::{Notes, about, decoding, io_error};

/// With `\n` for each line's end. The `encoding` is that of a file with no byte-order mark.
pub fn read_text(path: &Path, encoding: &str) -> Result<String> {
    about(path, &mut Notes::default(), |_| {
        let (bytes, encoding) = Source::open(path, encoding)?.text_start(usize::MAX)?;
        let text = decoding::check_whole(&bytes).map_err(|line| decoding::misfit(line, encoding))?;
        Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
    })
}

/// Models are saved in UTF-8 whatever their data was in, so only a byte-order mark can say otherwise.
pub fn read_model(path: &Path) -> Result<Model> {
    let (mut text, encoding) = File::open(path).and_then(|file| decoding::decoded(file, UTF_8)).map_err(io_error)?;
    let mut bytes = Vec::new();
    text.by_ref().take(256).read_to_end(&mut bytes).map_err(io_error)?;
    Model::check_start(&String::from_utf8_lossy(&bytes))?;
    text.read_to_end(&mut bytes).map_err(io_error)?;
    Model::from_text(decoding::check_whole(&bytes).map_err(|line| {
        let name = encoding.name();
        error!(
            Format,
            "line {line} of the model: this isn't text in {name}: save it as UTF-8, since encoding is for data"
        )
    })?)
}
