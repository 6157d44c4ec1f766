//! Arrays made from nothing. They take no memory until they are stored.

use smelta_core::{Api, Class, DType, Result, Scalar, bail};

use super::layouts::check_shape;
use super::promote::settle;
use crate::graph::{Action, Recipe, Source};
use crate::operand::Input;
use crate::runtime::Runtime;
use crate::{Array, Device, Operand, try_where};

/// The side from which a matrix is made sooner a row at a time.
const LONG_ROW: usize = 32;

impl Array {
    /// An array of zeros.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// assert_eq!(Array::zeros([2], DType::Int32, &Device::cpu())?.to_vec::<i32>()?, [0, 0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn zeros(shape: impl AsRef<[usize]>, dtype: DType, device: &Device) -> Result<Self> {
        Self::filled("zeros", shape.as_ref(), Input::Scalar(Scalar::Int(0)), dtype, device)
    }

    /// An array of ones.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// assert_eq!(Array::ones([2], DType::Bool, &Device::cpu())?.to_vec::<bool>()?, [true, true]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn ones(shape: impl AsRef<[usize]>, dtype: DType, device: &Device) -> Result<Self> {
        Self::filled("ones", shape.as_ref(), Input::Scalar(Scalar::Int(1)), dtype, device)
    }

    /// An array filled with `value`: a number, or an array that broadcasts to `shape`.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// assert_eq!(Array::full([2], 7, DType::Float32, &Device::cpu())?.to_vec::<f32>()?, [7.0, 7.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn full(shape: impl AsRef<[usize]>, value: impl Operand, dtype: DType, device: &Device) -> Result<Self> {
        Self::filled("full", shape.as_ref(), value.as_input(), dtype, device)
    }

    /// Zeros with this array's shape, type and device.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[1u8, 2, 3], [3], &Device::cpu())?;
    /// assert_eq!(x.zeros_like().to_vec::<u8>()?, [0, 0, 0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    #[must_use]
    pub fn zeros_like(&self) -> Self {
        let zero = Source::constant(Scalar::Int(0), self.dtype());
        Self::pending(self.runtime(), self.dtype(), self.shape(), Recipe::new(Action::Copy, [zero]))
    }

    /// The real numbers from `start` up to but not including `stop`, `step` apart.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// assert_eq!(Array::arange(9, 0, -3, DType::Int32, &Device::cpu())?.to_vec::<i32>()?, [9, 6, 3]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn arange(
        start: impl Operand,
        stop: impl Operand,
        step: impl Operand,
        dtype: DType,
        device: &Device,
    ) -> Result<Self> {
        let [start, stop, step] =
            [start.as_input(), stop.as_input(), step.as_input()].map(|bound| number("arange", bound));
        arange(start?, stop?, step?, dtype, device)
    }

    /// `count` evenly spaced numbers from `start` to `stop`, both included. Ends that are arrays broadcast, and the
    /// numbers run along a new first axis.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// let x = Array::linspace(0, 1, 5, DType::Float32, &Device::cpu())?;
    /// assert_eq!(x.to_vec::<f32>()?, [0.0, 0.25, 0.5, 0.75, 1.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn linspace(
        start: impl Operand,
        stop: impl Operand,
        count: usize,
        dtype: DType,
        device: &Device,
    ) -> Result<Self> {
        match [start.as_input(), stop.as_input()] {
            [Input::Scalar(start), Input::Scalar(stop)] => linspace(start, stop, count, dtype, device),
            ends => super::sequences::linspace(ends, count, dtype, device),
        }
    }

    /// A matrix with ones on one diagonal and zeros elsewhere. The main diagonal is 0, and those above it are positive.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// assert_eq!(Array::eye(2, 3, 1, DType::Int32, &Device::cpu())?.to_vec::<i32>()?, [0, 1, 0, 0, 0, 1]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn eye(rows: usize, columns: usize, diagonal: isize, dtype: DType, device: &Device) -> Result<Self> {
        check_shape("eye", &[rows, columns])?;
        if device.info().api == Api::Cpu && rows.min(columns) >= LONG_ROW {
            // Each row is a window on one short line, and the CPU copies faster than it compares and converts.
            let place = diagonal.clamp(-(rows as isize), columns as isize) + rows as isize - 1;
            let line = counter("eye", rows + columns - 1, device)?.try_equal(place)?.convert("eye", dtype)?;
            return Ok(line.stored_in_order()?.sliding_window_view([columns], 0)?.flip(0)?.copied());
        }
        let [columns, on_diagonal] = diagonals("eye", rows, columns, diagonal, device)?;
        columns.try_equal(on_diagonal)?.convert("eye", dtype)
    }

    /// The matrices in the last two axes, with zeros above a diagonal.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[1, 2, 3, 4], [2, 2], &Device::cpu())?;
    /// assert_eq!(x.tril(0)?.to_vec::<i32>()?, [1, 0, 3, 4]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn tril(&self, diagonal: isize) -> Result<Self> {
        let [columns, on_diagonal] = self.own_diagonals("tril", diagonal)?;
        try_where(columns.less_equal(on_diagonal), self, false)
    }

    /// The matrices in the last two axes, with zeros below a diagonal.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[1, 2, 3, 4], [2, 2], &Device::cpu())?;
    /// assert_eq!(x.triu(1)?.to_vec::<i32>()?, [0, 2, 0, 0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn triu(&self, diagonal: isize) -> Result<Self> {
        let [columns, on_diagonal] = self.own_diagonals("triu", diagonal)?;
        try_where(columns.greater_equal(on_diagonal), self, false)
    }

    /// Each element's own row-major position, on this array's device. The shape is within the limits.
    pub(crate) fn counter(&self, shape: &[usize]) -> Self {
        Self::pending(self.runtime(), DType::Int64, &[shape.iter().product()], Recipe::new(Action::Iota, []))
            .reshaped(shape)
    }

    fn own_diagonals(&self, name: &str, diagonal: isize) -> Result<[Self; 2]> {
        let &[.., rows, columns] = self.shape() else {
            bail!(Shape, "{name}: the array needs at least 2 axes, and has {}", self.ndim());
        };
        diagonals(name, rows, columns, diagonal, self.device())
    }

    fn filled(name: &str, shape: &[usize], value: Input, dtype: DType, device: &Device) -> Result<Self> {
        check_shape(name, shape)?;
        device.require(name, dtype)?;
        if let Some(other) = value.array().map(Self::device).filter(|&other| other != device) {
            bail!(Device, "{name}: the value is on {other}, not {device}; move it with to_device");
        }
        let source = match settle(name, value, dtype)? {
            Source::Array(view) => Self::new(device.runtime()?, view).broadcast_to(shape)?.into(),
            constant => constant,
        };
        Ok(Self::pending(device.runtime()?, dtype, shape, Recipe::new(Action::Copy, [source])))
    }

    /// An operand as an array of `dtype`. A number gives one with no axes.
    pub(crate) fn from_input(name: &str, operand: Input, dtype: DType, runtime: &'static Runtime) -> Result<Self> {
        Ok(match settle(name, operand, dtype)? {
            Source::Array(view) => Self::new(runtime, view),
            constant => Self::pending(runtime, dtype, &[], Recipe::new(Action::Copy, [constant])),
        })
    }
}

fn number(name: &str, operand: Input) -> Result<Scalar> {
    match operand {
        Input::Scalar(Scalar::Bool(value)) => Ok(Scalar::Int(value.into())),
        Input::Scalar(number) => Ok(number),
        Input::Array(_) => bail!(DType, "{name}: the bounds must be numbers, not arrays"),
    }
}

/// The int64 numbers from 0 up to `count`.
fn counter(name: &str, count: usize, device: &Device) -> Result<Array> {
    check_shape(name, &[count])?;
    Ok(Array::pending(device.runtime()?, DType::Int64, &[count], Recipe::new(Action::Iota, [])))
}

/// The numbers of a matrix's columns, and for each row, that of the column in which it meets a diagonal.
fn diagonals(name: &str, rows: usize, columns: usize, diagonal: isize, device: &Device) -> Result<[Array; 2]> {
    check_shape(name, &[rows, columns])?;
    let starts = Array::pending(device.runtime()?, DType::Int64, &[rows, 1], Recipe::new(Action::Iota, []));
    // Those outside the matrix are all alike, and the sum mustn't overflow.
    let diagonal = diagonal.clamp(-(rows as isize), columns as isize);
    Ok([counter(name, columns, device)?, if diagonal == 0 { starts } else { starts + diagonal }])
}

fn arange(start: Scalar, stop: Scalar, step: Scalar, dtype: DType, device: &Device) -> Result<Array> {
    device.require("arange", dtype)?;
    let [(first, 0.0), (end, 0.0), (stride, 0.0)] = [start, stop, step].map(Scalar::parts) else {
        bail!(DType, "arange: the bounds must be real");
    };
    let (count, second) = match (start, stop, step) {
        _ if stride == 0.0 || ((end - first) / stride).is_nan() => {
            bail!(InvalidArgument, "arange: there is no range from {start} to {stop} in steps of {step}");
        }
        (Scalar::Int(start), Scalar::Int(stop), Scalar::Int(step)) => {
            let distance = if (start < stop) == (step > 0) { stop.abs_diff(start) } else { 0 };
            let count = usize::try_from(distance.div_ceil(step.unsigned_abs())).unwrap_or(usize::MAX);
            (count, Scalar::Int(start.saturating_add(step)))
        }
        _ => (((end - first) / stride).ceil() as usize, Scalar::Float(first + stride)),
    };
    let counter = counter("arange", count, device)?;
    if count <= 1 {
        return if count == 0 {
            Array::zeros([0], dtype, device)
        } else {
            Array::full([1], Input::Scalar(start), dtype, device)
        };
    }

    // As in NumPy, the step is the difference of the first two elements, once they are in the array's type.
    let element = |value: Scalar| Scalar::from_bytes(&value.to_bits(dtype.real()), dtype.real());
    if let Some(value) = [start, second].into_iter().find(|value| !value.fits(dtype)) {
        bail!(Overflow, "arange: {value} is out of range for {dtype}");
    }
    match (element(start), element(second)) {
        (Scalar::Int(0), Scalar::Int(1)) => counter,
        (Scalar::Int(first), Scalar::Int(second)) => counter * (second - first) as i64 + first as i64,
        (first, second) => {
            let (first, second) = (first.parts().0, second.parts().0);
            counter.astype(dtype.real().promote(DType::Float32))? * (second - first) + first
        }
    }
    .astype(dtype)
}

fn linspace(start: Scalar, stop: Scalar, count: usize, dtype: DType, device: &Device) -> Result<Array> {
    let counter = counter("linspace", count, device)?;
    let (position, intervals) = (counter.astype(device.default_float())?, count.saturating_sub(1).max(1));
    let line = |start: f64, stop: f64| {
        let values = match (stop - start) / intervals as f64 {
            // A step that underflows would lose the whole range.
            0.0 => &position / intervals * (stop - start),
            step => &position * step,
        };
        try_where(counter.equal(intervals), stop, try_where(counter.equal(0), start, values + start)?)
    };
    let ((start_re, start_im), (stop_re, stop_im)) = (start.parts(), stop.parts());
    let values = line(start_re, stop_re)?;
    if start.class().max(stop.class()) == Class::Complex {
        Array::from_parts(values, line(start_im, stop_im)?)
    } else if dtype.is_integer() {
        values.floor()
    } else {
        values
    }
    .convert("linspace", dtype)
}
