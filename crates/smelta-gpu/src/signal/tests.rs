use std::collections::HashSet;

use smelta_core::{Cascade, Elements, Signals};

use super::*;
use crate::primitives::tests::{buffer_on, nvidia};
use crate::profile::Profiles;
use crate::script::{Place, Script};

#[test]
fn every_kernel_compiles_for_cuda() {
    let device = nvidia();
    let (buffer, profiles) = (&buffer_on(&device), Profiles::new(&device, None));
    let (picker, place) = (profiles.picker(), Place::from(buffer));
    let mut script = Script::new(&picker);
    let elements = |dtype| Elements { buffer, offset: 0, dtype };
    let rows = |dtype, length| Signals { values: elements(dtype), rows: 2, length };
    for (dtype, down) in [(DType::Float32, 1), (DType::Complex128, 40)] {
        let (signals, real) = (rows(dtype, 1 << 20), elements(dtype.real()));
        let spectra = elements(dtype.promote(DType::Complex64));
        let request =
            OverlapSave { signals, spectra, is_for_each_row: false, taps: 9, points: 64, first: 0, count: 99 };
        blocks::overlap_save(&mut script, &request, place);
        let request =
            SegmentPowers { signals, window: real, width: 50, points: 64, hop: 9, segments: 99, is_centred: true };
        blocks::segment_powers(&mut script, &request, place);
        let signals = rows(dtype.real(), 1 << 20);
        let request = Polyphase { signals, filter: real, taps: 99, up: 2, down, first: 0, count: 99 };
        polyphase::polyphase(&mut script, &request);
    }
    for (dtype, order, length) in [(DType::Float32, 2, 1 << 20), (DType::Complex128, 2, 9), (DType::Complex64, 40, 9)] {
        let coefficients = &vec![0.25; 2 * (order + 1) * 2];
        let cascade = Cascade { coefficients, order, is_complex: dtype.is_complex() };
        let request = Recursion { signals: rows(dtype, length), cascade, initial: None, dtype };
        Plan::new(&device, &request).write(&mut script, &request, place);
    }
    let routines: HashSet<_> = script.launches.iter().map(|launch| &launch.routine).collect();
    assert_eq!(routines.len(), 11);
    routines.into_iter().for_each(|routine| crate::assert_compiles_for_cuda(&routine.source(&device).unwrap()));
}
