//! What a column's cells mean. Files and frames share all of this.

pub(crate) mod codes;
pub(crate) mod key;
pub(crate) mod known;
pub(crate) mod names;
pub(crate) mod tally;
