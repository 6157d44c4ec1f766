//! Seeded random kernels. Their sums and products are of values that any order folds exactly.

use smelta_core::{Bound, Class, DType, Guard, Id, IndexedAxis, Instr, Layout, Level, Lookup, Op, Reduction, Scalar};
use smelta_cpu::Simd;

use crate::builder::{Builder, elements, same};
use crate::reference::{evaluate, is_inexact};
use crate::{open, run};

/// A linear congruential generator.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn dtype(&mut self) -> DType {
        if self.one_in(2) { self.pick(&[DType::Float32, DType::Float64]) } else { self.pick(&DType::ALL) }
    }

    fn element(&mut self, dtype: DType) -> Scalar {
        let mut number = || (self.below(2001) as f64 - 1000.0) / 7.0;
        let (re, im) = (number(), number());
        match dtype.class() {
            Class::Bool => Scalar::Bool(re > 0.0),
            Class::Complex => Scalar::Complex(re, im),
            Class::Float if self.one_in(5000) => Scalar::Float(f64::NAN),
            _ => Scalar::Float(re),
        }
    }

    fn extents(&mut self, most: usize) -> Vec<usize> {
        let mut extents = Vec::new();
        for _ in 0..self.pick(&[0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 5]) {
            let room = most / extents.iter().product::<usize>();
            let wanted = self.pick(&[1, 2, 3, 5, 8, 17, 32, 64, 100, 130, 333, 1024, 1500, 4100, 17_000, most]);
            extents.insert(self.below(extents.len() + 1), wanted.min(room));
        }
        extents
    }

    /// Bounds on some of the axes that are long enough.
    fn guard(&mut self, extents: &[usize]) -> Guard {
        let bound = |(axis, &extent): (usize, &usize)| {
            let length = (extent > 1 && !self.one_in(3)).then(|| self.pick(&[1, extent / 2, extent - 1]))?;
            let start = self.below(extent - length + 1);
            Some(Bound { axis, start, end: start + length })
        };
        extents.iter().enumerate().filter_map(bound).collect()
    }

    /// A transposed, flipped, stepped or padded layout that stays put along the axes that aren't `moving`.
    fn layout(&mut self, extents: &[usize], mut moving: Vec<usize>) -> Layout {
        let plain = self.one_in(2);
        if !plain && self.one_in(2) {
            (1..moving.len()).for_each(|nth| moving.swap(nth, self.below(nth + 1)));
        }
        let mut layout = Layout { shape: extents.into(), strides: vec![0; extents.len()].into(), offset: 0 };
        let mut step = if plain { 1 } else { self.pick(&[1, 1, 1, 2, 3]) };
        for &axis in moving.iter().rev() {
            let flipped = !plain && self.one_in(4);
            layout.strides[axis] = if flipped { -step } else { step };
            layout.offset += if flipped { step * (extents[axis] as isize - 1) } else { 0 };
            step *= (extents[axis] + usize::from(!plain && self.one_in(3))) as isize;
        }
        layout.offset += self.pick(&[0, 0, 5]);
        layout
    }
}

struct Generator {
    random: Random,
    builder: Builder,
    /// The guarded loads and their tests, which only their own choice may use.
    private: Vec<Id>,
}

impl Generator {
    fn input(&mut self, dtype: DType, length: isize) -> usize {
        self.builder.buffer(dtype, (0..length).map(|_| self.random.element(dtype)))
    }

    fn leaf(&mut self) {
        let (dtype, extents) = (self.random.dtype(), self.builder.kernel.extents.clone());
        let moving = (0..extents.len()).filter(|_| !self.random.one_in(5)).collect();
        let layout = self.random.layout(&extents, moving);
        match self.random.below(8) {
            0 => drop(self.builder.scalar(dtype, self.random.element(dtype))),
            1 => {
                let access = self.builder.access(None, &layout, 3);
                self.builder.kernel.program.push(DType::Int64, Instr::Index { access, nth: 2 });
            }
            _ => {
                let unrolled = self.random.pick(&[1, 1, 1, 3]);
                let buffer = self.input(dtype, layout.span().1 + 1 + 2 * (unrolled as isize - 1));
                let access = self.builder.access(Some(buffer), &layout, 2);
                for nth in 0..unrolled {
                    self.builder.kernel.program.push(dtype, Instr::Load { access, nth });
                }
            }
        }
    }

    /// Takes a load within a guard, and an earlier value elsewhere.
    fn choice(&mut self) {
        let (other, extents) = (self.any(), self.builder.kernel.extents.clone());
        let (dtype, guard) = (self.builder.dtype(other), self.random.guard(&extents));
        let moving = (0..extents.len()).filter(|_| !self.random.one_in(5)).collect();
        let layout = self.random.layout(&extents, moving);
        let buffer = self.input(dtype, layout.span().1 + 1);
        let (load, nowhere) = (self.builder.access(Some(buffer), &layout, 0), self.random.layout(&extents, Vec::new()));
        let test = self.builder.access(None, &nowhere, 0);
        [load, test]
            .iter()
            .for_each(|&access| self.builder.kernel.accesses[usize::from(access)].guard.clone_from(&guard));
        let inside = self.builder.kernel.program.push(dtype, Instr::Load { access: load, nth: 0 });
        let within = self.builder.kernel.program.push(DType::Bool, Instr::Within { access: test });
        self.private.extend([inside, within]);
        self.builder.apply(dtype, Op::Where, &[within, inside, other]);
    }

    /// Gathers from a table, or folds segments of it, at places made from earlier values.
    fn lookup(&mut self) {
        let folds = self.random.one_in(3);
        let (kind, dtype) =
            if folds { (Lookup::Fold(Reduction::Sum), DType::Int32) } else { (Lookup::Gather, self.random.dtype()) };
        let table = IndexedAxis { length: if folds { 20 } else { 128 }, stride: self.random.pick(&[1, 1, 7]) };
        let operands = [self.any(), self.any()].map(|id| {
            let small = self.convert(id, DType::Int8);
            self.convert(small, DType::Int64)
        });
        let extents = self.builder.kernel.extents.clone();
        let moving = (0..extents.len()).filter(|_| self.random.one_in(2)).collect();
        let starts = self.random.layout(&extents, moving);
        let buffer = self.input(dtype, starts.span().1 + table.length as isize * table.stride);
        let access = self.builder.access(Some(buffer), &starts, 0);
        self.builder.kernel.accesses[usize::from(access)].table = Some(table);
        let operands = [operands[0], if folds { operands[1] } else { 0 }, 0];
        self.builder.kernel.program.push(dtype, Instr::Lookup { kind, access, nth: 0, operands });
    }

    /// An earlier value, often the latest.
    fn any(&mut self) -> Id {
        let count = self.builder.kernel.program.values.len();
        let id = (if self.random.one_in(3) { count - 1 } else { self.random.below(count) }) as Id;
        if self.private.contains(&id) { self.any() } else { id }
    }

    fn convert(&mut self, id: Id, dtype: DType) -> Id {
        match self.builder.dtype(id) {
            own if own == dtype => id,
            own if own.is_complex() => {
                let part = self.builder.apply(own.real(), self.random.pick(&[Op::Real, Op::Imag]), &[id]);
                self.convert(part, dtype)
            }
            _ if dtype.is_complex() => {
                let parts = [id, self.any()].map(|part| self.convert(part, dtype.real()));
                self.builder.apply(dtype, Op::Complex, &parts)
            }
            _ => self.builder.apply(dtype, Op::Cast, &[id]),
        }
    }

    fn operation(&mut self) {
        match self.random.below(12) {
            0 => return self.choice(),
            1 => return self.lookup(),
            _ => {}
        }
        let first = self.any();
        let dtype = if self.random.one_in(4) { self.random.dtype() } else { self.builder.dtype(first) };
        let op = self.random.pick(match dtype.class() {
            _ if dtype == DType::Float16 => &[Op::Where],
            Class::Bool => &[Op::Where, Op::Maximum, Op::Less],
            Class::Complex => &[Op::Where, Op::Add, Op::Multiply],
            Class::Float if first.is_multiple_of(2) => &[Op::Add, Op::Subtract, Op::Multiply, Op::Square],
            Class::Float => &[Op::Where, Op::Add, Op::Divide, Op::Sqrt, Op::Minimum, Op::Less],
            _ => &[Op::Where, Op::Add, Op::Subtract, Op::Multiply, Op::Maximum, Op::Less],
        });
        let mut operands = [first, self.any()].map(|id| self.convert(id, dtype)).to_vec();
        if op == Op::Where {
            let test = self.any();
            operands.insert(0, self.convert(test, DType::Bool));
        }
        self.builder.apply(if op == Op::Less { DType::Bool } else { dtype }, op, &operands[..op.arity()]);
    }

    fn reduction(&mut self) {
        use Reduction::*;
        let (mut operand, dtype) = (self.any(), self.random.dtype());
        let dtype = if dtype == DType::Float16 { DType::Float32 } else { dtype };
        let op = self.random.pick(match dtype.class() {
            Class::Bool => &[Min, Max, ArgMin, ArgMax],
            Class::Complex => &[Sum],
            Class::Float => &[Sum, Sum, Min, Max, ArgMin, ArgMax],
            _ => &[Sum, Prod, Min, Max, ArgMin, ArgMax],
        });
        if op == Sum && is_inexact(dtype) {
            let (small, most) =
                (self.convert(operand, DType::UInt8), self.builder.scalar(DType::UInt8, Scalar::Int(50)));
            let bounded = self.builder.apply(DType::UInt8, Op::Minimum, &[small, most]);
            operand = self.convert(bounded, dtype.real());
            if dtype.is_complex() {
                operand = self.builder.apply(dtype, Op::Complex, &[operand, operand]);
            }
        } else {
            operand = self.convert(operand, dtype);
        }
        if op != Sum && is_inexact(dtype) {
            // Adding zero removes −0, which either side of a tie may keep.
            let zero = self.builder.scalar(dtype, Scalar::Int(0));
            operand = self.builder.apply(dtype, Op::Add, &[operand, zero]);
        }
        self.builder.reduce(op, operand);
    }

    fn store(&mut self, value: Id) {
        let kernel = &self.builder.kernel;
        let (extents, row_start) = (kernel.extents.clone(), kernel.row_start);
        let along_row = levels(kernel)[usize::from(value)] == Level::Row || self.random.one_in(6);
        let layout = self.random.layout(&extents, (0..if along_row { extents.len() } else { row_start }).collect());
        self.builder.store(&layout, value);
    }

    fn generate(seed: u64, most: usize) -> Builder {
        let mut random = Random(seed);
        let (extents, reduces) = (random.extents(most), !random.one_in(3));
        let row_start = if reduces { random.below(extents.len() + 1) } else { extents.len() };
        let mut this = Self { random, builder: Builder::new(&extents, row_start), private: Vec::new() };
        let in_place = (!reduces && this.random.one_in(2)).then(|| {
            let (layout, dtype) = (this.random.layout(&extents, (0..extents.len()).collect()), this.random.dtype());
            let buffer = this.input(dtype, layout.span().1 + 40);
            this.builder.load(buffer, &layout);
            (buffer, layout, dtype)
        });
        (0..1 + this.random.below(3)).for_each(|_| this.leaf());
        for _ in 0..if reduces { 1 + this.random.below(3) } else { 0 } {
            (0..this.random.below(4)).for_each(|_| this.operation());
            this.reduction();
        }
        let reduced = this.builder.kernel.program.reductions().last();
        (0..this.random.below(if reduces { 4 } else { 12 })).for_each(|_| this.operation());
        let last = this.builder.kernel.program.ids().end - 1;
        match in_place {
            Some((buffer, layout, dtype)) => {
                let value = this.convert(last, dtype);
                this.builder.store_into(buffer, &layout, value);
            }
            None => this.store(last),
        }
        let others: Vec<Id> = (0..this.random.below(3)).map(|_| this.any()).collect();
        others.into_iter().chain(reduced.map(|(id, ..)| id)).for_each(|value| this.store(value));
        if !reduces && this.random.one_in(4) {
            let last = this.builder.kernel.program.stores.last().unwrap().access;
            this.builder.kernel.accesses[usize::from(last)].guard = this.random.guard(&extents);
        }
        this.builder.kernel.drop_unused();
        this.builder
    }
}

fn check(seeds: std::ops::Range<u64>, most: usize) {
    let cpus: Vec<_> = Simd::available().flat_map(|simd| [open(simd, 1), open(simd, 3)]).collect();
    for seed in seeds {
        let Builder { kernel, memory, dtypes } = Generator::generate(seed, most);
        let expected = evaluate(&kernel, &memory);
        for cpu in &cpus {
            for (buffer, (actual, &dtype)) in run(cpu, &kernel, &memory).iter().zip(&dtypes).enumerate() {
                let pairs = || elements(actual, dtype).zip(elements(&expected[buffer], dtype)).enumerate();
                let wrong = (*actual != expected[buffer]).then(|| pairs().find(|(_, (a, b))| !same(*a, *b))).flatten();
                assert!(wrong.is_none(), "seed {seed}, buffer {buffer}: {wrong:?} in {kernel:?}");
            }
        }
    }
}

#[test]
fn small_kernels_match_the_reference() {
    check(0..1500, 3000);
}

#[test]
fn kernels_of_many_tiles_match_the_reference() {
    check(10_000..10_200, 40_000);
}

#[test]
fn kernels_that_are_split_and_shared_match_the_reference() {
    check(20_000..20_050, 300_000);
}

/// How often each value changes.
fn levels(kernel: &smelta_core::Kernel) -> Vec<Level> {
    let mut levels: Vec<Level> = Vec::with_capacity(kernel.program.values.len());
    for value in &kernel.program.values {
        levels.push(match value.instr {
            Instr::Reduce { .. } => Level::Outer,
            instr => {
                let operands = instr.operands().iter().map(|&id| levels[usize::from(id)]);
                operands.chain(instr.access().map(|access| kernel.access_level(access))).max().unwrap_or(Level::Uniform)
            }
        });
    }
    levels
}
