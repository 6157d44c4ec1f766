//! The back end on every device, under conditions that none of them has by itself.

mod fused;
mod primitives;
mod profiles;

use std::sync::Arc;

use smelta_core::Api;
use smelta_driver::discover;
use smelta_driver::faulty::Faults;
use smelta_gpu::{DiskCache, Gpu};

fn on_each_device(faults: impl Fn() -> Faults, test: impl Fn(&Gpu)) {
    let mut devices: Vec<_> = Api::with_drivers().flat_map(|api| discover(api).unwrap_or_default()).collect();
    if let Ok(names) = std::env::var("SMELTA_TEST_DEVICES") {
        let find = |name: &str| {
            let named = devices.iter().find(|info| info.id() == name || info.id() == format!("{name}:0"));
            named.unwrap_or_else(|| panic!("SMELTA_TEST_DEVICES: there is no {name}")).clone()
        };
        devices = names.split(',').filter(|&name| name != "cpu").map(find).collect();
    }
    for info in devices {
        let cache = tempfile::tempdir().unwrap();
        let driver = Arc::new(faults()).upon(smelta_driver::open(&info).unwrap().into());
        test(&Gpu::with_driver(driver, None, DiskCache::at(cache.path(), 1 << 30)));
    }
}
