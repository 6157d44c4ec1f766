//! What can be asked of an operation.

use crate::{Class, DType, Sampler, Scalar};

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
            /// A float from a distribution, for a random uint64 word and the parameters.
            Sample(Sampler),
            /// A float times 2 to a power, which is a whole float of the same type.
            Scale,
            /// The power of 2 that leaves a float's magnitude from ½ up to 1, as a float. It is 0 if there is none.
            Exponent,
            /// The number of bits that are set in an integer's magnitude, as a uint8.
            BitCount,
            /// An unsigned integer of a float32's or float64's size that rises with it. Any NaN gives the greatest.
            ToKey,
            /// The float that has such a key.
            FromKey,
            /// For floats `a` and `x`, the lesser tail of the gamma distribution over `xᵃ e⁻ˣ / Γ(a + 1)`. It is negated if that is
            /// the upper one. From an `a` of [`LARGE_SHAPE`](crate::tails::LARGE_SHAPE) on, only its sign is right.
            GammaTail,
            /// For floats `a`, `b` and `x`, the same of the beta distribution, over `xᵃ (1 − x)ᵇ / B(a, b)`.
            BetaTail,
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
                    Self::Sample(sampler) => sampler.name(),
                    Self::Scale => "ldexp",
                    Self::Exponent => "frexp",
                    Self::BitCount => "bitwise_count",
                    Self::ToKey => "to_key",
                    Self::FromKey => "from_key",
                    Self::GammaTail => "gammainc",
                    Self::BetaTail => "betainc",
                    $(Self::$op => stringify!($name),)*
                }
            }

            /// A small number that is its own.
            #[inline]
            pub fn number(self) -> u8 {
                enum Row { $($op),* }
                match self {
                    $(Self::$op => Row::$op as u8,)*
                    Self::Cast => 128,
                    Self::Where => 129,
                    Self::Real => 130,
                    Self::Imag => 131,
                    Self::Complex => 132,
                    Self::ComplexDivide => 133,
                    Self::RandomWord => 134,
                    Self::Scale => 135,
                    Self::Exponent => 136,
                    Self::BitCount => 137,
                    Self::ToKey => 138,
                    Self::FromKey => 139,
                    Self::GammaTail => 140,
                    Self::BetaTail => 141,
                    Self::Sample(sampler) => 142 + sampler as u8,
                }
            }

            /// The number of operands.
            #[inline]
            pub fn arity(self) -> usize {
                match self {
                    Self::Cast | Self::Real | Self::Imag | Self::Exponent | Self::BitCount => 1,
                    Self::ToKey | Self::FromKey => 1,
                    Self::Complex | Self::ComplexDivide | Self::Scale | Self::GammaTail => 2,
                    Self::Sample(sampler) => 1 + sampler.parameters(),
                    Self::Where | Self::RandomWord | Self::BetaTail => 3,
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
                    Self::Sample(_) => 120,
                    Self::GammaTail | Self::BetaTail => 400,
                    Self::Scale | Self::Exponent | Self::BitCount => 6,
                    _ => 1,
                }
            }

            /// Its C source for operands of `class`, if it is one small function.
            #[inline]
            pub fn c_source(self, class: Class) -> Option<&'static str> {
                match (self, class) {
                    $($((Self::$op, $(Class::$class)|+) => Some($c),)+)*
                    (Self::Scale, Class::Float) => Some("ldexp(x, y > 4096 ? 4096 : y < -4096 ? -4096 : (int)y)"),
                    (Self::Exponent, Class::Float) => Some("int power; frexp(x, &power); return isfinite(x) ? power : 0;"),
                    (Self::GammaTail, Class::Float) => Some(crate::tails::GAMMA_SOURCE),
                    (Self::BetaTail, Class::Float) => Some(crate::tails::BETA_SOURCE),
                    (Self::BitCount, Class::Signed | Class::Unsigned) => Some(
                        "$U rest = x < 0 ? 0 - ($U)x : ($U)x; return COUNT_BITS((u32)rest) + COUNT_BITS((u32)((u64)rest >> 32));",
                    ),
                    (Self::ToKey, Class::Float) => Some(
                        "union { $T value; $U bits; } both = {x}; const $U sign = ($U)1 << ($BITS - 1);
                         return x != x ? ~($U)0 : both.bits ^ (sign | (0 - (both.bits >> ($BITS - 1))));",
                    ),
                    (Self::FromKey, Class::Unsigned) => Some(
                        "const $T sign = ($T)1 << ($BITS - 1);
                         union { $T bits; f$BITS value; } both = {x ^ (sign | ((x >> ($BITS - 1)) - 1))}; return both.value;",
                    ),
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
