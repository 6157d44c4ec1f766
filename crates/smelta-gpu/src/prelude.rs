//! The start of every kernel's source.

use smelta_core::{DType, DeviceInfo, Shuffle};

/// The prelude for a device, in a kernel whose groups have up to `group_size` work-items.
pub(crate) fn prelude(device: &DeviceInfo, group_size: usize) -> String {
    let shuffle = match device.shuffle {
        // A warp's shuffle names all 32 lanes.
        Shuffle::Ptx if group_size >= 32 => "PTX",
        Shuffle::Intel => "INTEL",
        Shuffle::Khronos => "KHRONOS",
        _ => "NONE",
    };
    let float64 = u8::from(device.float64);
    let defines =
        format!("#define MAX_GROUP_SIZE {group_size}\n#define HAS_FLOAT64 {float64}\n#define SHUFFLE_{shuffle} 1\n");
    defines + include_str!("prelude.cl")
}

/// The prelude's name for a type.
pub(crate) fn c_type(dtype: DType) -> &'static str {
    match dtype {
        DType::Bool => "boolean",
        DType::Int8 => "i8",
        DType::Int16 => "i16",
        DType::Int32 => "i32",
        DType::Int64 => "i64",
        DType::UInt8 => "u8",
        DType::UInt16 => "u16",
        DType::UInt32 => "u32",
        DType::UInt64 => "u64",
        DType::Float16 => "f16",
        DType::Float32 => "f32",
        DType::Float64 => "f64",
        DType::Complex64 => "c64",
        DType::Complex128 => "c128",
        other => unreachable!("{other} has no C type"),
    }
}
