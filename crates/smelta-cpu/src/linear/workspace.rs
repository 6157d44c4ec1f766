//! The memory and the threads that a factorisation works with. Its memory counts against the pool's limit.

use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::{Mat, Par};
use smelta_core::{Pool, Reservation, Result};

use super::operand::Number;
use crate::memory::LINE;

#[derive(Clone, Copy)]
pub struct Workspace<'a> {
    pub pool: &'a Arc<Pool>,
    /// Unless it is sequential, the work is within the pool of threads.
    pub par: Par,
}

/// A matrix to work in.
pub struct Matrix<T> {
    elements: Mat<T>,
    _room: Reservation,
}

impl Workspace<'_> {
    pub fn sequential(self) -> Self {
        Self { par: Par::Seq, ..self }
    }

    /// Calls `work` on each thread with its part of `0..count`.
    pub fn share(self, count: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
        match count.div_ceil(self.par.degree()) {
            _ if self.par.degree() == 1 => work(0..count),
            width => rayon_core::scope(|scope| {
                for first in (0..count).step_by(width) {
                    scope.spawn(move |_| work(first..count.min(first + width)));
                }
            }),
        }
    }

    /// An empty matrix with that much room.
    #[inline(always)]
    pub fn with_capacity<T>(self, rows: usize, columns: usize) -> Result<Matrix<T>> {
        // With a large power of two between its columns, a row would crowd one set of the cache.
        let pitch = if rows.is_multiple_of(256) { rows + 8 } else { rows };
        let bytes = (pitch * size_of::<T>()).next_multiple_of(LINE).saturating_mul(columns);
        let mut elements = Mat::new();
        let room = self.pool.reserve_with(bytes, || elements.try_reserve(pitch, columns).is_ok())?;
        Ok(Matrix { elements, _room: room })
    }

    #[inline(always)]
    pub fn matrix<T>(self, rows: usize, columns: usize, element: impl FnMut(usize, usize) -> T) -> Result<Matrix<T>> {
        let mut matrix = self.with_capacity(rows, columns)?;
        matrix.resize_with(rows, columns, element);
        Ok(matrix)
    }

    #[inline(always)]
    pub fn zeros<T: Number>(self, rows: usize, columns: usize) -> Result<Matrix<T>> {
        self.matrix(rows, columns, |_, _| T::of(0.0))
    }

    pub fn with_scratch<R>(self, need: StackReq, work: impl FnOnce(&mut MemStack) -> R) -> Result<R> {
        let mut memory = None;
        let _room = self.pool.reserve_with(need.size_bytes(), || {
            memory = MemBuffer::try_new(need).ok();
            memory.is_some()
        })?;
        Ok(work(MemStack::new(&mut memory.expect("it was granted"))))
    }
}

impl<T> Deref for Matrix<T> {
    type Target = Mat<T>;

    fn deref(&self) -> &Mat<T> {
        &self.elements
    }
}

impl<T> DerefMut for Matrix<T> {
    fn deref_mut(&mut self) -> &mut Mat<T> {
        &mut self.elements
    }
}
