//! Matrices that are made of blocks.

use smelta_core::{DType, Result, ShapeText, bail};

use super::Matrix;
use super::build::{check_devices, counter};
use super::indices::index_type;
use super::rows::Rows;
use crate::{Array, concat, s};

impl Matrix {
    /// Joins rows of blocks. `None` stands for zeros, and a row or column with nothing else takes no space.
    ///
    /// ```
    /// # use smelta::{DType, Device, sparse::Matrix};
    /// let one = Some(Matrix::identity(1, DType::Int32, &Device::default())?);
    /// let joined = Matrix::from_blocks(&[vec![None, one.clone()], vec![one.clone(), one]])?;
    /// assert_eq!(joined.to_dense()?.to_vec::<i32>()?, [0, 1, 1, 1]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn from_blocks(blocks: &[Vec<Option<Self>>]) -> Result<Self> {
        if blocks.windows(2).any(|pair| pair[0].len() != pair[1].len()) {
            bail!(Shape, "sparse: each row of blocks must have as many blocks");
        }
        let mut placed = Vec::new();
        for (row, line) in blocks.iter().enumerate() {
            placed.extend(line.iter().enumerate().filter_map(|(column, block)| Some(([row, column], block.clone()?))));
        }
        join(placed)
    }

    /// Joins matrices side by side.
    pub fn hstack(blocks: &[Self]) -> Result<Self> {
        join(blocks.iter().enumerate().map(|(nth, block)| ([0, nth], block.clone())).collect())
    }

    /// Joins matrices one below another.
    pub fn vstack(blocks: &[Self]) -> Result<Self> {
        join(blocks.iter().enumerate().map(|(nth, block)| ([nth, 0], block.clone())).collect())
    }

    /// Joins matrices along the diagonal.
    pub fn block_diag(blocks: &[Self]) -> Result<Self> {
        join(blocks.iter().enumerate().map(|(nth, block)| ([nth, nth], block.clone())).collect())
    }
}

/// Each block comes with its row and column among the blocks.
fn join(mut blocks: Vec<([usize; 2], Matrix)>) -> Result<Matrix> {
    if blocks.is_empty() {
        bail!(InvalidArgument, "sparse: there are no blocks to join");
    }
    check_devices("sparse", blocks.iter().map(|(_, block)| block))?;
    let mut edges = [edges(&blocks, 0)?, edges(&blocks, 1)?];
    let is_transposed = blocks.iter().all(|(_, block)| block.given().1);
    if is_transposed {
        edges.reverse();
        blocks = blocks.iter().map(|&([row, column], ref block)| ([column, row], block.transpose())).collect();
        blocks.sort_by_key(|(place, _)| *place);
    }
    let width = edges[1][edges[1].len() - 1];
    let band = |blocks: &[([usize; 2], Matrix)]| {
        let pieces = blocks.iter().map(|([_, column], block)| Ok((block.rows()?, edges[1][*column])));
        let stacked = stacked(&pieces.collect::<Result<Vec<_>>>()?, width)?;
        if blocks.len() == 1 {
            return Ok(stacked);
        }
        // The first row of each block in turn makes the band's first row, and so on.
        let height = blocks[0].1.shape()[0];
        let numbers = counter(stacked.shape[0], index_type(stacked.shape[0]), stacked.values.device())?;
        let woven = stacked.take_rows(&numbers.reshaped(&[blocks.len(), height]).transpose().flattened())?;
        Rows::new([height, width], &woven.starts.slice(s![..;blocks.len() as isize])?, &woven.columns, woven.values)
    };
    let bands = blocks.chunk_by(|own, next| own.0[0] == next.0[0]).map(band).collect::<Result<Vec<_>>>()?;
    let whole = stacked(&bands.iter().map(|band| (band, 0)).collect::<Vec<_>>(), width)?;
    Ok(Matrix::from(whole).transposed_if(is_transposed))
}

/// Where each row or column of blocks starts, and where the last ends.
fn edges(blocks: &[([usize; 2], Matrix)], axis: usize) -> Result<Vec<usize>> {
    let mut lengths = vec![None; blocks.iter().map(|(place, _)| place[axis] + 1).max().unwrap_or(0)];
    for (place, block) in blocks {
        let (own, length) = (block.shape()[axis], *lengths[place[axis]].get_or_insert(block.shape()[axis]));
        if own != length {
            let (place, lines) = (ShapeText(place), ["rows", "columns"][axis]);
            bail!(Shape, "sparse: the block at {place} has {own} {lines}, and one in line with it has {length}");
        }
    }
    let mut edges = vec![0usize];
    for length in lengths {
        match edges[edges.len() - 1] + length.unwrap_or(0) {
            edge if edge < isize::MAX as usize => edges.push(edge),
            _ => bail!(Shape, "sparse: the joined matrix would be too large"),
        }
    }
    Ok(edges)
}

/// One piece below another, each moved to the right by so many columns.
fn stacked(pieces: &[(&Rows, usize)], width: usize) -> Result<Rows> {
    if let [(only, _)] = pieces
        && only.shape[1] == width
    {
        return Ok((*only).clone());
    }
    let (device, mut height, mut count) = (pieces[0].0.values.device(), 0, 0);
    let (mut starts, mut columns) = (vec![Array::zeros([1], DType::Int64, device)?], Vec::new());
    for &(piece, shift) in pieces {
        starts.push(piece.starts.slice(s![1..])?.astype(DType::Int64)? + count);
        columns.push(piece.columns.astype(index_type(width))? + shift);
        (height, count) = (height + piece.shape[0], count + piece.count());
    }
    let values = concat(pieces.iter().map(|(piece, _)| &piece.values), 0)?;
    values.eval()?;
    Rows::new([height, width], &concat(starts, 0)?, &concat(columns, 0)?, values)
}
