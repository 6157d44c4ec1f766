//! Choosing among many values, and placing values under a mask.

use std::borrow::Borrow;

use smelta_core::{DType, Layout, Result, ShapeText, bail};

use super::pick::scatter::put_cyclically;
use super::promote::{common_runtime, common_shape, common_type_of};
use crate::operand::Input;
use crate::schedule::limits::MAX_PIECES;
use crate::{Array, Operand, s, stack, try_where};

/// At each position, the value of the first case whose condition is true there, or else `default`. All broadcast.
///
/// ```
/// # use smelta::{Array, Device};
/// let x = Array::from_slice(&[-5, 0, 5], [3], &Device::cpu())?;
/// let signs = smelta::select(&[(x.less(0), -1), (x.greater(0), 1)], 0)?;
/// assert_eq!(signs.to_vec::<i64>()?, [-1, 0, 1]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn select(cases: &[(impl Borrow<Array>, impl Operand)], default: impl Operand) -> Result<Array> {
    const NAME: &str = "select";
    let conditions = || cases.iter().map(|(condition, _)| condition.borrow());
    if cases.is_empty() {
        bail!(InvalidArgument, "{NAME}: there must be at least one condition");
    }
    if let Some(other) = conditions().find(|condition| condition.dtype() != DType::Bool) {
        bail!(DType, "{NAME}: the conditions must have bools, not {}", other.dtype());
    }
    let values = cases.iter().map(|(_, value)| value.as_input()).chain([default.as_input()]);
    let all: Vec<_> = conditions().map(Input::Array).chain(values).collect();
    let runtime = common_runtime(NAME, &all)?;
    common_shape(NAME, &all)?;
    let dtype = common_type_of(&all[cases.len()..], &runtime.device);
    let last = Array::from_input(NAME, default.as_input(), dtype, runtime);
    cases.iter().rev().try_fold(last?, |later, (condition, value)| try_where(condition.borrow(), value, later))
}

impl Array {
    /// At each position, the choice that its integer names. All broadcast. It may wait to check the integers' range.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[2, 0, 1], [3], &Device::cpu())?;
    /// assert_eq!(x.choose(&[10, 20, 30])?.to_vec::<i64>()?, [30, 10, 20]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn choose(&self, choices: &[impl Operand]) -> Result<Self> {
        const NAME: &str = "choose";
        let all: Vec<_> =
            [Input::Array(self)].into_iter().chain(choices.iter().map(|choice| choice.as_input())).collect();
        let (runtime, shape, choices) = (common_runtime(NAME, &all)?, common_shape(NAME, &all)?, &all[1..]);
        let Some((&last, others)) = choices.split_last() else {
            bail!(InvalidArgument, "{NAME}: there must be at least one choice");
        };
        if !self.dtype().is_integer() && self.dtype() != DType::Bool {
            bail!(DType, "{NAME}: the choices must be named by integers, not {}", self.dtype());
        }
        let (dtype, wanted) = (common_type_of(choices, self.device()), 0..=others.len() as i128);
        if !shape.contains(&0) {
            let range = self.range_within(wanted.clone())?;
            if let Some(stray) = [range.start(), range.end()].into_iter().find(|end| !wanted.contains(end)) {
                bail!(InvalidArgument, "{NAME}: {stray} names none of the {} choices", choices.len());
            }
        }
        let settled = |choice| Self::from_input(NAME, choice, dtype, runtime);
        if choices.len() <= MAX_PIECES {
            let chosen = |later, (nth, &choice)| try_where(self.equal(nth), choice, later);
            return others.iter().enumerate().try_fold(settled(last)?.broadcast_to(&shape)?, chosen);
        }
        let own = common_shape(NAME, choices)?;
        let own: Vec<_> = std::iter::repeat_n(1, shape.len() - own.len()).chain(own).collect();
        let table = choices.iter().map(|&choice| settled(choice)?.broadcast_to(&own)).collect::<Result<Vec<_>>>()?;
        let names = self.astype(DType::Int64)?.broadcast_to(&shape)?.expand_dims(-1)?;
        stack(table, 0)?.moveaxis(0, -1)?.take_from_rows_in_range(&names)?.squeeze(-1)
    }

    /// Assigns the values, in turn and then again from the first, to the elements at which a mask of the same size isn't zero.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let mut x = Array::from_slice(&[0, 7, 0, 0], [4], &Device::cpu())?;
    /// x.place(&x.equal(0), &Array::from_slice(&[1, 2], [2], x.device())?)?;
    /// assert_eq!(x.to_vec::<i32>()?, [1, 7, 2, 1]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn place(&mut self, mask: &Self, values: &Self) -> Result<()> {
        if values.size() == 0 && mask.any(..)?.item()? {
            bail!(InvalidArgument, "place: there are no values to assign");
        }
        // The CPU learns the mask's count with no wait, and then touches only those elements.
        if self.is_on_host() && values.size() > 1 && self.size() > 0 {
            let positions = self.checked_mask("place", mask, values)?.flattened().true_positions()?;
            let (values, whole) = (values.flattened().slice(s![..positions.size()])?, Layout::contiguous(self.shape()));
            return put_cyclically(self, &whole, &positions, &values);
        }
        self.assign_under("place", mask, values, |mask| {
            Ok(mask.flattened().cumulative_sum(0)?.reshaped(mask.shape()) - 1)
        })
    }

    /// As [`Array::place`], but each element has its turn, whether or not it is assigned to.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let mut x = Array::from_slice(&[0, 7, 0, 0], [4], &Device::cpu())?;
    /// x.putmask(&x.equal(0), &Array::from_slice(&[1, 2], [2], x.device())?)?;
    /// assert_eq!(x.to_vec::<i32>()?, [1, 7, 1, 2]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn putmask(&mut self, mask: &Self, values: &Self) -> Result<()> {
        if values.size() == self.size() {
            let mask = self.checked_mask("putmask", mask, values)?;
            *self = try_where(mask, values.convert("putmask", self.dtype())?.reshaped(self.shape()), &*self)?;
            return Ok(());
        }
        self.assign_under("putmask", mask, values, |mask| Ok(mask.counter(mask.shape())))
    }

    /// `turns` gives each element's turn.
    fn assign_under(
        &mut self,
        name: &str,
        mask: &Self,
        values: &Self,
        turns: impl FnOnce(&Self) -> Result<Self>,
    ) -> Result<()> {
        let (mask, values) = (self.checked_mask(name, mask, values)?, values.convert(name, self.dtype())?.flattened());
        let spread = match values.size() {
            0 => return Ok(()),
            1 => values.reshaped(&[]),
            count if count >= self.size() => values.take_in_range(&turns(&mask)?.maximum(0), 0)?,
            count => values.take_in_range(&(turns(&mask)? % count), 0)?,
        };
        *self = try_where(mask, spread, &*self)?;
        Ok(())
    }

    fn checked_mask(&self, name: &str, mask: &Self, values: &Self) -> Result<Self> {
        common_runtime(name, &[self, mask, values].map(Input::Array))?;
        if mask.size() != self.size() {
            let (mask, own) = (ShapeText(mask.shape()), ShapeText(self.shape()));
            bail!(Shape, "{name}: a mask of shape {mask} doesn't have the size of an array of shape {own}");
        }
        Ok(mask.astype(DType::Bool)?.reshaped(self.shape()))
    }
}
