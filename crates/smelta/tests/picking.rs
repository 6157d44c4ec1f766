//! What only Rust's side of indexing and random numbers has. The Python tests compare the results with NumPy's.

use smelta::random::Generator;
use smelta::{Array, DType, Device, ErrorKind, Result, s};

#[test]
fn a_write_by_indices_changes_no_clone_and_a_failed_one_changes_nothing() -> Result<()> {
    let device = Device::new("cpu")?;
    let mut x = Array::from_slice(&[0, 1, 2, 3, 4, 5], [2, 3], &device)?.transpose();
    let (before, rows) = (x.clone(), Array::from_slice(&[-1, 0, 2], [3], &device)?);
    x.set(s![&rows, 1], &rows)?;
    x.scatter_add(&rows, 10, 0)?;
    x.set(s![x.equal(1)], -7)?;
    x.put_along_axis(&x.argmin(smelta::Axes::keep(0))?, 0, 0)?;
    assert_eq!(x.set(s![&rows + 1], 99).unwrap_err().kind(), ErrorKind::Index);
    assert_eq!(x.to_vec::<i32>()?, [10, 10, 0, 0, 22, 22]);
    assert_eq!(before.to_vec::<i32>()?, [0, 3, 1, 4, 2, 5]);
    Ok(())
}

#[test]
fn every_form_of_a_range_gives_the_same_integers() -> Result<()> {
    let rng = Generator::new(5, &Device::new("cpu")?);
    let closed = rng.clone().integers(250..=255, [200], DType::UInt8)?;
    assert_eq!(closed.unique_values()?.to_vec::<u8>()?, [250, 251, 252, 253, 254, 255]);
    for same in
        [rng.clone().integers(250..256, [200], DType::UInt8)?, rng.clone().integers(250.., [200], DType::UInt8)?]
    {
        assert_eq!(same.to_vec::<u8>()?, closed.to_vec::<u8>()?);
    }
    Ok(())
}
