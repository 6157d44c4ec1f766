//! The ways into [eager work](crate::schedule) that borrow their operands and make no recipe, for the calls that loops
//! are made of. Each gives up on any case but the plain one, and leaves that and its errors to the general way.

use smallvec::SmallVec;
use smelta_core::{
    Class, Computed, Constant, DType, Eager, IndexedAxis, Layout, Lookup, Op, Scalar, Shape, TypeRule, Values,
};

use super::apply::computing_type;
use super::promote::common_type;
use crate::graph::{Known, Node};
use crate::runtime::Runtime;
use crate::{Array, Device};

/// A number whose value is known on the host. Python's own take the type of what they meet.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Number<'a> {
    Int(i64),
    Float(f64),
    Strong(&'a Constant),
    /// The same, for an element that fits a word.
    Word(DType, u64),
}

/// An operand that needs no work and no wait.
#[derive(Clone, Copy)]
pub enum AtHand<'a> {
    /// With its device, if it has one.
    Number(Number<'a>, Option<&'a Device>),
    /// From [`AtHand::stored`].
    Stored(Stored<'a>),
}

/// A few elements of an array, and at least one, in a buffer that isn't shared.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    array: &'a Array,
    layout: &'a Layout,
}

/// A result that is in no node yet.
pub struct Fresh {
    computed: Computed,
    layout: Layout,
    dtype: DType,
    runtime: &'static Runtime,
}

/// An operand's part in promotion.
#[derive(Clone, Copy)]
enum Kind {
    Int,
    Float,
    Strong(DType),
}

impl Number<'_> {
    #[inline(always)]
    fn kind(&self) -> Kind {
        match self {
            Self::Int(_) => Kind::Int,
            Self::Float(_) => Kind::Float,
            Self::Strong(constant) => Kind::Strong(constant.dtype),
            Self::Word(dtype, _) => Kind::Strong(*dtype),
        }
    }

    /// Its bits as an element of `dtype`, unless that takes more than rounding. Unlike a `Constant`, they stay in registers.
    #[inline(always)]
    fn bits(&self, dtype: DType) -> Option<u128> {
        match *self {
            Self::Strong(constant) if constant.dtype == dtype => Some(u128::from_le_bytes(constant.bits)),
            Self::Word(own, word) if own == dtype => Some(word.into()),
            Self::Float(value) if dtype == DType::Float64 => Some(value.to_bits().into()),
            Self::Int(value) if dtype == DType::Int64 => Some((value as u64).into()),
            // Every integer type holds these, in the same bytes.
            Self::Int(value @ 0..128) if dtype.is_integer() => Some(value as u128),
            _ => self.converted(dtype),
        }
    }

    #[inline(never)]
    fn converted(self, dtype: DType) -> Option<u128> {
        let promoted = |bits: &[u8], own: DType| (own.promote(dtype) == dtype).then(|| Scalar::from_bytes(bits, own));
        let value = match self {
            Self::Strong(constant) => promoted(&constant.bits, constant.dtype)?,
            Self::Word(own, word) => promoted(&word.to_le_bytes(), own)?,
            Self::Float(value) => Scalar::Float(value),
            Self::Int(value) => Scalar::Int(value.into()),
        };
        value.fits(dtype).then(|| u128::from_le_bytes(value.to_bits(dtype)))
    }
}

#[inline(always)]
fn constant(bits: u128, dtype: DType) -> Constant {
    Constant { bits: bits.to_le_bytes(), dtype }
}

impl<'a> AtHand<'a> {
    /// An array, or a window on its row-major positions.
    #[inline(always)]
    pub fn stored(array: &'a Array, window: Option<&'a Layout>) -> Option<Self> {
        let stored = Stored::of(array, window)?;
        let size = stored.layout.size();
        (size > 0 && array.runtime().scheduler.eager(size * array.dtype().size()).is_some())
            .then_some(Self::Stored(stored))
    }

    #[inline(always)]
    fn kind(&self) -> Kind {
        match self {
            Self::Number(number, _) => number.kind(),
            Self::Stored(stored) => Kind::Strong(stored.array.dtype()),
        }
    }

    /// Its elements as `dtype`, if it is on that device.
    #[inline(always)]
    fn values(&self, dtype: DType, runtime: &Runtime) -> Option<Values<'a>> {
        match *self {
            Self::Number(_, Some(device)) if *device != runtime.device => None,
            Self::Number(number, _) => Some(Values::Repeated(constant(number.bits(dtype)?, dtype))),
            Self::Stored(stored) => stored.values(dtype, runtime),
        }
    }

    #[inline(always)]
    fn shape(&self) -> &'a [usize] {
        if let Self::Stored(stored) = *self { &stored.layout.shape } else { &[] }
    }

    /// Assigns it to some row-major positions of an array, and says whether it did.
    #[inline]
    pub fn write_to(&self, target: &mut Array, region: &Layout) -> bool {
        let values = self.values(target.dtype(), target.runtime()).filter(|_| broadcasts(self.shape(), &region.shape));
        // SAFETY: those were the checks.
        values.is_some_and(|values| unsafe { target.try_write(region, values) })
    }
}

impl<'a> Stored<'a> {
    /// Of any size.
    #[inline(always)]
    fn of(array: &'a Array, window: Option<&'a Layout>) -> Option<Self> {
        array.node.buffer.get().filter(|buffer| !buffer.is_shared())?;
        let is_plain = |window| array.view.is_none() && array.holds(window);
        window.is_none_or(is_plain).then(|| Self { array, layout: window.unwrap_or(array.layout()) })
    }

    #[inline(always)]
    fn values(&self, dtype: DType, runtime: &Runtime) -> Option<Values<'a>> {
        let is_alike = self.array.dtype() == dtype && std::ptr::eq(self.array.runtime(), runtime);
        Some(Values::Stored(self.array.node.buffer.get().filter(|_| is_alike)?, self.layout, dtype))
    }
}

impl Fresh {
    /// The result of some work, if that is small.
    #[inline(always)]
    fn new(
        runtime: &'static Runtime,
        dtype: DType,
        shape: &[usize],
        work: impl FnOnce(&dyn Eager) -> Option<Computed>,
    ) -> Option<Self> {
        let computed = work(runtime.scheduler.eager(shape.iter().product::<usize>() * dtype.size())?)?;
        Some(Self { computed, layout: Layout::contiguous(shape), dtype, runtime })
    }

    #[inline]
    fn values(&self) -> Values<'_> {
        match &self.computed {
            Computed::One(constant) => Values::Repeated(*constant),
            Computed::Many(buffer) => Values::Stored(buffer, &self.layout, self.dtype),
        }
    }

    /// Its value, if it has no axes and the host has that.
    #[inline]
    pub fn number(&self) -> Option<Constant> {
        if let (Computed::One(constant), []) = (&self.computed, self.shape()) { Some(*constant) } else { None }
    }

    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// Where it is.
    #[inline]
    pub fn device(&self) -> &'static Device {
        &self.runtime.device
    }

    /// The same elements.
    #[inline]
    pub fn into_array(self) -> Array {
        Array::whole(self.runtime, Node::computed(self.dtype, self.layout, self.computed))
    }

    /// Takes the place of an array that isn't shared, or of a window on it, if it is like that. It says whether it did.
    #[inline]
    pub fn replace(self, target: &mut Array, window: Option<&Layout>) -> bool {
        let shape = window.map_or(target.shape(), |window| &window.shape);
        if self.dtype != target.dtype()
            || !std::ptr::eq(self.runtime, target.runtime())
            || !self.shape().iter().eq(shape)
        {
            return false;
        }
        let Some(window) = window else {
            *target = self.into_array();
            return true;
        };
        // SAFETY: it has the target's type and device, and the window's shape.
        unsafe { target.try_write(window, self.values()) }
    }
}

#[inline(always)]
fn broadcasts(shape: &[usize], to: &[usize]) -> bool {
    shape.len() <= to.len() && shape.iter().rev().zip(to.iter().rev()).all(|(own, to)| own == to || *own == 1)
}

/// The types in which a row of the op table computes and of its result, if one operand at least is strong.
#[inline(always)]
fn types<const N: usize>(op: Op, kinds: [Kind; N], device: &Device) -> Option<(DType, DType)> {
    let dtypes = kinds.iter().filter_map(|kind| if let Kind::Strong(dtype) = *kind { Some(dtype) } else { None });
    let first = dtypes.clone().next()?;
    let is_alike = |kind: &Kind| match *kind {
        Kind::Strong(dtype) => dtype == first,
        Kind::Int => first.class() > Class::Bool,
        Kind::Float => first.class() >= Class::Float,
    };
    let weak = kinds.iter().filter_map(|kind| match kind {
        Kind::Int => Some(Scalar::Int(0)),
        Kind::Float => Some(Scalar::Float(0.0)),
        Kind::Strong(_) => None,
    });
    let common = if kinds.iter().all(is_alike) { first } else { common_type(dtypes.clone(), weak, device) };
    let dtype = computing_type(op, common, dtypes.clone().count() == N, dtypes, device);
    // These have cases of their own. So has a comparison of integers that only a float holds both of.
    let is_inexact = op.rule() == TypeRule::Test && dtype.is_float() && first.is_integer();
    let is_plain = dtype != DType::Float16 && !is_inexact && op.c_source(dtype.class()).is_some();
    is_plain.then_some((dtype, if op.rule() == TypeRule::Test { DType::Bool } else { dtype }))
}

/// A row of the op table on numbers.
#[inline(always)]
pub fn apply_to_numbers<const N: usize>(op: Op, numbers: [Number; N], device: &Device) -> Option<Constant> {
    let eager = device.opened()?.scheduler.eager(0)?;
    if let [x, y] = numbers[..]
        && let Some(result) = apply_to_doubles(op, x, y)
    {
        return Some(result);
    }
    let (dtype, result) = types(op, std::array::from_fn::<_, N, _>(|nth| numbers[nth].kind()), device)?;
    let mut operands = [constant(0, dtype); N];
    for (operand, number) in operands.iter_mut().zip(&numbers) {
        operand.bits = number.bits(dtype)?.to_le_bytes();
    }
    if op == Op::Pow {
        return power(eager, &operands, numbers[N - 1]);
    }
    eager.apply_to_constants(op, &operands, result)
}

/// The commonest case by far. These round correctly everywhere, and finding a device's loop would take longer than all the rest.
#[inline(always)]
fn apply_to_doubles(op: Op, x: Number, y: Number) -> Option<Constant> {
    let value = |number| match number {
        Number::Float(value) => Some((value, false)),
        Number::Int(value) => Some((value as f64, false)),
        Number::Strong(&Constant { bits, dtype: DType::Float64 }) => {
            Some((f64::from_bits(u128::from_le_bytes(bits) as u64), true))
        }
        _ => None,
    };
    let ((x, is_typed), (y, is_other_typed)) = (value(x)?, value(y)?);
    let (real, truth) =
        (|z: f64| constant(z.to_bits().into(), DType::Float64), |z: bool| constant(z.into(), DType::Bool));
    Some(match op {
        _ if !(is_typed || is_other_typed) => return None,
        Op::Add => real(x + y),
        Op::Subtract => real(x - y),
        Op::Multiply => real(x * y),
        Op::Divide => real(x / y),
        Op::Less => truth(x < y),
        Op::Greater => truth(x > y),
        _ => return None,
    })
}

/// A base and an exponent of one type. It takes the same short cuts for one of Python's exponents as a kernel does.
#[inline(never)]
fn power(eager: &dyn Eager, operands: &[Constant], exponent: Number) -> Option<Constant> {
    let (base, dtype) = (operands[0], operands[0].dtype);
    let apply = |op, operands: &[Constant]| eager.apply_to_constants(op, operands, dtype);
    let value = |nth: usize| Scalar::from_bytes(&operands[nth].bits, dtype).parts().0;
    match value(1) {
        _ if dtype == DType::Bool || dtype.is_complex() || dtype.is_integer() && value(1) < 0.0 => None,
        _ if matches!(exponent.kind(), Kind::Strong(_)) => apply(Op::Pow, operands),
        2.0 => apply(Op::Square, &[base]),
        3.0 => apply(Op::Multiply, &[apply(Op::Square, &[base])?, base]),
        0.5 if value(0) > 0.0 => apply(Op::Sqrt, &[base]),
        0.5 | 1.0 | -1.0 => None,
        _ => apply(Op::Pow, operands),
    }
}

#[inline(never)]
fn square_at_hand(x: AtHand) -> Option<Fresh> {
    apply_at_hand(Op::Square, [x])
}

/// The same on operands of which one at least is stored, and has the shape of the result.
#[inline(always)]
pub fn apply_at_hand<const N: usize>(op: Op, operands: [AtHand; N]) -> Option<Fresh> {
    let runtime = operands
        .iter()
        .find_map(|each| if let AtHand::Stored(stored) = each { Some(stored.array.runtime()) } else { None })?;
    if op == Op::Pow {
        let is_square = matches!(operands[N - 1], AtHand::Number(Number::Int(2), _))
            && matches!(operands[0].kind(), Kind::Strong(dtype) if dtype != DType::Bool);
        return is_square.then(|| square_at_hand(operands[0]))?;
    }
    let (dtype, result) = types(op, std::array::from_fn::<_, N, _>(|nth| operands[nth].kind()), &runtime.device)?;
    let mut shapes = operands.iter().map(AtHand::shape);
    let shape = shapes.find(|shape| operands.iter().all(|other| broadcasts(other.shape(), shape)))?;
    // A GPU's integers need their ranges worked out, which takes a recipe.
    let is_fused = || runtime.scheduler.eager(0).is_some_and(|eager| eager.is_worth_fusing(shape.iter().product()));
    if runtime.gpu().is_some() && (result.is_integer() || is_fused()) {
        return None;
    }
    let mut values = [operands[0].values(dtype, runtime)?; N];
    for (values, operand) in values.iter_mut().zip(&operands).skip(1) {
        *values = operand.values(dtype, runtime)?;
    }
    // SAFETY: they are on that device, have the type that it takes, and broadcast to the shape.
    Fresh::new(runtime, result, shape, |eager| unsafe { eager.apply(op, &values, shape, result) })
}

/// As [`Array::matmul`].
#[inline]
pub fn multiply_at_hand(factors: [AtHand; 2]) -> Option<Fresh> {
    let [AtHand::Stored(left), AtHand::Stored(right)] = factors else { return None };
    let (runtime, dtype) = (left.array.runtime(), left.array.dtype());
    let ((depth, rows), (right_depth, columns)) = (left.layout.shape.split_last()?, right.layout.shape.split_first()?);
    if depth != right_depth || rows.len().max(columns.len()) > 1 {
        return None;
    }
    let (left, right) = (left.values(dtype, runtime)?, right.values(dtype, runtime)?);
    let shape: SmallVec<[usize; 2]> = rows.iter().chain(columns).copied().collect();
    // SAFETY: they are matrices or vectors of one type that fit, and aren't empty.
    Fresh::new(runtime, dtype, &shape, |eager| unsafe { eager.multiply(left, right) })
}

/// The elements of a vector, or of a window that is one, at integers that are known to be in range.
pub fn gather_at_hand(table: &Array, window: Option<&Layout>, indices: AtHand) -> Option<Fresh> {
    let (table, AtHand::Stored(indices)) = (Stored::of(table, window)?, indices) else { return None };
    let (runtime, dtype, shape) = (table.array.runtime(), table.array.dtype(), &indices.layout.shape);
    let (&[length], &Known::Range(least, most)) = (&table.layout.shape[..], indices.array.node.known.get()?) else {
        return None;
    };
    if shape.is_empty()
        || least < -(length as i64)
        || most >= length as i64
        || dtype.is_integer() && runtime.gpu().is_some()
    {
        return None;
    }
    let given = indices.values(indices.array.dtype(), runtime)?;
    // SAFETY: they are integers on that device.
    let widen = |eager: &dyn Eager| unsafe { eager.apply(Op::Cast, &[given], shape, DType::Int64) };
    let widened =
        if given.dtype() == DType::Int64 { None } else { Some(Fresh::new(runtime, DType::Int64, shape, widen)?) };
    let starts = Layout {
        shape: Shape::from_slice(shape),
        strides: smallvec::smallvec![0; shape.len()],
        offset: table.layout.offset,
    };
    let starts = Stored { layout: &starts, ..table }.values(dtype, runtime)?;
    let (axis, indices) =
        (IndexedAxis { length, stride: table.layout.strides[0] }, widened.as_ref().map_or(given, Fresh::values));
    // SAFETY: the table is within its node, and isn't empty since an index is in range.
    Fresh::new(runtime, dtype, shape, |eager| unsafe { eager.look_up(Lookup::Gather, starts, axis, &[indices]) })
}
