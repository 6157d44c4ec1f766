//! One operation on a few elements, for which planning a kernel would take longer than the arithmetic.

use std::sync::atomic::Ordering::Relaxed;

use smelta_core::{Backend, Buffer, DType, Elements, Lanes, Op, Reduction, Result};

use crate::Cpu;
use crate::loops::CHUNK;
use crate::loops::copy::Mover;
use crate::loops::fold::{self, FoldArgs};
use crate::loops::map::{self, Chunks, MapArgs};

impl Cpu {
    /// The `count` results that a kernel of just `op` would give, or `None` if an operand ends within a loop's turn.
    ///
    /// # Safety
    /// The operands are as many as `op` takes, have the types that it takes, and are on this device.
    pub(crate) unsafe fn apply(
        &self,
        op: Op,
        operands: &[Lanes],
        dtype: DType,
        count: usize,
    ) -> Result<Option<Buffer>> {
        let Some(run) = map::find(self.simd, op, operands[0].dtype(), dtype) else { return Ok(None) };
        let (turns, none) = (count.div_ceil(CHUNK), Chunks { start: std::ptr::dangling_mut(), step: 0 });
        let mut repeats = [const { std::mem::MaybeUninit::<[u128; CHUNK]>::uninit() }; 3];
        let mut chunks = [none; 3];
        for ((operand, chunks), repeat) in operands.iter().zip(&mut chunks).zip(&mut repeats) {
            let size = operand.dtype().size();
            *chunks = match operand {
                Lanes::Run(run) if (run.offset + turns * CHUNK) * size > run.buffer.capacity() => return Ok(None),
                Lanes::Run(run) => {
                    Chunks { start: (run.buffer.memory() as usize + run.offset * size) as *mut u8, step: CHUNK * size }
                }
                Lanes::Repeated(bits, _) => {
                    let start = repeat.as_mut_ptr().cast();
                    // SAFETY: there is room for a chunk of the widest type.
                    unsafe { Mover::new(self.simd, size).splat(start, bits.as_ptr()) };
                    Chunks { start, step: 0 }
                }
            };
        }
        let first = chunks[0];
        chunks[operands.len()..].fill(first);
        let results = self.pool().allocate(turns * CHUNK * dtype.size())?;
        self.counters().launches.fetch_add(1, Relaxed);
        // SAFETY: each operand has those chunks, and the results have room for them.
        unsafe { run(&MapArgs { operands: chunks, results: results.memory() as *mut u8, count: turns, ahead: none }) };
        Ok(Some(results))
    }

    /// The total that a kernel would give of `count` consecutive elements, or `None` for a search.
    ///
    /// # Safety
    /// They are on this device, and there is at least one.
    pub(crate) unsafe fn fold(&self, op: Reduction, values: Elements, count: usize) -> Result<Option<Buffer>> {
        let Elements { buffer, offset, dtype } = values;
        let Some(loops) = fold::find(self.simd, op, dtype).filter(|_| !op.finds_position()) else { return Ok(None) };
        let total = self.pool().allocate(dtype.size())?;
        let (totals, values) = (total.memory() as *mut u8, (buffer.memory() as usize + offset * dtype.size()) as _);
        self.counters().launches.fetch_add(1, Relaxed);
        // SAFETY: the caller vouches for the values, and the total is new and has their type.
        unsafe {
            totals.copy_from_nonoverlapping(op.identity(dtype).to_bits(dtype).as_ptr(), dtype.size());
            (loops.rows)(&FoldArgs {
                totals,
                values,
                count: 1,
                width: count,
                positions: std::ptr::null_mut(),
                first: 0,
            });
        }
        Ok(Some(total))
    }
}
