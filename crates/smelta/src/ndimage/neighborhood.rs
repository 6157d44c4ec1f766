//! The box that a filter slides over an array. This is where filters become nodes of the graph.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};
use smelta_core::stencil::{Boundary, Combine, Strip, Symmetry, Window};
use smelta_core::{DType, Result, Scalar, Shape, ShapeText, Strides, bail, check_shape};

use super::options::Along;
use super::{FilterOptions, Mode};
use crate::graph::{Action, Recipe};
use crate::operand::Input;
use crate::schedule::stencil::lone_window;
use crate::{Array, Axes, PadMode, try_where};

/// The most places in a box.
const MAX_PLACES: usize = 1 << 24;

/// The result at `i` comes of the box that starts at `i - before`.
#[derive(Clone)]
pub(super) struct Neighborhood {
    pub sizes: Shape,
    pub before: Strides,
    /// Those that are constants have the same one.
    pub modes: SmallVec<[Mode; 4]>,
    /// The shape of the result.
    pub shape: Shape,
}

/// Refuses a box that is too large, before anything is made for it.
pub(super) fn check_size(name: &str, sizes: &[usize]) -> Result<()> {
    if sizes.contains(&0) {
        bail!(Shape, "{name}: a window of the shape {} has no elements", ShapeText(sizes));
    }
    if sizes.iter().try_fold(1usize, |product, &size| product.checked_mul(size)).is_none_or(|all| all > MAX_PLACES) {
        bail!(InvalidArgument, "{name}: a window of the shape {} has over {MAX_PLACES} elements", ShapeText(sizes));
    }
    Ok(())
}

impl Neighborhood {
    /// A box with one size for each of some axes, for a result of the array's own shape.
    pub fn new(name: &str, x: &Array, axes: &[Along], sizes: &[usize]) -> Result<Self> {
        check_size(name, sizes)?;
        Self::of_passes(name, x, axes, sizes)
    }

    /// The same for a filter that takes [one axis](Self::only_along) at a time, whose whole box may be any size.
    pub fn of_passes(name: &str, x: &Array, axes: &[Along], sizes: &[usize]) -> Result<Self> {
        sizes.iter().try_for_each(|&size| check_size(name, &[size]))?;
        let (rank, shape) = (x.ndim(), x.shape().into());
        let mut own = Self {
            sizes: smallvec![1; rank],
            before: smallvec![0; rank],
            modes: smallvec![Mode::Nearest; rank],
            shape,
        };
        for (&Along { axis, mode, origin }, &size) in axes.iter().zip(sizes) {
            let (least, most) = (-(size as isize / 2), (size as isize - 1) / 2);
            if !(least..=most).contains(&origin) {
                bail!(InvalidArgument, "{name}: invalid origin {origin}; a window of {size} takes {least} to {most}");
            }
            (own.sizes[axis], own.before[axis], own.modes[axis]) = (size, origin - least, mode);
        }
        Ok(own)
    }

    /// A box with the shape of an array, whose axes stand for the filtered ones in rising order.
    pub fn of_shape(name: &str, x: &Array, options: &FilterOptions, shape: &[usize]) -> Result<Self> {
        let axes = options.along(name, x)?;
        if shape.len() != axes.len() {
            let (shape, count) = (ShapeText(shape), axes.len());
            bail!(Shape, "{name}: a window of the shape {shape} doesn't match the {count} axes that are filtered");
        }
        if options.modes.len() > 1 {
            bail!(Shape, "{name}: a sequence of modes is not supported by a window that isn't separable");
        }
        let mut sorted = axes.clone();
        sorted.sort_by_key(|along| along.axis);
        // As in SciPy, origins follow the order of the axes only if some axis is left out.
        if axes.len() == x.ndim() {
            sorted.iter_mut().zip(axes).for_each(|(along, given)| along.origin = given.origin);
        }
        Self::new(name, x, &sorted, shape)
    }

    /// The box turned about the result's own place, as a convolution or a dilation has it.
    pub fn flipped(mut self) -> Self {
        self.before.iter_mut().zip(&self.sizes).for_each(|(before, &size)| *before = size as isize - 1 - *before);
        self
    }

    /// The box that moves along just one of its axes.
    pub fn only_along(&self, axis: usize) -> Self {
        let mut own = self.clone();
        for other in (0..self.sizes.len()).filter(|&other| other != axis) {
            (own.sizes[other], own.before[other], own.modes[other]) = (1, 0, Mode::Nearest);
        }
        own
    }

    pub fn places(&self) -> usize {
        self.sizes.iter().product()
    }

    /// The number that stands outside the array, or 0 if none does.
    pub fn constant(&self) -> f64 {
        self.modes.iter().find_map(|mode| mode.constant()).unwrap_or(0.0)
    }

    /// The same box with another such number.
    pub fn with_constant(&self, number: f64) -> Self {
        let replace = |&mode: &Mode| if let Mode::Constant(_) = mode { Mode::Constant(number) } else { mode };
        Self { modes: self.modes.iter().map(replace).collect(), ..self.clone() }
    }

    /// The places that count, in row-major order.
    pub fn strips(&self, counts: impl Fn(usize) -> bool) -> Vec<Strip> {
        let (row, mut strips) =
            (self.sizes.iter().rfind(|&&size| size > 1).map_or(1, |&size| size), Vec::<Strip>::new());
        for place in (0..self.places()).filter(|&place| counts(place)) {
            match strips.last_mut() {
                Some(strip) if strip.first + strip.length == place && place % row > 0 => strip.length += 1,
                _ => strips.push(Strip { first: place, length: 1 }),
            }
        }
        strips
    }

    /// How far the boxes reach past each end of an axis. A negative width leaves elements out.
    fn overhang(&self, x: &Array, axis: usize) -> (isize, isize) {
        let covered = (self.shape[axis] + self.sizes[axis] - 1) as isize;
        (self.before[axis], covered - self.before[axis] - x.shape()[axis] as isize)
    }

    /// Just the elements that the boxes cover along an axis.
    fn padded(&self, x: &Array, axis: usize, constant: Scalar) -> Result<Array> {
        let ((before, after), mut widths) = (self.overhang(x, axis), vec![(0, 0); x.ndim()]);
        widths[axis] = (before.max(0) as usize, after.max(0) as usize);
        let padded = match self.modes[axis] {
            Mode::Reflect => x.pad(widths, PadMode::Symmetric),
            Mode::Mirror => x.pad(widths, PadMode::Reflect),
            Mode::Nearest => x.pad(widths, PadMode::Edge),
            Mode::Wrap => x.pad(widths, PadMode::Wrap),
            Mode::Constant(_) => x.pad_constant(widths, Input::Scalar(constant)),
        };
        Ok(padded?.narrowed(axis, (-before).max(0) as usize, self.shape[axis] + self.sizes[axis] - 1, 1))
    }

    /// Every box of an array that has elements, as a view with more axes, and those axes.
    pub fn boxes(&self, x: &Array, constant: Scalar) -> Result<(Array, Axes)> {
        let padded = (0..x.ndim()).try_fold(x.clone(), |x, axis| self.padded(&x, axis, constant))?;
        let moving: Vec<_> = (0..x.ndim()).filter(|&axis| self.sizes[axis] > 1).map(|axis| axis as isize).collect();
        let added: Vec<_> = (-(moving.len() as isize)..0).collect();
        Ok((padded.sliding_window_view(self.moving_sizes(), &moving[..])?, added[..].into()))
    }

    /// The shape of those axes.
    pub fn moving_sizes(&self) -> Shape {
        self.sizes.iter().copied().filter(|&size| size > 1).collect()
    }

    /// Combines some places of each box, of which there is at least one. The `constant` has the array's type.
    pub fn slide(&self, x: &Array, strips: Vec<Strip>, combine: Combine, constant: Scalar) -> Result<Array> {
        check_shape("filter", &self.shape)?;
        if self.shape.contains(&0) {
            return Array::zeros(&self.shape, x.dtype(), x.device());
        }
        let (sizes, before, bits) = (self.sizes.clone(), self.before.clone(), constant.to_bits(x.dtype()));
        let mut window =
            Window { sizes, before, boundaries: smallvec![None; x.ndim()], constant: bits, strips, combine };
        let mut input = x.clone();
        for axis in 0..x.ndim() {
            let (before, after) = self.overhang(x, axis);
            let is_centred = self.shape[axis] == x.shape()[axis] && before >= 0 && after >= 0;
            window.boundaries[axis] = match self.modes[axis] {
                _ if before <= 0 && after <= 0 => None,
                Mode::Constant(_) if x.size() > 0 => Some(Boundary::Constant),
                Mode::Reflect if is_centred => Some(Boundary::Reflect),
                Mode::Mirror if is_centred => Some(Boundary::Mirror),
                Mode::Nearest if is_centred => Some(Boundary::Nearest),
                // What stands outside isn't in the same tile, so guarded loads bring it in.
                _ => {
                    (input, window.before[axis]) = (self.padded(&input, axis, constant)?, 0);
                    None
                }
            };
        }
        let fits = || lone_window(&window, x.dtype(), input.layout(), &self.shape).fits(x.runtime().backend.info());
        if self.places() == 1 || !fits() {
            return self.slide_by_reductions(x, &window, constant);
        }
        // A pending node is computed whole, and in its own shape.
        let input = if input.node.is_pending() && input.view.is_some() { input.copied() } else { input };
        let recipe = Recipe::new(Action::Filter(Arc::new(window)), [input.into()]);
        Ok(Array::pending(x.runtime(), x.dtype(), &self.shape, recipe))
    }

    /// The same as array code, for a window that a group's local memory can't hold.
    fn slide_by_reductions(&self, x: &Array, window: &Window, constant: Scalar) -> Result<Array> {
        let (dtype, (boxes, axes)) = (x.dtype(), self.boxes(x, constant)?);
        let (mut counts, mut factors) = (vec![false; self.places()], vec![Scalar::Int(0); self.places()]);
        window.taps().for_each(|tap| counts[tap] = true);
        if let Combine::Weighted { weights, symmetry } = &window.combine {
            for (nth, (tap, &weight)) in window.taps().zip(weights).enumerate() {
                let (weight, image) = (f64::from_bits(weight), window.mirror_image(tap));
                factors[tap] = Scalar::Float(weight);
                if let Some(symmetry) = symmetry.filter(|_| nth >= window.strips[0].length) {
                    (counts[image], factors[image]) =
                        (true, Scalar::Float(if symmetry == Symmetry::Odd { -weight } else { weight }));
                }
            }
        }
        let mask =
            counts.contains(&false).then(|| Array::from_slice(&counts, self.moving_sizes(), x.device())).transpose()?;
        let counted = |terms: Array, other: Scalar| match &mask {
            Some(mask) => try_where(mask, terms, Input::Scalar(other)),
            None => Ok(terms),
        };
        let [least, most] = [0, u64::MAX].map(|bits| Scalar::from_bytes(&u128::from(bits).to_le_bytes(), dtype));
        match window.combine {
            Combine::Weighted { .. } => {
                let weights = Array::from_scalars(&factors, dtype, x.device())?.reshaped(&self.moving_sizes());
                counted(boxes.try_multiply(weights)?, least)?.sum(axes)
            }
            Combine::Mean => boxes.sum(axes)?.try_divide(self.places() as f64),
            Combine::Min => counted(boxes, most)?.min(axes),
            Combine::Max => counted(boxes, least)?.max(axes),
            // The result is the greatest number that no more than `rank` elements are less than.
            Combine::Rank(rank) => {
                let (keys, mut shape) = (boxes.astype(dtype.promote(DType::UInt8))?, self.shape.clone());
                shape.resize(boxes.ndim(), 1);
                let mut found = Array::zeros(&shape, keys.dtype(), x.device())?;
                for bit in (0..8 * dtype.size()).rev() {
                    let bound = found.try_add(1u64 << bit)?;
                    let less = counted(keys.try_less(&bound)?, Scalar::Bool(false))?.sum(Axes::keep(axes.clone()))?;
                    found = try_where(less.try_greater(rank as u64)?, found, bound)?;
                    found.eval()?;
                }
                found.reshaped(&self.shape).astype(dtype)
            }
        }
    }
}
