//! Why a value goes to memory.

use std::fmt;

/// Why a value is stored, and not just computed where it is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    Requested,
    Depth,
    Backlog,
    Length,
    Arguments,
    MemoryPressure,
    Temporaries,
    Overwritten,
    AskedAgain,
    Held,
    Rounding,
    Shared,
    CostlyBroadcast,
    LongRow,
    OtherAxes,
    Reshape,
    Joined,
    Piece,
    Assigned,
    Overlap,
    Lent,
    Table,
    Masked,
    Factor,
    Product,
    Window,
    Filtered,
    Unfused,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Requested => "requested",
            Self::Depth => "the chain of pending operations reached the depth limit",
            Self::Backlog => "small results from many turns of a loop were waiting, each on a large value",
            Self::Length => "the kernel reached the limit on its count of nodes",
            Self::Arguments => "the kernel's arguments would pass the device's limit in bytes",
            Self::MemoryPressure => "memory pressure: its pending inputs held more than it takes",
            Self::Temporaries => "memory pressure: the kernel's temporary inputs would be too large together",
            Self::Overwritten => "its input was about to be assigned to",
            Self::AskedAgain => "it was asked for a second time",
            Self::Held => "it is still held, and costs a reduction to compute again",
            Self::Rounding => "it may be needed again, and another kernel might fold it in another order",
            Self::Shared => "it is used in several places, and cheaper to store than to compute again",
            Self::CostlyBroadcast => "it is broadcast, and too costly to compute for each repeat",
            Self::LongRow => "its reduction is broadcast back over more than one group can finish quickly",
            Self::OtherAxes => "its reduction runs over other axes than its consumer's",
            Self::Reshape => "it is read through a reshape that strides can't follow",
            Self::Joined => "it is joined from pieces that guards can't choose among, or too many",
            Self::Piece => "it is needed under a guard, which a reduction or a look-up can't follow",
            Self::Assigned => "it is assigned to in place",
            Self::Overlap => "it reads elements that its assignment overwrites",
            Self::Lent => "its memory is shared with another library",
            Self::Table => "it is read at computed indices",
            Self::Masked => "a mask picks from it",
            Self::Factor => "it is a factor of a matrix product, which reads it many times",
            Self::Product => "it is a matrix product, which only one element-wise kernel can join",
            Self::Window => "a filter reads it, whose tiles can't compute it, or only at a greater cost",
            Self::Filtered => "it is filtered, and its tiles can't serve all that needs it, or only at a greater cost",
            Self::Unfused => "SMELTA_FUSE=0",
        })
    }
}
