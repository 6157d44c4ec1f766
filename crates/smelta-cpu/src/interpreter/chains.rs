//! Finding the operations that can share a [loop](crate::loops::chain).

use smelta_core::{DType, Id, Instr, Op, Program};

use crate::loops::chain::{Head, Tail};

/// How a value is computed, where it isn't by its own operation alone.
#[derive(Clone, Copy)]
pub enum Link {
    Alone,
    /// Within the loop of the one value that uses it.
    Absorbed,
    Chain {
        head: Head,
        tail: Tail,
        operands: [Id; 3],
    },
}

/// The link of each value. Two values may join only if they are computed `alike`: as often, over the same lanes.
pub fn find(program: &Program, alike: impl Fn(Id, Id) -> bool) -> Vec<Link> {
    let mut uses = vec![0u32; program.values.len()];
    let operands = program.values.iter().flat_map(|value| value.instr.operands());
    for &id in operands.chain(program.stores.iter().map(|store| &store.value)) {
        uses[usize::from(id)] += 1;
    }
    let mut links = vec![Link::Alone; program.values.len()];
    for (id, value) in program.ids().zip(&program.values) {
        let (Instr::Apply { op, operands: [x, y, _] }, DType::Float32 | DType::Float64) = (value.instr, value.dtype)
        else {
            continue;
        };
        // An operand as the head of a chain, if this value accounts for all its uses.
        let as_head = |operand: Id, times: u32| match (links[usize::from(operand)], program.value(operand).instr) {
            _ if uses[usize::from(operand)] != times || !alike(operand, id) => None,
            (Link::Chain { head, tail: Tail::None, operands: [x, y, _] }, _) => Some((head, x, y)),
            (Link::Alone, Instr::Apply { op, operands: [x, y, _] }) => Some((Head::of(op)?, x, y)),
            _ => None,
        };
        let joined = if op == Op::Square || (op == Op::Multiply && x == y) {
            let difference = as_head(x, op.arity() as u32).filter(|&(head, ..)| head == Head::Subtract);
            difference.map(|(_, a, b)| (x, Head::SquaredDifference, Tail::None, [a, b, a]))
        } else {
            // The later operand is tried first, as its own operands were only just computed.
            [(1, y, x), (0, x, y)].into_iter().find_map(|(nth, inner, other)| {
                let (tail, (head, a, b)) = (Tail::of(op, nth)?, as_head(inner, 1)?);
                Some((inner, head, tail, [a, b, other]))
            })
        };
        if let Some((inner, head, tail, operands)) = joined {
            links[usize::from(inner)] = Link::Absorbed;
            links[usize::from(id)] = Link::Chain { head, tail, operands };
        }
    }
    links
}
