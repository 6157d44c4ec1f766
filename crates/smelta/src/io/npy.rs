//! An array as a stream of bytes: the header, then the elements.

use std::io::{self, Read, Write};

use smelta_core::{Result, Shape, ShapeText, error};
use smelta_files::npy::header::{self, Header};

use super::io_error;
use crate::{Array, Device};

/// Reads one array, and nothing after it. `length` is that of the whole source, if it is known.
pub(crate) fn read(source: impl Read, length: Option<u64>, device: &Device) -> Result<Array> {
    let mut source = source.take(length.unwrap_or(u64::MAX));
    let Header { dtype, is_big_endian, is_column_major, shape } = Header::read(&mut source)?;
    let needed = shape.iter().product::<usize>() * dtype.size();
    let cut_short = |found: u64| {
        let shape = ShapeText(&shape);
        error!(Format, "the file is cut short: {dtype} {shape} needs {needed} bytes, and {found} follow the header")
    };
    if source.limit() < needed as u64 {
        return Err(cut_short(source.limit()));
    }
    device.require("the array's type", dtype)?;

    let stored_shape: Shape = if is_column_major { shape.iter().rev().copied().collect() } else { shape.clone() };
    let array = Array::filled_by(dtype, &stored_shape, device, |elements| {
        let before = source.limit();
        source.read_exact(elements).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => cut_short(before - source.limit()),
            _ => io_error(error),
        })?;
        if is_big_endian {
            elements.chunks_exact_mut(dtype.real().size()).for_each(<[u8]>::reverse);
        }
        Ok(())
    })?;
    Ok(if is_column_major { array.transpose() } else { array })
}

/// Writes `array`, whose `elements` have been read already, so that a device's failure leaves `sink` untouched.
pub(crate) fn write(mut sink: impl Write, array: &Array, elements: &[u8]) -> io::Result<()> {
    sink.write_all(&header::encode(array.dtype(), array.shape()))?;
    sink.write_all(elements)
}
