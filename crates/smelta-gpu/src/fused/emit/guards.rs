//! Tests of guards, and the path through a kernel's interior that needs none.

use std::mem::take;

use super::Emitter;
use super::indices::{Point, Varies};

impl Emitter<'_> {
    /// The bounds that an access must be tested against, each with its axis.
    pub(super) fn bounds(&self, access: u16) -> impl Iterator<Item = (usize, usize)> {
        let guard = self.variant.patterns[usize::from(access)].guard.iter().filter(|_| !self.is_inside);
        guard.map(|&bound| (bound, self.variant.bounds[bound]))
    }

    /// The condition that a point is within the guard of an access, if there is any doubt.
    pub(super) fn guard(&self, access: u16, point: Point) -> Option<String> {
        let test = |(bound, axis)| format!("WITHIN({}, p.bound{bound})", self.index(axis, point));
        self.bounds(access).map(test).reduce(|all, next| format!("({all} & {next})"))
    }

    /// Has a work-item whose points are all in the interior do the program as it is there, and return.
    pub(super) fn interior(&mut self) {
        let variant = self.variant;
        let mut tests = Vec::new();
        for axis in (0..variant.rank).filter(|axis| variant.bounds.contains(axis)) {
            let points = self.points(Varies::OUTER).into_iter();
            tests.extend(points.map(|point| format!("WITHIN({}, p.interior{axis})", self.index(axis, point))));
        }
        tests.sort();
        tests.dedup();
        let program = self.program.assuming(|access| Some(variant.patterns[usize::from(access)].is_inside));
        let mut inside = Emitter::for_part(&program, variant, true);
        (inside.functions, inside.body) = (take(&mut self.functions), take(&mut self.body));
        line!(inside, "if ({}) {{", tests.join(" & "));
        inside.compute_and_store();
        line!(inside, "return;");
        line!(inside, "}}");
        (self.functions, self.body) = (inside.functions, inside.body);
    }
}
