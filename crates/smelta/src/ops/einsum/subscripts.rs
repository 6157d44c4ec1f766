//! The subscripts of an Einstein summation, and the label that they give each axis.

use smallvec::SmallVec;
use smelta_core::{MAX_RANK, Result, bail};

use super::NAME;

/// A letter's code, or a number from a list. The axes under an ellipsis count up to −1.
pub(super) type Label = isize;
pub(super) type Labels = SmallVec<[Label; 4]>;

/// The subscripts of one operand, or of the result.
#[derive(Default)]
pub struct Sublist {
    named: Labels,
    /// How many of those come before the ellipsis.
    ellipsis: Option<usize>,
}

impl Sublist {
    /// Adds a subscript.
    pub fn push(&mut self, number: isize) -> Result<()> {
        if number < 0 {
            bail!(InvalidArgument, "{NAME}: a subscript is {number}, and can't be negative");
        }
        self.named.push(number);
        Ok(())
    }

    /// Adds the ellipsis.
    pub fn push_ellipsis(&mut self) -> Result<()> {
        if self.ellipsis.replace(self.named.len()).is_some() {
            bail!(InvalidArgument, "{NAME}: the subscripts of an array can have at most one ellipsis");
        }
        Ok(())
    }

    fn parse(text: &str) -> Result<Self> {
        let (mut sublist, mut rest) = (Self::default(), text.as_bytes());
        loop {
            rest = match rest {
                [] => return Ok(sublist),
                [b' ', rest @ ..] => rest,
                [b'.', b'.', b'.', rest @ ..] => sublist.push_ellipsis().map(|()| rest)?,
                [letter, rest @ ..] if letter.is_ascii_alphabetic() => sublist.push((*letter).into()).map(|()| rest)?,
                _ => bail!(InvalidArgument, "{NAME}: the subscripts {text:?} must be letters, or an ellipsis"),
            };
        }
    }

    /// The labels, with so many axes under the ellipsis.
    fn labels(&self, hidden: usize) -> Labels {
        let (before, after) = self.named.split_at(self.ellipsis.unwrap_or(0));
        before.iter().copied().chain(-(hidden as Label)..0).chain(after.iter().copied()).collect()
    }
}

/// Those of a whole summation.
pub struct Subscripts {
    /// Each operand's.
    pub inputs: SmallVec<[Sublist; 2]>,
    /// The result's, unless they are left to the rule.
    pub output: Option<Sublist>,
}

impl Subscripts {
    /// From text such as `ij,jk->ik`.
    pub fn parse(text: &str) -> Result<Self> {
        let arrow = text.as_bytes().windows(2).position(|pair| pair == b"->");
        let inputs = text[..arrow.unwrap_or(text.len())].split(',').map(Sublist::parse).collect::<Result<_>>()?;
        Ok(Self { inputs, output: arrow.map(|arrow| Sublist::parse(&text[arrow + 2..])).transpose()? })
    }

    /// The labels of operands that have these ranks, and those of the result.
    pub(super) fn resolve(
        &self,
        ranks: impl ExactSizeIterator<Item = usize>,
    ) -> Result<(SmallVec<[Labels; 2]>, Labels)> {
        if ranks.len() != self.inputs.len() {
            let (named, given) = (self.inputs.len(), ranks.len());
            bail!(InvalidArgument, "{NAME}: the subscripts name {named} operands, and there are {given}");
        }
        let (mut inputs, mut broadcast) = (SmallVec::<[Labels; 2]>::new(), 0);
        for (sublist, rank) in self.inputs.iter().zip(ranks) {
            let named = sublist.named.len();
            if rank < named || rank > named && sublist.ellipsis.is_none() {
                bail!(Shape, "{NAME}: an operand has {rank} axes, and subscripts for {named}");
            }
            broadcast = broadcast.max(rank - named);
            inputs.push(sublist.labels(rank - named));
        }
        let all = || self.inputs.iter().flat_map(|sublist| sublist.named.iter().copied());
        let count = |label: Label| all().filter(|&other| other == label).count();
        let output = match &self.output {
            None => {
                let mut named: Labels = all().filter(|&label| count(label) == 1).collect();
                named.sort_unstable();
                Sublist { named, ellipsis: None }.labels(broadcast)
            }
            Some(Sublist { ellipsis: None, .. }) if broadcast > 0 => {
                bail!(Shape, "{NAME}: the result needs an ellipsis for the axes that the operands' ellipses stand for")
            }
            Some(sublist @ Sublist { named, .. }) => {
                if (0..named.len()).any(|nth| named[..nth].contains(&named[nth]) || count(named[nth]) == 0) {
                    let rule = "each of the result's subscripts must occur once there, and in an operand too";
                    bail!(InvalidArgument, "{NAME}: {rule}");
                }
                sublist.labels(broadcast)
            }
        };
        if output.len() > MAX_RANK {
            bail!(Shape, "{NAME}: {} axes are more than the limit of {MAX_RANK}", output.len());
        }
        Ok((inputs, output))
    }
}
