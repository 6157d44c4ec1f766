//! Working on a file's blocks on all threads, while the next ones are read.

use std::sync::Mutex;

use encoding_rs::Encoding;
use smelta_boost::Host;
use smelta_core::Result;

use crate::decoding;

/// The bytes in a block, unless one row has more. Its numbers then fit the second level of cache, or nearly.
pub(crate) const BLOCK_BYTES: usize = 1 << 19;

/// Some whole rows, as the file has them.
pub(crate) struct Block {
    pub nth: usize,
    pub bytes: Vec<u8>,
    /// The number of its first line, from 1, or of its first row in a binary file, from 0.
    pub first_line: usize,
    /// The byte that lines are counted by.
    pub line_end: u8,
    /// The one that it was decoded from, if it is text.
    pub encoding: Option<&'static Encoding>,
}

impl Block {
    pub fn line_at(&self, offset: usize) -> usize {
        self.first_line + memchr::memchr_iter(self.line_end, &self.bytes[..offset]).count()
    }

    /// Refuses text with bytes that didn't fit its encoding.
    pub fn checked(&self) -> Result<&Self> {
        match self.encoding.map(|encoding| (encoding, decoding::check(&self.bytes))) {
            Some((encoding, Err(offset))) => Err(decoding::misfit(self.line_at(offset), encoding)),
            _ => Ok(self),
        }
    }
}

pub(crate) type Blocks<'a> = Box<dyn Iterator<Item = Result<Block>> + Send + 'a>;

/// Gives `sink` what `work` makes of each block, in order. So the error is always the file's first.
pub(crate) fn each<T: Send>(
    host: Host,
    mut blocks: Blocks,
    work: &(dyn Fn(&Block) -> Result<T> + Sync),
    sink: &mut dyn FnMut(T) -> Result<()>,
) -> Result<()> {
    let size = (4 * host.threads()).clamp(8, 64);
    let mut batch: Vec<_> = blocks.by_ref().take(size).collect();
    while !batch.is_empty() {
        let ahead = Mutex::new((&mut blocks, Vec::new()));
        let results = host.map(1 + batch.len(), 1, &|task| match task.start.checked_sub(1) {
            Some(nth) => Some(batch[nth].as_ref().map_err(Clone::clone).and_then(Block::checked).and_then(work)),
            None => {
                let (blocks, next) = &mut *ahead.lock().expect("one task takes it");
                next.extend(blocks.take(size));
                None
            }
        });
        results.into_iter().flatten().try_for_each(|result| sink(result?))?;
        batch = ahead.into_inner().expect("that task has ended").1;
    }
    Ok(())
}
