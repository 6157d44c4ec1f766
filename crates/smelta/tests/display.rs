//! What `Display` adds to the printing that the Python tests compare with NumPy's.

use smelta::{Array, DType, Device, Result};

#[test]
fn a_precision_limits_the_digits_in_every_notation() -> Result<()> {
    let x = Array::from_slice(&[1.0, 20.0, 1.5], [3], &Device::cpu())? / 3.0;
    assert_eq!(format!("{x}"), "[0.33333333 6.66666667 0.5       ]");
    assert_eq!(format!("{x:.3}"), "[0.333 6.667 0.5  ]");
    assert_eq!(format!("{x:.0}"), "[0. 7. 0.]");
    assert_eq!(format!("{:.2}", &x * 1e-9), "[3.33e-10 6.67e-09 5.00e-10]");
    assert_eq!(format!("{:.3}", x.max(..)?), "6.667");
    Ok(())
}

#[test]
fn a_failure_is_shown_in_place_of_the_elements() -> Result<()> {
    let too_large = Array::arange(0, 1i64 << 50, 1, DType::Int64, &Device::cpu())?.reshape([4; 25])?;
    let error = too_large.to_vec::<i64>().unwrap_err().to_string();
    assert!(too_large.to_string().contains(&error));
    Ok(())
}
