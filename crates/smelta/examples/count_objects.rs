//! Finds and counts the bright objects in a picture, and writes it beside a copy in which each has a colour.
//!
//!     cargo run --release --example count_objects -- [PICTURE.png | PICTURE.jpg] [--output RESULT.png]
//!
//! Without a picture it draws its own: discs, a thin scratch and noise.

use std::error::Error;

use smelta::ndimage::{self, BinaryOptions, FilterOptions, Regions};
use smelta::random::Generator;
use smelta::{Array, DType, Device, Result, concat, s, where_};

const SIDE: usize = 300;
/// The drawn discs lie on a grid with this many cells each way, so that none touch.
const CELLS: usize = 5;

fn draw(device: &Device) -> Result<Array> {
    let mut random = Generator::new(1, device);
    let x = Array::linspace(0, CELLS, SIDE, DType::Float32, device)?;
    let y = x.slice(s![.., NewAxis])?;
    let discs = random.random([3, CELLS * CELLS, 1, 1], DType::Float32)?;
    let cells = Array::indices([CELLS; 2], DType::Float32, device)?.reshape([2, CELLS * CELLS, 1, 1])?;
    let centres = cells + 0.38 + discs.slice(s![..2])? * 0.24;
    let radii = discs.slice(s![2])? * 0.22 + 0.1;
    let is_inside = (&x - centres.slice(s![0])?).hypot(&y - centres.slice(s![1])?).less(radii).any(0)?;
    let is_scratched = (&y - &x * 0.35 - 1.2).abs().less(0.025);
    let light = (is_inside | is_scratched).astype(DType::Float32)? * 110 + 20;
    (light + (random.random([SIDE; 2], DType::Float32)? * 8).floor() * 16).astype(DType::UInt8)
}

fn read(path: &str, device: &Device) -> Result<Array, Box<dyn Error>> {
    let picture = image::open(path).map_err(|error| format!("{path}: {error}"))?.into_luma8();
    Ok(Array::from_slice(picture.as_raw(), [picture.height() as usize, picture.width() as usize], device)?)
}

fn find_objects(grey: &Array) -> Result<(Array, usize)> {
    let smooth = ndimage::gaussian_filter(grey, &[1.5], &FilterOptions::default().dtype(DType::Float32))?;
    let threshold = (smooth.min(..)? + smooth.max(..)?) / 2;
    // The opening removes whatever is under five pixels wide.
    let mask = ndimage::binary_opening(&smooth.greater(threshold), &BinaryOptions::default().iterations(2))?;
    ndimage::label(&mask, None)
}

/// Red, green and blue along a last axis. Each label's hue is a golden angle on from the one before.
fn colours(labels: &Array) -> Result<Array> {
    let labels = labels.slice(s![.., .., NewAxis])?;
    let phases = Array::from_slice(&[0f32, 2.1, 4.2], [3], labels.device())?;
    let tones = (labels.astype(DType::Float32)? * 2.4 + phases).cos() * 90 + 160;
    where_(labels.greater(0), tones, 0).astype(DType::UInt8)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (mut arguments, mut input, mut output) = (std::env::args().skip(1), None, "objects.png".to_owned());
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            "--output" => output = arguments.next().ok_or("--output needs a path")?,
            _ => input = Some(argument),
        }
    }
    let device = Device::default();
    let grey = match input {
        Some(path) => read(&path, &device)?,
        None => draw(&device)?,
    };

    let (labels, count) = find_objects(&grey)?;
    println!("{count} objects, found on {device}");
    if count > 0 {
        let index = Array::arange(1, count + 1, 1, DType::Int64, &device)?;
        let areas = ndimage::sum_labels(&labels.greater(0), Regions::Each { labels: &labels, index: &index })?;
        println!("Their areas are from {:.0} to {:.0} pixels", areas.min(..)?, areas.max(..)?);
    }

    let coloured = colours(&labels)?;
    let both = concat([grey.slice(s![.., .., NewAxis])?.broadcast_to(coloured.shape())?, coloured], 1)?;
    let (height, width) = (both.shape()[0].try_into()?, both.shape()[1].try_into()?);
    image::save_buffer(&output, &both.to_vec::<u8>()?, width, height, image::ColorType::Rgb8)?;
    println!("Wrote {output}");
    Ok(())
}
