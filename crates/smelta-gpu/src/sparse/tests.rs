use std::collections::HashSet;

use smelta_core::{Columns, Packing};

use super::*;
use crate::primitives::tests::{buffer_on, nvidia};
use crate::profile::Profiles;

#[test]
fn every_kernel_compiles_for_cuda() {
    let device = nvidia();
    let (buffer, profiles) = (&buffer_on(&device), Profiles::new(&device, None));
    let (picker, place) = (profiles.picker(), Place::from(buffer));
    let mut script = Script::new(&picker);
    let matrix = Csr { shape: [1000; 2], starts: buffer, columns: buffer, values: buffer };
    for (dtype, longest) in [(DType::Float64, 7), (DType::Complex64, 100)] {
        let factors = Factors { left: matrix, right: matrix, dtype, longest };
        count(&mut script, &factors);
        fill(&mut script, &factors, place, 1000);
        let system = Triangular { matrix, is_lower: true, diagonal: buffer, right_sides: buffer, count: 1, dtype };
        assert!(substitute(&mut script, &system, place, [place; 2], 1));
    }
    for (packing, dtype) in
        [(Packing::Diagonals(5), DType::Float64), (Packing::Slices(Columns::Offsets), DType::Float32)]
    {
        let tables = &[buffer; 3][..packing.tables()];
        let descent =
            Descent { packing, tables, height: 1000, dtype, vectors: [buffer; 3], target: 0.0, most_steps: 1 };
        conjugate_gradients::descend(&mut script, &descent);
    }
    for routine in script.launches.iter().map(|launch| &launch.routine).collect::<HashSet<_>>() {
        crate::assert_compiles_for_cuda(&routine.source(&device).unwrap());
    }
}
