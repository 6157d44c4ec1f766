//! Matrix Market files. Nothing is allocated by the header's word: what is read grows with the lines that are there.

mod header;
mod read;
mod write;

pub use self::header::{Field, Header, Symmetry};
pub use self::read::{Entries, Reader};
pub use self::write::{Listing, Values, write};
