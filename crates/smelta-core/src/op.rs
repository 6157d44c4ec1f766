//! What can be asked of an operation.

use crate::{Class, DType, Scalar};

/// How an operation's types follow from its operands' common type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeRule {
    /// It computes in that type.
    Same,
    /// Integers become the smallest float that holds them.
    Float,
    /// Integers become the default float.
    Quotient,
    /// It computes in that type, and gives a bool.
    Test,
    /// Its operands become bools.
    Logical,
}

macro_rules! define_ops {
    ($(
        $(#[$doc:meta])* $op:ident $name:ident ($($operand:ident),+) $rule:ident cost $cost:literal example $example:tt {
            $($($class:ident)|+ : $c:literal => $cpu:expr $(, else $declined:expr)?;)+
        }
    )*) => {
        /// An element-wise operation: a row of [`op_table!`](crate::op_table), or one of the few that
        /// users don't call by name, which each back end defines for itself.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            /// Converts between any two types that aren't complex. Floats go to integers by dropping
            /// the fraction and saturating, with NaN giving 0; integers wrap; anything but zero is true.
            Cast,
            /// The second operand where the first is true, else the third. It takes every type.
            Where,
            /// The real part of a complex number.
            Real,
            /// The imaginary part of a complex number.
            Imag,
            /// A complex number from its parts.
            Complex,
            /// The quotient of two complex numbers, on the CPU alone. A GPU's compiler fuses the formula for it.
            ComplexDivide,
            /// The uint32 or uint64 word of [`philox`](crate::philox) for a position, a stream and a key, all int64.
            RandomWord,
            $($(#[$doc])* $op,)*
        }

        impl Op {
            /// The rows of the table.
            pub const TABLE: &[Self] = &[$(Self::$op),*];

            /// Its name in the Array API.
            #[inline]
            pub fn name(self) -> &'static str {
                match self {
                    Self::Cast => "astype",
                    Self::Where => "where",
                    Self::Real => "real",
                    Self::Imag => "imag",
                    Self::Complex => "complex",
                    Self::ComplexDivide => "divide",
                    Self::RandomWord => "random",
                    $(Self::$op => stringify!($name),)*
                }
            }

            /// The number of operands.
            #[inline]
            pub fn arity(self) -> usize {
                match self {
                    Self::Cast | Self::Real | Self::Imag => 1,
                    Self::Complex | Self::ComplexDivide => 2,
                    Self::Where | Self::RandomWord => 3,
                    $(Self::$op => [$(stringify!($operand)),+].len(),)*
                }
            }

            /// How its types are chosen.
            #[inline]
            pub fn rule(self) -> TypeRule {
                match self {
                    $(Self::$op => TypeRule::$rule,)*
                    _ => TypeRule::Same,
                }
            }

            /// Roughly the instructions that it takes.
            #[inline]
            pub fn cost(self) -> u32 {
                match self {
                    $(Self::$op => $cost,)*
                    Self::ComplexDivide => 30,
                    Self::RandomWord => 45,
                    _ => 1,
                }
            }

            /// Its C source for operands of `class`, if the table has one.
            #[inline]
            pub fn c_source(self, class: Class) -> Option<&'static str> {
                match (self, class) {
                    $($((Self::$op, $(Class::$class)|+) => Some($c),)+)*
                    _ => None,
                }
            }
        }
    };
}

crate::op_table!(define_ops);

/// A way to fold a row into one value, in the type of its operand, which is never float16.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    /// A tree sum of numbers.
    Sum,
    /// The product of numbers.
    Prod,
    /// The least real number or bool, or NaN if there is one.
    Min,
    /// The greatest real number or bool, or NaN if there is one.
    Max,
    /// The int64 position of the first NaN, or else of the first least value.
    ArgMin,
    /// The int64 position of the first NaN, or else of the first greatest value.
    ArgMax,
}

impl Reduction {
    /// Its name in the Array API.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::Prod => "prod",
            Self::Min => "min",
            Self::Max => "max",
            Self::ArgMin => "argmin",
            Self::ArgMax => "argmax",
        }
    }

    /// Whether it gives a position, so that the order of the row matters.
    pub fn finds_position(self) -> bool {
        matches!(self, Self::ArgMin | Self::ArgMax)
    }

    /// The reduction that gives the value: this one, or the extreme whose position it finds.
    pub fn of_values(self) -> Self {
        match self {
            Self::ArgMin => Self::Min,
            Self::ArgMax => Self::Max,
            other => other,
        }
    }

    /// The operation that folds two values into one.
    pub fn combine(self) -> Op {
        match self {
            Self::Sum => Op::Add,
            Self::Prod => Op::Multiply,
            Self::Min | Self::ArgMin => Op::Minimum,
            Self::Max | Self::ArgMax => Op::Maximum,
        }
    }

    /// The value of `dtype` that [`Reduction::combine`] ignores.
    pub fn identity(self, dtype: DType) -> Scalar {
        let bits = 8 * dtype.size();
        match (self.of_values(), dtype.class()) {
            (Self::Sum, _) | (Self::Max, Class::Bool | Class::Unsigned) => Scalar::Int(0),
            (Self::Prod, _) | (Self::Min, Class::Bool) => Scalar::Int(1),
            (Self::Min, Class::Unsigned) => Scalar::Int((1 << bits) - 1),
            (Self::Min, Class::Signed) => Scalar::Int((1 << (bits - 1)) - 1),
            (Self::Min, _) => Scalar::Float(f64::INFINITY),
            (_, Class::Signed) => Scalar::Int(-1 << (bits - 1)),
            _ => Scalar::Float(f64::NEG_INFINITY),
        }
    }
}
