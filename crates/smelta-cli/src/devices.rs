//! `smelta devices`.

use std::io::{self, Write};

use serde_json::{Value, json};
use smelta::Device;
use smelta::internal::{device_info, devices_of};
use smelta_core::{Api, DeviceInfo, Unavailable};
use smelta_driver::Quirk;

use crate::Failure;
use crate::units::bytes;

pub fn run(as_json: bool, out: &mut impl Write) -> Result<(), Failure> {
    let (devices, default) = (Device::all(), Device::try_default());
    let missing = Api::with_drivers().filter_map(|api| Some((api, devices_of(api).err()?)));
    if as_json {
        let default = default?;
        let devices: Vec<_> = devices.iter().map(|device| device_json(device, *device == default)).collect();
        let missing: Vec<_> = missing.map(missing_json).collect();
        writeln!(out, "{:#}", json!({"default": default.to_string(), "devices": devices, "unavailable": missing}))?;
        return Ok(());
    }
    // The list comes even if a variable is wrong, since it shows what SMELTA_DEVICE could be.
    for device in &devices {
        describe(device, default.as_ref().is_ok_and(|default| default == device), out)?;
    }
    for (api, Unavailable { reason, remedy }) in missing {
        writeln!(out, "{api}: no devices")?;
        write_fields(&[("why", reason), ("remedy", remedy)], out)?;
    }
    default?;
    Ok(())
}

fn describe(device: &Device, is_default: bool, out: &mut impl Write) -> io::Result<()> {
    let info = device_info(device);
    let size = |count: usize| bytes(count as u64);
    let yes_or_no = |flag| String::from(if flag { "yes" } else { "no" });
    writeln!(out, "{device}  {}{}", info.name, if is_default { "  (default)" } else { "" })?;
    if info.api == Api::Cpu {
        let threads = info.compute_units.to_string();
        return write_fields(
            &[("vectors", info.driver.clone()), ("threads", threads), ("memory", size(info.memory))],
            out,
        );
    }
    let sharing = if info.unified_memory { ", shared with the host" } else { "" };
    let fields = [
        ("kind", if info.is_gpu { "GPU" } else { "CPU" }.into()),
        ("vendor", info.vendor.name().into()),
        ("architecture", architecture(info).unwrap_or("unknown").into()),
        ("driver", info.driver.clone()),
        ("compute units", info.compute_units.to_string()),
        ("memory", size(info.memory) + sharing),
        ("largest buffer", size(info.max_buffer)),
        ("largest group", info.max_group_size.to_string()),
        ("along one axis", info.max_axis_size.to_string()),
        (
            "SIMD width",
            info.simd_width().to_string() + if info.reported_simd_width.is_some() { "" } else { ", assumed" },
        ),
        ("local memory", size(info.local_memory)),
        ("kernel arguments", size(info.max_argument_bytes)),
        ("float64", yes_or_no(info.float64)),
        ("exact division", yes_or_no(info.exact_division)),
    ];
    write_fields(&fields, out)?;
    write_fields(workaround(info).map(|text| ("workaround", text)).as_slice(), out)
}

fn workaround(info: &DeviceInfo) -> Option<String> {
    Quirk::of(info).map(|quirk| format!("kernels are built with {}, since {}", quirk.build_options, quirk.reason))
}

fn architecture(info: &DeviceInfo) -> Option<&str> {
    Some(info.architecture.as_str()).filter(|name| !name.is_empty())
}

fn write_fields(fields: &[(&str, String)], out: &mut impl Write) -> io::Result<()> {
    fields.iter().try_for_each(|(label, value)| writeln!(out, "  {label:18}{value}"))
}

fn device_json(device: &Device, is_default: bool) -> Value {
    let info = device_info(device);
    // The native CPU back end has no groups, local memory or arguments to limit.
    let kernel_limit = |limit: usize| (info.api != Api::Cpu).then_some(limit);
    json!({
        "device": device.to_string(),
        "backend": info.api.to_string(),
        "name": info.name,
        "default": is_default,
        "vendor": info.vendor.name(),
        "architecture": architecture(info),
        "driver": info.driver,
        "gpu": info.is_gpu,
        "compute_units": info.compute_units,
        "memory_bytes": info.memory,
        "unified_memory": info.unified_memory,
        "max_buffer_bytes": info.max_buffer,
        "max_group_size": kernel_limit(info.max_group_size),
        "max_axis_size": kernel_limit(info.max_axis_size),
        "simd_width": kernel_limit(info.simd_width()),
        "local_memory_bytes": kernel_limit(info.local_memory),
        "max_argument_bytes": kernel_limit(info.max_argument_bytes),
        "float64": info.float64,
        "exact_division": info.exact_division,
        "workaround": workaround(info),
    })
}

fn missing_json((api, why): (Api, Unavailable)) -> Value {
    json!({"backend": api.to_string(), "reason": why.reason, "remedy": why.remedy})
}
