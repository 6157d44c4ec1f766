use std::collections::HashSet;

use smelta_core::{Elements, Extrapolation, Neighbour, Points};

use super::*;
use crate::primitives::tests::{buffer_on, nvidia};
use crate::profile::Profiles;

#[test]
fn every_kernel_compiles_for_cuda() {
    let device = nvidia();
    let (buffer, profiles) = (&buffer_on(&device), Profiles::new(&device, None));
    let (picker, elements) = (profiles.picker(), |dtype| Elements { buffer, offset: 0, dtype });
    let mut script = Script::new(&picker);
    for (side, dtype, squares) in [(1000, DType::Int32, DType::UInt32), (100_000, DType::Int64, DType::Float64)] {
        let (mask, neighbours) = (elements(DType::Bool), &[Neighbour { distance: side, before: 2, after: 0 }]);
        label::label(
            &mut script,
            &Components { mask, shape: &[side; 2], joins_along_rows: true, neighbours, dtype },
            buffer.into(),
        );
        for (values, takes_roots) in [(mask, false), (elements(squares), true)] {
            let (outer, inner) = if takes_roots { (side, 1) } else { (1, side) };
            let (length, spacing, dtype, wants_places) = (side, 1.0, squares, side > 1000);
            let pass = DistancePass { values, outer, length, inner, spacing, dtype, takes_roots, wants_places };
            distance::spread(&mut script, &pass);
        }
    }
    let rotation = Spline {
        coefficients: elements(DType::Float32),
        outer: 1,
        lengths: &[1000; 2],
        inner: 1,
        shape: &[1000; 2],
        points: Points::Affine { matrix: &[1.0; 4], offsets: &[0.0; 2], shifts: &[0.0; 2] },
        margin: 0,
        order: 1,
        mode: Extrapolation::Constant,
        fill: 0.0,
        dtype: DType::Float32,
    };
    let points = Points::Given(elements(DType::Float64));
    for spline in [
        rotation,
        Spline { inner: 10_000, order: 3, mode: Extrapolation::Mirror, ..rotation },
        Spline { coefficients: elements(DType::UInt8), dtype: DType::Float64, outer: 9, ..rotation },
        Spline { lengths: &[9; 3], points, order: 5, mode: Extrapolation::GridConstant, ..rotation },
    ] {
        spline::interpolate(&mut script, &spline);
    }
    for routine in script.launches.iter().map(|launch| &launch.routine).collect::<HashSet<_>>() {
        crate::assert_compiles_for_cuda(&routine.source(&device).unwrap());
    }
}
