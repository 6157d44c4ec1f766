//! The start of every kernel's source.

use smelta_core::{DType, DeviceInfo, Shuffle};

/// The prelude for a device, in a kernel whose groups have up to `group_size` work-items.
pub(crate) fn prelude(device: &DeviceInfo, group_size: usize) -> String {
    let shuffle = match device.shuffle {
        _ if has_warps(device, group_size) => "PTX",
        Shuffle::Intel => "INTEL",
        Shuffle::Khronos => "KHRONOS",
        _ => "NONE",
    };
    let float64 = u8::from(device.float64);
    let defines =
        format!("#define MAX_GROUP_SIZE {group_size}\n#define HAS_FLOAT64 {float64}\n#define SHUFFLE_{shuffle} 1\n");
    format!("{defines}#define DEVICE_SM {}\n{}", sm_version(device), include_str!("prelude.cl"))
}

/// 90 for NVIDIA's sm_90. It is 0 for a device that takes no PTX, or doesn't tell.
pub(crate) fn sm_version(device: &DeviceInfo) -> u32 {
    let number = device.architecture.strip_prefix("sm_").filter(|_| device.shuffle == Shuffle::Ptx);
    number.and_then(|number| number.parse().ok()).unwrap_or(0)
}

/// Whether groups of that size consist of NVIDIA's warps. A warp's shuffle names all 32 lanes, so none may be partial.
pub(crate) fn has_warps(device: &DeviceInfo, group_size: usize) -> bool {
    device.shuffle == Shuffle::Ptx && group_size.is_multiple_of(32)
}

/// The prelude and `dialect.cl`, for a hand-written kernel whose groups have just `group_size` work-items.
pub(crate) fn dialect(device: &DeviceInfo, group_size: usize) -> String {
    let defines = format!("#define GROUP_SIZE {group_size}u\n#define IS_GPU {}\n", u8::from(device.is_gpu));
    defines + &prelude(device, group_size) + include_str!("dialect.cl")
}

/// The type that moves an element of `size` bytes without looking at it.
pub(crate) fn raw_type(size: usize) -> &'static str {
    match size {
        1 => "u8",
        2 => "u16",
        4 => "u32",
        8 => "u64",
        _ => "uint4",
    }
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
