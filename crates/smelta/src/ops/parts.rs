//! Writing to the real or the imaginary parts of a complex array.

use smelta_core::{Layout, Result};

use crate::Array;

/// One of the two numbers in a complex element, in the order in which they are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ComplexPart {
    Real,
    Imaginary,
}

impl ComplexPart {
    /// That part of each element.
    pub fn of(self, array: &Array) -> Array {
        if self == Self::Real { array.real() } else { array.imag() }
    }

    /// The positions of that part among all the numbers, given those of the elements.
    pub(crate) fn within(self, elements: &Layout) -> Layout {
        let strides = elements.strides.iter().map(|stride| 2 * stride).collect();
        Layout { shape: elements.shape.clone(), strides, offset: 2 * elements.offset + self as isize }
    }

    /// Makes a change to that part of a window on a complex array. The change sees a window on a real array.
    pub fn change(
        self,
        array: &mut Array,
        window: &Layout,
        change: impl FnOnce(&mut Array, &Layout) -> Result<()>,
    ) -> Result<()> {
        if array.size() == 0 {
            return change(&mut self.of(array), window);
        }
        array.own_buffer()?;
        let (dtype, whole, mut numbers) = (array.dtype(), array.layout().clone(), array.interleaved());
        // With the complex node gone, the real one is the buffer's only holder.
        *array = array.zeros_like();
        let outcome = change(&mut numbers, &self.within(window));
        let outcome = outcome.and_then(|()| if numbers.node.is_formula() { Ok(()) } else { numbers.eval() });
        *array = if numbers.view.is_none() && !numbers.node.is_pending() && numbers.is_sole_owner() {
            Array::whole(array.runtime(), numbers.node.reinterpreted(dtype, &whole.shape))
        } else {
            let [real, imaginary] = [Self::Real, Self::Imaginary].map(|part| numbers.window(&part.within(&whole)));
            Array::from_parts(real?, imaginary?)
        };
        outcome
    }
}

impl Array {
    /// All the numbers in its stored complex node, as a real vector on the same buffer.
    pub(crate) fn interleaved(&self) -> Self {
        Self::whole(self.runtime(), self.node.reinterpreted(self.dtype().real(), &[2 * self.node.layout.size()]))
    }
}
