//! Evaluating a B-spline.

use smelta_core::{DType, Points, Spline};

use super::{real_bits, with_reals};
use crate::prelude::c_type;
use crate::routine::{File, is_wide};
use crate::script::{Place, Script};

const KERNEL: File = File {
    entry: "interpolate",
    text: concat!(include_str!("reals.cl"), include_str!("taps.cl"), include_str!("interpolate.cl")),
};
/// The splines that a work-item evaluates with one set of taps, if there are many.
const REPEATS: usize = 8;
/// Otherwise it takes this many points, so that more loads are under way.
const ITEMS: usize = 4;
/// It does neither if a value has more terms than this.
const FEW_TERMS: usize = 16;
/// The columns of a group's tile.
const TILE_WIDTH: usize = 32;

pub(super) fn interpolate(script: &mut Script, spline: &Spline) -> Place {
    let Spline { coefficients, outer, lengths, inner, shape, order, dtype, .. } = *spline;
    let (size, points) = (lengths.iter().product::<usize>() * inner, shape.iter().product::<usize>());
    let results = script.allocate(outer * points * inner * dtype.size());
    let (terms, width) = ((order + 1).pow(lengths.len() as u32), shape[shape.len() - 1]);

    let repeats_inner = terms <= FEW_TERMS && inner >= 32 * REPEATS;
    let repeats_outer = terms <= FEW_TERMS && outer >= REPEATS && !repeats_inner;
    let lanes = if repeats_inner { inner.div_ceil(REPEATS).next_multiple_of(32) } else { inner };
    let batches = if repeats_outer { outer.div_ceil(REPEATS) } else { outer };
    let repeats = if repeats_inner || repeats_outer { REPEATS } else { 1 };
    let items = if repeats == 1 && terms <= FEW_TERMS { ITEMS } else { 1 };
    // Points that are near one another in a grid mostly share coefficients, so a group takes a tile of them.
    let (rows, columns, taken) = (points / width, width * lanes, script.group_size * items);
    let is_tiled = script.group_size >= 4 * TILE_WIDTH && columns >= TILE_WIDTH && rows >= taken / TILE_WIDTH;
    let across = columns.div_ceil(TILE_WIDTH);
    let groups =
        if is_tiled { across * rows.div_ceil(taken / TILE_WIDTH) } else { (batches * rows * columns).div_ceil(taken) };

    let given = if let Points::Given(given) = spline.points { Some(given) } else { None };
    let mut parameters = vec![coefficients.offset, given.map_or(0, |given| given.offset), outer, size, inner, lanes];
    parameters.extend([batches, rows, width, across, groups]);
    parameters.extend([spline.margin as f64, spline.fill].map(|number| real_bits(script, number)));
    parameters.extend(lengths);
    parameters.extend(lengths.iter().map(|&length| real_bits(script, length as f64)));
    if let Points::Affine { matrix, offsets, shifts } = spline.points {
        parameters.extend(shape);
        parameters.extend([matrix, offsets, shifts].concat().into_iter().map(|number| real_bits(script, number)));
    }
    // The sum of the offsets that stand for the fill value must fit too.
    let largest = (2 * lengths.len() * size).max(outer * size).max(2 * outer * points * inner.max(lengths.len()));
    let kernel = with_reals(script, KERNEL)
        .index_up_to(largest)
        .typedef("Offset", if is_wide(largest) { "i64" } else { "i32" })
        .typedef("T", c_type(dtype))
        .typedef("Coefficient", c_type(coefficients.dtype))
        .typedef("Given", c_type(given.map_or(DType::Float32, |given| given.dtype)))
        .define("RANK", lengths.len())
        .define("GRID_RANK", if given.is_some() { 0 } else { shape.len() })
        .define("ORDER", order)
        .define("TERMS", terms)
        .define("MODE", spline.mode as usize)
        .define("HAS_INNER", inner > 1)
        .define("HAS_BATCHES", batches > 1)
        .define("REPEATS", repeats)
        .define("REPEATS_INNER", repeats_inner)
        .define("ITEMS", items)
        .define("IS_TILED", is_tiled);
    let places = [coefficients.buffer.into(), given.unwrap_or(coefficients).buffer.into(), results];
    script.launch(kernel, if is_tiled { batches * groups } else { groups }, &places, &parameters);
    results
}
