//! The back end on every device, under conditions that none of them has by itself.

mod faulty;
mod fused;
mod primitives;
mod profiles;
