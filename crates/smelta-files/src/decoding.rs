//! From a file's bytes to UTF-8. A byte-order mark decides, and otherwise the encoding that was named.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use smelta_core::{Error, Result, error};

/// No UTF-8 has this byte, so it marks those that couldn't be decoded until their line is known.
const MISFIT: u8 = 0xff;
/// Python's names, where the web's standard has others.
const SYNONYMS: [(&str, &str); 5] =
    [("utf-8-sig", "utf-8"), ("cp932", "shift_jis"), ("cp936", "gbk"), ("cp949", "euc-kr"), ("cp950", "big5")];

/// The encoding that a value of the key `encoding` stands for.
pub(crate) fn named(name: &str) -> Result<&'static Encoding> {
    let dashed = name.to_lowercase().replace('_', "-");
    let label = SYNONYMS.iter().find(|(synonym, _)| *synonym == dashed).map_or(&*dashed, |(_, label)| label);
    let joined = label.rsplit_once('-').map(|(start, end)| [start, end].concat()).unwrap_or_default();
    [name, label, &joined]
        .into_iter()
        .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
        .ok_or_else(|| {
            error!(InvalidArgument, "encoding must be a name such as utf-8, windows-1252 or shift_jis, not {name:?}")
        })
}

/// The text without its mark, and the encoding that it had. It must still be [checked](check), which threads can share.
pub(crate) fn decoded<'a>(
    mut bytes: impl Read + Send + 'a,
    named: &'static Encoding,
) -> io::Result<(Box<dyn Read + Send + 'a>, &'static Encoding)> {
    let mut start = Vec::new();
    bytes.by_ref().take(3).read_to_end(&mut start)?;
    let (encoding, mark) = Encoding::for_bom(&start).unwrap_or((named, 0));
    let bytes = Cursor::new(start.split_off(mark)).chain(bytes);
    if encoding == UTF_8 {
        return Ok((Box::new(bytes), encoding));
    }
    let (bytes, decoder) = (BufReader::with_capacity(1 << 16, bytes), encoding.new_decoder_without_bom_handling());
    Ok((Box::new(Transcoder { bytes, decoder: Some(decoder), text: Cursor::default() }), encoding))
}

/// The libraries' readers put U+FFFD for what doesn't fit, which can't be told from one that the text really has.
struct Transcoder<R> {
    bytes: R,
    /// Until the text has ended.
    decoder: Option<Decoder>,
    text: Cursor<Vec<u8>>,
}

impl<R: BufRead> Read for Transcoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.text.fill_buf()?.is_empty()
            && let Some(decoder) = &mut self.decoder
        {
            let (bytes, text) = (self.bytes.fill_buf()?, self.text.get_mut());
            text.resize(1 << 16, 0);
            let (outcome, read, written) = decoder.decode_to_utf8_without_replacement(bytes, text, bytes.is_empty());
            text.truncate(written);
            text.extend(matches!(outcome, DecoderResult::Malformed(..)).then_some(MISFIT));
            self.decoder.take_if(|_| bytes.is_empty());
            self.bytes.consume(read);
            self.text.set_position(0);
        }
        self.text.read(buffer)
    }
}

/// What has been [decoded] as text, or else the place of the first bytes that didn't fit.
pub(crate) fn check(decoded: &[u8]) -> Result<&str, usize> {
    str::from_utf8(decoded).map_err(|cause| cause.valid_up_to())
}

/// The same for a whole file, with the line in place of the place.
pub(crate) fn check_whole(decoded: &[u8]) -> Result<&str, usize> {
    let count = |end: usize, line_end: u8| memchr::memchr_iter(line_end, &decoded[..end]).count();
    check(decoded).map_err(|end| 1 + count(end, b'\n').max(count(end, b'\r')))
}

/// The error for bytes that don't fit.
pub(crate) fn misfit(line: usize, encoding: &'static Encoding) -> Error {
    error!(
        Format,
        "line {line}: this isn't text in {}: set encoding to the file's, such as encoding=windows-1252, shift_jis or utf-16le, or save it as UTF-8",
        encoding.name()
    )
}
