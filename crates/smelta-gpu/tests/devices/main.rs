//! The back end on every device, under conditions that none of them has by itself.

mod fused;
mod primitives;
mod profiles;

use std::sync::Arc;

use smelta_core::Api;
use smelta_driver::faulty::Faults;
use smelta_gpu::{DiskCache, Gpu};

fn on_each_device(faults: impl Fn() -> Faults, test: impl Fn(&Gpu)) {
    let names = std::env::var("SMELTA_TEST_DEVICES").ok();
    let is_wanted = |id: String| names.as_ref().is_none_or(|names| names.split(',').any(|name| id.starts_with(name)));
    let found = Api::with_drivers().filter_map(|api| smelta_driver::discover(api).ok()).flatten();
    for info in found.filter(|info| is_wanted(info.id())) {
        let cache = tempfile::tempdir().unwrap();
        let driver = Arc::new(faults()).upon(smelta_driver::open(&info).unwrap().into());
        test(&Gpu::with_driver(driver, None, DiskCache::at(cache.path(), 1 << 30)));
    }
}
