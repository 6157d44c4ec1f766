//! The drivers that are known to be faulty, and what each needs.

use smelta_core::DeviceInfo;

/// A driver's fault, and the way around it.
#[derive(Debug)]
pub struct Quirk {
    /// The name of its OpenCL platform.
    platform: &'static str,
    /// The first major version that it doesn't cover, if there is one.
    until: Option<u32>,
    /// What every build adds to its options. They are part of a cached kernel's key.
    pub build_options: &'static str,
    pub(crate) allows_sub_groups: bool,
    pub(crate) is_thread_safe: bool,
    /// The fault, in words for a user.
    pub reason: &'static str,
}

/// The first row that fits is used.
const QUIRKS: &[Quirk] = &[
    // After a barrier that a whole group may skip, every work-item takes the branches of the first, and so passes
    // its checks of bounds. `tests/test_drivers.py` has the reduced case, which fails on 3.1, 5.0 and 6.0.
    Quirk {
        platform: "Portable Computing Language",
        until: Some(7),
        build_options: "-cl-opt-disable",
        allows_sub_groups: false,
        is_thread_safe: true,
        reason: "before version 7, PoCL's optimiser miscompiles branches that follow a barrier",
    },
    // On 7.1, complex factorisations and some sorts of a group come out wrong or crash, though they are right by
    // PoCL's other way of running a group, which no build option selects. Unoptimised, its shuffles don't link.
    Quirk {
        platform: "Portable Computing Language",
        until: None,
        build_options: "-cl-opt-disable",
        allows_sub_groups: false,
        is_thread_safe: true,
        reason: "PoCL 7's optimiser miscompiles some kernels with barriers, and no later one is known to be right",
    },
    Quirk {
        platform: "Oclgrind",
        until: None,
        build_options: "-cl-opt-disable",
        allows_sub_groups: true,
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
                quirk.until.is_none_or(|until| major.and_then(|major| major.parse().ok()) < Some(until))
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
        for (driver, reason) in [
            ("Portable Computing Language 3.1+debian, OpenCL 3.0 PoCL 3.1+debian  Linux", Some("before version 7")),
            ("Portable Computing Language 6.0, OpenCL 3.0 PoCL 6.0", Some("before version 7")),
            ("Portable Computing Language unknown, OpenCL 3.0", Some("before version 7")),
            ("Portable Computing Language 7.1, OpenCL 3.0 PoCL 7.1", Some("PoCL 7")),
            ("Portable Computing Language 10.0-pre, OpenCL 3.0", Some("PoCL 7")),
            ("Oclgrind Oclgrind 21.10, OpenCL 1.2", Some("Oclgrind")),
            ("Intel(R) OpenCL 2026.22.10.0.01, OpenCL 3.1 LINUX", None),
        ] {
            let found = Quirk::of(&runtime(driver)).map(|quirk| &quirk.reason[..reason.map_or(0, str::len)]);
            assert_eq!(found, reason, "{driver}");
        }
        assert!(Quirk::of(&DeviceInfo { is_gpu: true, ..runtime("Portable Computing Language 6.0") }).is_none());
    }
}
