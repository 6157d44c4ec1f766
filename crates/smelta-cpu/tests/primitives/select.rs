use smelta_core::DType::*;
use smelta_core::{Primitives, Select};

use crate::data::{Data, Random};
use crate::{check, devices};

#[test]
fn masks_from_empty_to_full() {
    let (devices, random) = (devices(), &mut Random(1));
    let dtypes = [None, Some(UInt8), Some(Float16), Some(Float32), Some(Int64), Some(Complex128)];
    let short = [1, 63, 64, 65, 129, 65536, 140_001].into_iter().flat_map(|length| dtypes.map(|dtype| (length, dtype)));
    for (length, dtype) in short.chain([(1_100_000, Some(UInt8))]) {
        for share in [0.0, 1e-5, 0.5, 0.99, 1.0] {
            let mask = Data::from_bits(Bool, (0..length).map(|_| (random.fraction() < share).into()));
            let values = dtype.map(|dtype| Data::random(dtype, length, random));
            let kept = || (0..length).filter(|&nth| mask.bytes[nth] == 1);
            let expected = values.as_ref().map_or_else(|| Data::from_positions(kept()), |values| values.pick(kept()));
            check(&devices, (length, dtype, share), &Some(expected).filter(|kept| kept.len() > 0), |cpu| {
                let (buffer, values) = (mask.upload(cpu), values.as_ref().map(|values| (values, values.upload(cpu))));
                let values = values.as_ref().map(|(values, buffer)| values.within(buffer));
                // SAFETY: the buffers have that length.
                let (result, count) =
                    unsafe { cpu.select(&Select { mask: mask.within(&buffer).into(), length, values, count: None }) }
                        .unwrap()?;
                Some(Data::download(cpu, result, dtype.unwrap_or(Int64), count))
            });
        }
    }
}
