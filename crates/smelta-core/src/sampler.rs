//! The distributions whose numbers take a varying number of steps, so that each back end has a loop for them.

/// A distribution that [`Op::Sample`](crate::Op::Sample) draws from. Its parameters and its result are floats.
///
/// A search inverts the distribution at the fraction in the top bits of the element's word. A rejection takes that word
/// as a key of [`philox`](crate::philox), and its attempt `t` uses the block of the counter `t`. Any parameters end the loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sampler {
    /// Of a shape of 1 or more, by Marsaglia and Tsang's rejection (2000).
    Gamma,
    /// Of a mean, by a search or else by Hörmann's transformed rejection (1993).
    Poisson,
    /// Of some trials and a chance of up to ½, in the same ways.
    Binomial,
    /// Of the good and bad items, as the high and low halves of a uint64, and the size of the sample. It is Stadlober's
    /// ratio of uniforms (1990).
    Hypergeometric,
    /// About 0, of a concentration, by Best and Fisher's rejection (1979).
    VonMises,
    /// Of an exponent, up to 2⁶³, by Devroye's rejection (1986).
    Zipf,
}

impl Sampler {
    /// Hörmann's rejections hold from this mean on.
    pub const LARGE_MEAN: f64 = 10.0;
    /// With a smaller mean, a greater count is less likely than one in 2⁶⁴.
    pub const LONGEST_SEARCH: u32 = 56;
    /// With valid parameters, so many rejections in a row are less likely than one in 2¹⁰⁰.
    pub const MOST_ATTEMPTS: u32 = 256;

    /// Its name in explanations and in kernels' source.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gamma => "gamma",
            Self::Poisson => "poisson",
            Self::Binomial => "binomial",
            Self::Hypergeometric => "hypergeometric",
            Self::VonMises => "vonmises",
            Self::Zipf => "zipf",
        }
    }

    /// The number of its parameters.
    pub fn parameters(self) -> usize {
        if matches!(self, Self::Binomial | Self::Hypergeometric) { 2 } else { 1 }
    }
}
