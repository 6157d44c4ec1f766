//! The work on images that doesn't fuse: connected components, distances and interpolation.

use crate::{Buffer, DType, Elements, Result};

/// A mask whose connected components are to be numbered.
#[derive(Clone, Copy)]
pub struct Components<'a> {
    /// Bools in row-major order, from a multiple of 16 on.
    pub mask: Elements<'a>,
    /// It has an axis, and no length is 0.
    pub shape: &'a [usize],
    /// Whether an element is joined to those beside it in its row.
    pub joins_along_rows: bool,
    /// The elements of earlier rows that it is joined to.
    pub neighbours: &'a [Neighbour],
    /// Int32 or int64, which holds the number of elements.
    pub dtype: DType,
}

/// A step of −1, 0 or 1 along each axis. In the sets of axes, bit 0 stands for the last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Neighbour {
    /// How many elements earlier it lies.
    pub distance: usize,
    /// The axes along which the step is −1.
    pub before: u32,
    /// Those along which it is 1.
    pub after: u32,
}

/// One axis of a distance transform: the middle one of the shape `[outer, length, inner]`.
///
/// Each element gets the least sum of a value in its line and the square of the distance to that. The first wins a tie.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct DistancePass<'a> {
    /// Of the type `dtype`, or else bools, of which false stands for 0 and true for infinity.
    pub values: Elements<'a>,
    pub outer: usize,
    /// It is below 2³¹.
    pub length: usize,
    pub inner: usize,
    /// The distance between neighbours.
    pub spacing: f64,
    /// The default float, or uint32 if the spacing is 1 and every square is below [`DistancePass::FAR`].
    pub dtype: DType,
    /// Whether the results are the square roots of the sums, in the default float. The values aren't bools then.
    pub takes_roots: bool,
    pub wants_places: bool,
}

impl DistancePass<'_> {
    /// What stands for infinity in uint32. Adding a square to it doesn't overflow.
    pub const FAR: u32 = 1 << 31;
}

/// What interpolation finds outside an array. The examples show what lies to the left of `a b c d`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Extrapolation {
    /// The fill value, anywhere past the outermost elements.
    #[default]
    Constant,
    /// Elements that have the fill value, so that the edge blends into it: `k k k`.
    GridConstant,
    /// The outermost element: `a a a`.
    Nearest,
    /// The mirror image that includes the outermost element: `c b a`.
    Reflect,
    /// The mirror image about the outermost element: `d c b`.
    Mirror,
    /// The other end, with the first and the last element at one place: `a b c`.
    Wrap,
    /// The elements of the other end: `b c d`.
    GridWrap,
}

/// A B-spline, to be evaluated at some points. Its coefficients have the shape `[outer, lengths.., inner]`, and the
/// results `[outer, shape.., inner]`. No length is 0.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Spline<'a> {
    /// Of the type `dtype`. A GPU also takes bools, integers and the other float.
    pub coefficients: Elements<'a>,
    pub outer: usize,
    pub lengths: &'a [usize],
    pub inner: usize,
    /// The shape of the grid of points, which has an axis.
    pub shape: &'a [usize],
    pub points: Points<'a>,
    /// What is added to every coordinate, last.
    pub margin: usize,
    /// Up to [`Spline::MAX_ORDER`].
    pub order: usize,
    pub mode: Extrapolation,
    pub fill: f64,
    /// Float32 or float64.
    pub dtype: DType,
}

impl Spline<'_> {
    /// The highest degree of its polynomials.
    pub const MAX_ORDER: usize = 5;
    /// The most axes on either side of [`Points::Affine`], whose numbers are a kernel's arguments.
    pub const MAX_AFFINE_RANK: usize = 8;
}

/// Where a [`Spline`] is evaluated.
#[derive(Clone, Copy)]
pub enum Points<'a> {
    /// At float32 or float64 coordinates, with a grid of them for each of the spline's axes.
    Given(Elements<'a>),
    /// At `offsets + matrix × (index + shifts)`. The terms are added to the offset in order, as SciPy adds them, since
    /// a last bit can decide which element is nearest.
    #[allow(missing_docs)]
    Affine { matrix: &'a [f64], offsets: &'a [f64], shifts: &'a [f64] },
}

/// The work on images that doesn't fuse. Each call allocates its results, which are row-major.
///
/// # Safety
/// For every call: the buffers belong to this device, and hold the elements that the request describes.
#[allow(clippy::missing_safety_doc)]
pub trait ImagePrimitives {
    /// The number of each true element's component, or else 0, and how many there are. They are numbered from 1 in the
    /// order of their first elements.
    unsafe fn label(&self, components: &Components) -> Result<(Buffer, usize)>;

    /// The results of a pass, and if they are wanted, the int32 places in the lines that gave them.
    unsafe fn spread_distances(&self, pass: &DistancePass) -> Result<(Buffer, Option<Buffer>)>;

    /// The spline's values.
    unsafe fn interpolate(&self, spline: &Spline) -> Result<Buffer>;
}
