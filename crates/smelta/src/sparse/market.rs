//! Matrix Market files.

use std::io::{self, Write};
use std::path::Path;

use smelta_core::{Class, DType, Result, ShapeText, bail};
use smelta_files::market::{self, Entries, Field, Header, Listing, Reader, Symmetry, Values};

use super::{Matrix, Triplets};
use crate::boost::placement::host;
use crate::io::{about, destination, io_error};
use crate::{Array, Device, concat, s, stack};

/// The most significant digits that a float is written with. No float64 has more than 767.
const MAX_PRECISION: usize = 1000;

/// What a Matrix Market file holds.
#[derive(Clone, Debug)]
pub enum MatrixMarket {
    /// The format `coordinate`.
    Sparse(Triplets),
    /// The format `array`, with two axes.
    Dense(Array),
}

impl MatrixMarket {
    /// Either as a sparse matrix.
    pub fn to_matrix(&self) -> Result<Matrix> {
        match self {
            Self::Sparse(triplets) => Matrix::from_triplets(triplets),
            Self::Dense(array) => Matrix::from_dense(array),
        }
    }
}

/// How to write a Matrix Market file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MarketOptions {
    /// Text for below the banner.
    pub comment: String,
    /// What to convert the values to, in place of what suits their type.
    pub field: Option<Field>,
    /// With any but the general one, only the lower triangle is written. The matrix is taken to have it.
    pub symmetry: Symmetry,
    /// The significant digits of floats. Without it they have as few as give the same number again.
    pub precision: Option<usize>,
}

/// Reads a Matrix Market file, which may be compressed by gzip, onto a device.
///
/// The triangle that a symmetry leaves out is filled in. Values are int64, uint64, or the device's default floats or
/// complex numbers, and a pattern's are ones. A vector is a single column. A damaged file is an error with its line.
///
/// ```
/// use smelta::sparse::{MarketOptions, Matrix, MatrixMarket, read_matrix_market, write_matrix_market};
/// use smelta::{DType, Device};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("a.mtx.gz");
/// let entries = Matrix::identity(3, DType::Float32, &Device::default())?.triplets()?;
/// write_matrix_market(&path, &MatrixMarket::Sparse(entries), &MarketOptions::default())?;
/// assert_eq!(read_matrix_market(&path, &Device::default())?.to_matrix()?.nnz(), 3);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn read_matrix_market(path: impl AsRef<Path>, device: &Device) -> Result<MatrixMarket> {
    let path = path.as_ref();
    let contents = Reader::open(path).and_then(|reader| read_market(&reader, device));
    contents.map_err(|cause| about("mmread", path.display(), &cause))
}

/// Writes a Matrix Market file, by gzip if its name ends in `.gz`. A file is replaced whole or not at all.
pub fn write_matrix_market(path: impl AsRef<Path>, contents: &MatrixMarket, options: &MarketOptions) -> Result<()> {
    let path = path.as_ref();
    let is_gzip = path.extension().is_some_and(|extension| extension == "gz");
    let outcome = write_market(contents, options, is_gzip, |fill| destination::write(path, |file| fill(file)));
    outcome.map_err(|cause| about("mmwrite", path.display(), &cause))
}

/// The contents of a file whose header has been read.
pub fn read_market(reader: &Reader, device: &Device) -> Result<MatrixMarket> {
    let Header { shape, count, is_dense, is_vector, field, symmetry } = reader.header;
    let mut pieces = reader.entries(host(0)?)?;
    let mut joined = |dtype: DType, device: &Device, part: fn(&mut Entries) -> &mut Vec<u8>| {
        Array::filled_by(dtype, &[count], device, |mut bytes| {
            pieces.iter_mut().try_for_each(|piece| bytes.write_all(&std::mem::take(part(piece)))).map_err(io_error)
        })
    };
    let (parsed, index_type) = (reader.header.value_type(), reader.header.index_type());
    let values = match field {
        Field::Pattern => Array::ones([count], device.default_float(), device)?,
        Field::Real | Field::Complex if !device.info().float64 => {
            let narrow = if field == Field::Real { DType::Float32 } else { DType::Complex64 };
            joined(parsed, &Device::cpu(), |piece| &mut piece.values)?.astype(narrow)?.to_device(device)?
        }
        _ => joined(parsed, device, |piece| &mut piece.values)?,
    };
    if is_dense && symmetry == Symmetry::General {
        return Ok(MatrixMarket::Dense(values.reshape([shape[1], shape[0]])?.transpose()));
    }
    let [rows, columns] = if is_dense {
        lower_triangle(shape[0], symmetry, device)?
    } else {
        let rows = joined(index_type, device, |piece| &mut piece.rows)?;
        let columns =
            if is_vector { rows.zeros_like() } else { joined(index_type, device, |piece| &mut piece.columns)? };
        [rows, columns]
    };
    let triplets = mirrored(Triplets { shape, rows, columns, values }, symmetry)?;
    if is_dense {
        return Ok(MatrixMarket::Dense(Matrix::from_triplets(&triplets)?.to_dense()?));
    }
    Ok(MatrixMarket::Sparse(triplets))
}

/// The rows and columns that a dense file with a symmetry lists.
fn lower_triangle(side: usize, symmetry: Symmetry, device: &Device) -> Result<[Array; 2]> {
    let (columns, rows) = Array::triu_indices(side, side, (symmetry == Symmetry::Skew).into(), device)?;
    Ok([rows, columns])
}

/// With the images of the entries that are off the diagonal.
fn mirrored(listed: Triplets, symmetry: Symmetry) -> Result<Triplets> {
    if symmetry == Symmetry::General {
        return Ok(listed);
    }
    let images = chosen(&listed, &listed.rows.not_equal(&listed.columns))?.transpose();
    let values = match symmetry {
        Symmetry::Skew => -images.values,
        Symmetry::Hermitian => images.values.conjugated(),
        _ => images.values,
    };
    let (rows, columns) = (concat([listed.rows, images.rows], 0)?, concat([listed.columns, images.columns], 0)?);
    let values = concat([listed.values, values], 0)?;
    crate::eval([&rows, &columns, &values])?;
    Ok(Triplets { shape: listed.shape, rows, columns, values })
}

fn chosen(Triplets { shape, rows, columns, values }: &Triplets, keeps: &Array) -> Result<Triplets> {
    let kept = keeps.true_positions()?;
    let [rows, columns, values] = [rows, columns, values].map(|all| all.take_in_range(&kept, 0));
    Ok(Triplets { shape: *shape, rows: rows?, columns: columns?, values: values? })
}

/// Checks and computes what a file will say. `open` is then given a function that writes that.
pub fn write_market(
    contents: &MatrixMarket,
    options: &MarketOptions,
    is_gzip: bool,
    open: impl FnOnce(&dyn Fn(&mut dyn Write) -> io::Result<()>) -> io::Result<()>,
) -> Result<()> {
    let MarketOptions { ref comment, field, symmetry, precision } = *options;
    if precision.is_some_and(|digits| digits > MAX_PRECISION) {
        bail!(InvalidArgument, "the precision may be {MAX_PRECISION} digits at most");
    }
    let (shape, given) = match contents {
        MatrixMarket::Sparse(triplets) => (triplets.shape, &triplets.values),
        MatrixMarket::Dense(array) => match array.shape() {
            &[rows, columns] => ([rows, columns], array),
            shape => bail!(Shape, "a matrix has two axes, and the array has the shape {}", ShapeText(shape)),
        },
    };
    let field = field.unwrap_or(match given.dtype() {
        DType::UInt64 => Field::Unsigned,
        dtype if dtype.is_complex() => Field::Complex,
        dtype if dtype.is_float() => Field::Real,
        _ => Field::Integer,
    });
    let is_dense = matches!(contents, MatrixMarket::Dense(_));
    let header = Header { shape, count: 0, is_dense, is_vector: false, field, symmetry };
    header.check()?;
    let (places, values) = match contents {
        MatrixMarket::Sparse(all) => {
            let listed = match symmetry {
                Symmetry::General => all.clone(),
                Symmetry::Skew => chosen(all, &all.rows.greater(&all.columns))?,
                _ => chosen(all, &all.rows.greater_equal(&all.columns))?,
            };
            let [rows, columns] = [listed.rows, listed.columns].map(|indices| indices.astype(DType::Int64)?.to_vec());
            (Some([rows?, columns?]), listed.values)
        }
        MatrixMarket::Dense(array) if symmetry == Symmetry::General => (None, array.transpose().flattened()),
        MatrixMarket::Dense(array) => {
            let [rows, columns] = lower_triangle(shape[0], symmetry, array.device())?;
            (None, array.slice(s![rows, columns])?)
        }
    };
    let header = Header { count: values.size(), ..header };
    let (listing, host) = (Listing { header, comment, places, values: on_host(&values, field)?, precision }, host(0)?);
    open(&|file| market::write(host, &listing, file, is_gzip)).map_err(io_error)
}

fn on_host(values: &Array, field: Field) -> Result<Values> {
    let (values, dtype) = (values.to_device(&Device::cpu())?, values.dtype());
    if dtype.is_complex() && !matches!(field, Field::Complex | Field::Pattern) {
        bail!(InvalidArgument, "the field {field} would lose the imaginary parts");
    }
    let floats = match field {
        Field::Pattern => return Ok(Values::None),
        Field::Integer => return Ok(Values::Signed(values.astype(DType::Int64)?.to_vec()?)),
        Field::Unsigned => return Ok(Values::Unsigned(values.astype(DType::UInt64)?.to_vec()?)),
        Field::Complex if dtype.is_complex() => stack([values.real(), values.imag()], 1)?,
        Field::Complex => stack([&values, &values.zeros_like()], 1)?,
        _ => values,
    };
    Ok(match dtype.class() >= Class::Float && dtype.real() == DType::Float32 {
        true => Values::Float32(floats.to_vec()?),
        false => Values::Float64(floats.astype(DType::Float64)?.to_vec()?),
    })
}
