//! The operands of a distribution's formulas, which are thus written once for the host and for kernels.
//!
//! A distribution takes tens of operations. On a few numbers, even small arrays would cost many times their arithmetic.

use std::borrow::Cow;
use std::ops;

use smelta_core::{Op, Result, Scalar};
use smelta_cpu::Simd;

use super::Stream;
use crate::operand::Input;
use crate::ops::apply::apply;
use crate::ops::or_panic;
use crate::{Array, where_};

/// A number for each element of a draw. `Few` and `Many` never meet. On the host, a bool is 0 or 1.
#[derive(Clone)]
pub(super) enum Numbers {
    /// The same float64 for all.
    One(f64),
    /// Float64s on the host, in row-major order.
    Few(Vec<f64>),
    Many(Array),
}

use Numbers::{Few, Many, One};

/// [`Numbers`], a reference to them, or a float.
pub(super) trait Term {
    fn numbers(&self) -> Cow<'_, Numbers>;
}

impl Term for Numbers {
    fn numbers(&self) -> Cow<'_, Self> {
        Cow::Borrowed(self)
    }
}

impl Term for &Numbers {
    fn numbers(&self) -> Cow<'_, Numbers> {
        Cow::Borrowed(self)
    }
}

impl Term for f64 {
    fn numbers(&self) -> Cow<'_, Numbers> {
        Cow::Owned(One(*self))
    }
}

/// `each` does on the host what the row of the op table does in a kernel.
#[inline(always)]
fn combine(op: Op, left: &Numbers, right: &Numbers, each: impl Fn(f64, f64) -> f64) -> Numbers {
    on_host(left, right, each).unwrap_or_else(|| Many(or_panic(apply(op, &[left.input(), right.input()]))))
}

#[inline(always)]
fn on_host(left: &Numbers, right: &Numbers, each: impl Fn(f64, f64) -> f64) -> Option<Numbers> {
    Some(match (left, right) {
        (&One(x), &One(y)) => One(each(x, y)),
        (&One(x), Few(ys)) => Few(ys.iter().map(move |&y| each(x, y)).collect()),
        (Few(xs), &One(y)) => Few(xs.iter().map(move |&x| each(x, y)).collect()),
        (Few(xs), Few(ys)) => Few(xs.iter().zip(ys).map(move |(&x, &y)| each(x, y)).collect()),
        _ => return None,
    })
}

macro_rules! binary {
    ($($name:ident $op:ident $each:expr;)*) => {$(
        fn $name(left: &Numbers, right: &Numbers) -> Numbers {
            combine(Op::$op, left, right, $each)
        }
    )*};
}

binary! {
    add Add |x, y| x + y;
    sub Subtract |x, y| x - y;
    mul Multiply |x, y| x * y;
    div Divide |x, y| x / y;
    bitand LogicalAnd |x, y| x * y;
    less Less |x, y| if x < y { 1.0 } else { 0.0 };
    less_equal LessEqual |x, y| if x <= y { 1.0 } else { 0.0 };
    equal Equal |x, y| if x == y { 1.0 } else { 0.0 };
}

macro_rules! operators {
    ($($trait:ident $name:ident),*) => {$(
        operators!(@impl $trait $name [T: Term] Numbers, T);
        operators!(@impl $trait $name [T: Term] &Numbers, T);
        operators!(@impl $trait $name [] f64, Numbers);
        operators!(@impl $trait $name [] f64, &Numbers);
    )*};
    (@impl $trait:ident $name:ident [$($generics:tt)*] $left:ty, $right:ty) => {
        impl<$($generics)*> ops::$trait<$right> for $left {
            type Output = Numbers;

            fn $name(self, other: $right) -> Numbers {
                $name(&self.numbers(), &other.numbers())
            }
        }
    };
}

operators!(Add add, Sub sub, Mul mul, Div div, BitAnd bitand);

macro_rules! unary {
    ($($name:ident $op:ident),*) => {$(
        pub fn $name(&self) -> Self {
            self.unary(Op::$op)
        }
    )*};
}

impl Numbers {
    unary!(negative Negative, floor Floor, sqrt Sqrt, exp Exp, expm1 Expm1, log Log, log1p Log1p, cos Cos, tan Tan);

    /// One for each item.
    #[inline]
    pub fn of<T>(items: &[T], each: impl Fn(&T) -> f64) -> Self {
        if let [only] = items { One(each(only)) } else { Few(items.iter().map(each).collect()) }
    }

    /// Those that `fill` writes.
    pub fn filled(count: usize, fill: impl FnOnce(&mut [f64])) -> Self {
        let mut numbers = if count == 1 { One(0.0) } else { Few(vec![0.0; count]) };
        fill(numbers.on_host_mut());
        numbers
    }

    pub fn less(&self, other: impl Term) -> Self {
        less(self, &other.numbers())
    }

    pub fn less_equal(&self, other: impl Term) -> Self {
        less_equal(self, &other.numbers())
    }

    pub fn greater(&self, other: impl Term) -> Self {
        less(&other.numbers(), self)
    }

    pub fn greater_equal(&self, other: impl Term) -> Self {
        less_equal(&other.numbers(), self)
    }

    pub fn equal(&self, other: impl Term) -> Self {
        equal(self, &other.numbers())
    }

    /// `if_true` where these bools are true, and `if_false` elsewhere.
    pub fn choose(&self, if_true: impl Term, if_false: impl Term) -> Self {
        let (if_true, if_false) = (if_true.numbers(), if_false.numbers());
        match self {
            One(flag) => if *flag == 0.0 { if_false } else { if_true }.into_owned(),
            Few(flags) => {
                let each = |(nth, &flag)| if flag == 0.0 { if_false.at(nth) } else { if_true.at(nth) };
                Few(flags.iter().enumerate().map(each).collect())
            }
            Many(flags) => Many(where_(flags, if_true.input(), if_false.input())),
        }
    }

    /// Whether any of these bools is true. It may wait for the device.
    pub fn any(&self) -> Result<bool> {
        match self {
            Many(flags) => flags.any(..)?.item(),
            _ => Ok(self.on_host().contains(&1.0)),
        }
    }

    /// Whether all are.
    pub fn all(&self) -> Result<bool> {
        match self {
            Many(flags) => flags.all(..)?.item(),
            _ => Ok(!self.on_host().contains(&0.0)),
        }
    }

    /// Whether these bools are all false, as far as is known without waiting.
    pub fn is_known_false(&self) -> bool {
        !matches!(self, Many(_)) && !self.on_host().contains(&1.0)
    }

    /// A function of two that are on the host.
    pub fn zip_on_host(&self, other: &Self, each: impl Fn(f64, f64) -> f64) -> Self {
        on_host(self, other, each).expect("both are on the host")
    }

    pub fn into_array(self, stream: Stream, shape: &[usize]) -> Result<Array> {
        match self {
            Many(values) if values.shape() == shape => Ok(values),
            Few(values) => stream.stored(&values, shape),
            One(value) if shape.is_empty() => stream.stored(&[value], shape),
            _ => {
                let dtype = self.input().array().map_or(stream.runtime.device.default_float(), Array::dtype);
                Array::full(shape, self.input(), dtype, &stream.runtime.device)
            }
        }
    }

    fn unary(&self, op: Op) -> Self {
        let mut result = match (self, op) {
            (Many(values), _) => return Many(or_panic(apply(op, &[Input::Array(values)]))),
            (&One(value), Op::Negative) => return One(-value),
            (&One(value), Op::Sqrt) => return One(value.sqrt()),
            (&One(value), Op::Floor) => return One(value.floor()),
            _ => self.clone(),
        };
        Simd::best().apply_in_place(op, result.on_host_mut());
        result
    }

    pub fn on_host(&self) -> &[f64] {
        match self {
            One(value) => std::slice::from_ref(value),
            Few(values) => values,
            Many(_) => unreachable!("a draw is on the host or on its device"),
        }
    }

    fn on_host_mut(&mut self) -> &mut [f64] {
        match self {
            One(value) => std::slice::from_mut(value),
            Few(values) => values,
            Many(_) => unreachable!("a draw is on the host or on its device"),
        }
    }

    fn at(&self, position: usize) -> f64 {
        if let One(value) = self { *value } else { self.on_host()[position] }
    }

    pub fn input(&self) -> Input<'_> {
        match self {
            One(value) => Input::Scalar(Scalar::Float(*value)),
            Many(values) => Input::Array(values),
            Few(_) => unreachable!("a draw is on the host or on its device"),
        }
    }
}
