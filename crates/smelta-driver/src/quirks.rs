//! The drivers that are known to be faulty, and what each needs.

use smelta_core::DeviceInfo;

/// A driver's fault, and the way around it.
#[derive(Debug)]
pub struct Quirk {
    /// The name of its OpenCL platform.
    platform: &'static str,
    /// The first major version without the fault, if there is one.
    fixed_in: Option<u32>,
    /// What every build adds to its options. They are part of a cached kernel's key.
    pub build_options: &'static str,
    pub(crate) is_thread_safe: bool,
    /// The fault, in words for a user.
    pub reason: &'static str,
}

const QUIRKS: &[Quirk] = &[
    // After a barrier that a whole group may skip, every work-item takes the branches of the first, and so passes
    // its checks of bounds. `tests/test_drivers.py` has the reduced case, which fails on 3.1, 5.0 and 6.0.
    Quirk {
        platform: "Portable Computing Language",
        fixed_in: Some(7),
        build_options: "-cl-opt-disable",
        is_thread_safe: true,
        reason: "before version 7, PoCL's optimiser miscompiles branches that follow a barrier",
    },
    Quirk {
        platform: "Oclgrind",
        fixed_in: None,
        build_options: "-cl-opt-disable",
        is_thread_safe: false,
        reason: "Oclgrind can't run the 128-bit integers that its optimiser makes",
    },
];

impl Quirk {
    /// That of a device's driver, if it has one. A version that can't be read counts as old.
    pub fn of(device: &DeviceInfo) -> Option<&'static Self> {
        // These faults are in the way that a CPU stands in for a group.
        QUIRKS.iter().filter(|_| !device.is_gpu).find(|quirk| {
            device.driver.strip_prefix(quirk.platform).is_some_and(|version| {
                let major = version.trim_start().split(|c: char| !c.is_ascii_digit()).next();
                quirk.fixed_in.is_none_or(|fixed_in| major.and_then(|major| major.parse().ok()) < Some(fixed_in))
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_driver_is_known_by_its_platform_and_major_version() {
        let runtime = |driver: &str| DeviceInfo { driver: driver.into(), ..DeviceInfo::made_up_cpu_runtime() };
        for (driver, is_faulty) in [
            ("Portable Computing Language 3.1+debian, OpenCL 3.0 PoCL 3.1+debian  Linux", true),
            ("Portable Computing Language 6.0, OpenCL 3.0 PoCL 6.0", true),
            ("Portable Computing Language unknown, OpenCL 3.0", true),
            ("Portable Computing Language 7.1, OpenCL 3.0 PoCL 7.1", false),
            ("Portable Computing Language 10.0-pre, OpenCL 3.0", false),
            ("Oclgrind Oclgrind 21.10, OpenCL 1.2", true),
            ("Intel(R) OpenCL 2026.22.10.0.01, OpenCL 3.1 LINUX", false),
        ] {
            assert_eq!(Quirk::of(&runtime(driver)).is_some(), is_faulty, "{driver}");
        }
        assert!(Quirk::of(&DeviceInfo { is_gpu: true, ..runtime("Portable Computing Language 6.0") }).is_none());
    }
}
