//! The passes of a kernel with reductions.

use smelta_core::{DType, Id, Reduction, Store};

use super::Emitter;
use super::functions::literal;
use super::indices::{Point, Varies};
use crate::fused::variant::Walk;
use crate::prelude::c_type;

/// The most words that a work-item swaps at once.
const MAX_SWAPPED_WORDS: usize = 8;
pub(crate) const SCRATCH_BYTES_PER_ITEM: usize = 4 * MAX_SWAPPED_WORDS;

/// A work-item's running result of one reduction, at one outer point.
struct Total {
    id: Id,
    op: Reduction,
    operand: Id,
    dtype: DType,
    point: Point,
    /// Its variable. The position, if it has one, is that with `_at` added.
    name: String,
}

impl Emitter<'_> {
    /// Writes every pass and store, and returns the words of local memory that each work-item needs.
    pub(super) fn passes(&mut self, walk: Walk) -> usize {
        let program = self.program;
        let passes_before = program.passes_before();
        let (along_row, per_row): (Vec<Store>, Vec<Store>) =
            program.stores.iter().partition(|store| self.access_varies(store.access).along_row());
        if walk.is_resident {
            line!(self, "const index_t block = first_block;");
            self.locate_step(walk);
        }
        let mut scratch_words = 1;
        for pass in 0..=passes_before.iter().copied().max().unwrap_or(0) {
            let stores: Vec<_> =
                along_row.iter().copied().filter(|s| passes_before[usize::from(s.value)] == pass).collect();
            let reductions = program.reductions().filter(|&(id, ..)| passes_before[usize::from(id)] == pass + 1);
            let totals: Vec<_> = reductions.flat_map(|reduction| self.totals(reduction)).collect();
            if !(stores.is_empty() && totals.is_empty()) {
                self.pass(walk, &totals, &stores);
                scratch_words = scratch_words.max(self.combine(&totals));
            }
        }
        self.compute(per_row.iter().map(|store| store.value), |_| true);
        per_row.into_iter().for_each(|store| self.store(store, Some("leads_row")));
        scratch_words
    }

    fn totals(&self, (id, op, operand): (Id, Reduction, Id)) -> Vec<Total> {
        let dtype = self.program.value(operand).dtype;
        let total = |point| Total { id, op, operand, dtype, point, name: format!("total_{}", self.name(id, point)) };
        self.points(Varies::OUTER).into_iter().map(total).collect()
    }

    /// One trip along the row, which folds `totals` and makes `stores`.
    fn pass(&mut self, walk: Walk, totals: &[Total], stores: &[Store]) {
        let roots = || totals.iter().map(|total| total.operand).chain(stores.iter().map(|store| store.value));
        self.compute(roots(), |varies| !varies.along_row());
        for Total { op, dtype, name, .. } in totals {
            // Mesa's compiler crashes on a choice between a narrow integer and a constant, so this hides that it is one.
            let zero = if matches!(dtype, DType::Int8 | DType::Int16) { " + (p.items == 0)" } else { "" };
            let (c_type, start) = (c_type(*dtype), literal(op.identity(*dtype), *dtype));
            line!(self, "const {c_type} start_{name} = {start}{zero}; {c_type} {name} = start_{name};");
            if op.finds_position() {
                // If nothing beats the identity, every element equals it, and the first is at 0.
                line!(self, "index_t {name}_at = 0;");
            }
        }
        let outside_loop = (self.known.clone(), self.vectors.clone());
        if !walk.is_resident {
            line!(self, "FOR_EACH_STEP({}) {{", walk.unroll);
            self.locate_step(walk);
        }
        self.compute(roots(), |_| true);
        totals.iter().for_each(|total| self.fold_step(total));
        stores.iter().for_each(|&store| self.store(store, None));
        if !walk.is_resident {
            line!(self, "}}");
            (self.known, self.vectors) = outside_loop;
        }
    }

    /// Folds the points of one step into a total.
    fn fold_step(&mut self, Total { op, operand, dtype, point: outer, name, .. }: &Total) {
        let mut terms = Vec::new();
        for point in self.points(Varies::ROW) {
            let value = self.name(*operand, outer.in_row(point));
            let exists = self.conditions(point, Varies::ROW).pop();
            if op.finds_position() {
                let beats = self.functions.beats(*op, *dtype, &value, name);
                let (exists, at) =
                    (exists.map(|exists| exists + " && ").unwrap_or_default(), self.position_in_row(point));
                line!(self, "if ({exists}{beats}) {{ {name} = {value}; {name}_at = {at}; }}");
            } else {
                terms.push((exists, value));
            }
        }
        // Neighbours are added first, and are masked together where they exist together.
        let masked = |(exists, value): &(Option<String>, String)| match exists {
            Some(exists) => format!("({exists} ? {value} : start_{name})"),
            None => value.clone(),
        };
        while terms.len() > 1 {
            let mut add = |pair: &[(Option<String>, String)]| {
                let is_shared = pair[0].0 == pair[1].0;
                let values = [0, 1].map(|nth| if is_shared { pair[nth].1.clone() } else { masked(&pair[nth]) });
                (pair[0].0.clone().filter(|_| is_shared), self.functions.apply(op.combine(), *dtype, *dtype, &values))
            };
            terms = terms.chunks_exact(2).map(&mut add).collect();
        }
        if let Some(term) = terms.first().map(masked) {
            let folded = self.functions.apply(op.combine(), *dtype, *dtype, &[name.clone(), term]);
            line!(self, "{name} = {folded};");
        }
    }

    /// Combines the totals of the work-items that share a row, and returns the most words swapped at once.
    fn combine(&mut self, totals: &[Total]) -> usize {
        let index_type = if self.variant.is_wide { DType::UInt64 } else { DType::UInt32 };
        let variables = |total: &Total| {
            let position = total.op.finds_position().then(|| (format!("{}_at", total.name), index_type));
            [(total.name.clone(), total.dtype)].into_iter().chain(position)
        };
        let words =
            |total: &Total| variables(total).flat_map(|(name, dtype)| to_words(&name, dtype)).collect::<Vec<_>>();
        let mut most = 0;
        for batch in totals.chunks(MAX_SWAPPED_WORDS / totals.iter().map(|total| words(total).len()).max().unwrap_or(1))
        {
            let words: Vec<_> = batch.iter().flat_map(words).collect();
            most = most.max(words.len());
            line!(self, "FOR_EACH_PARTNER(mask) {{");
            line!(self, "u32 words[] = {{{}}};", words.join(", "));
            line!(self, "SWAP(words, {}, mask);", words.len());
            let mut next_word = 0;
            for (name, dtype) in batch.iter().flat_map(variables) {
                line!(self, "const {} other_{name} = {};", c_type(dtype), from_words(&mut next_word, dtype));
            }
            batch.iter().for_each(|total| self.merge_with_partner(total));
            line!(self, "}}");
        }
        for Total { id, op, point, name, .. } in totals {
            let result = if op.finds_position() { format!("(i64){name}_at") } else { name.clone() };
            line!(self, "const {} {} = {result};", c_type(self.program.value(*id).dtype), self.name(*id, *point));
            self.known[usize::from(*id)] = true;
        }
        most
    }

    fn merge_with_partner(&mut self, Total { op, dtype, name, .. }: &Total) {
        let other = format!("other_{name}");
        if op.finds_position() {
            let wins = self.functions.beats(*op, *dtype, &other, name);
            let loses = self.functions.beats(*op, *dtype, name, &other);
            line!(
                self,
                "if ({wins} || (!{loses} && {other}_at < {name}_at)) {{ {name} = {other}; {name}_at = {other}_at; }}"
            );
        } else {
            let merged = self.functions.apply(op.combine(), *dtype, *dtype, &[name.clone(), other]);
            line!(self, "{name} = {merged};");
        }
    }
}

/// The 32-bit words of a value.
fn to_words(value: &str, dtype: DType) -> Vec<String> {
    match dtype {
        _ if dtype.is_complex() => ["re", "im"].map(|part| to_words(&format!("{value}.{part}"), dtype.real())).concat(),
        DType::Float32 => vec![format!("as_uint({value})")],
        DType::Float64 => to_words(&format!("as_ulong({value})"), DType::UInt64),
        _ if dtype.size() == 8 => vec![format!("(u32){value}"), format!("(u32)({value} >> 32)")],
        _ => vec![format!("(u32){value}")],
    }
}

/// An initialiser that undoes [`to_words`], taking from the array `words` at `next`.
fn from_words(next: &mut usize, dtype: DType) -> String {
    let mut part = |dtype| from_words(next, dtype);
    match dtype {
        _ if dtype.is_complex() => format!("{{{}, {}}}", part(dtype.real()), part(dtype.real())),
        DType::Float32 => format!("as_float({})", part(DType::UInt32)),
        DType::Float64 => format!("as_double({})", part(DType::UInt64)),
        _ if dtype.size() == 8 => format!("({} | (u64){} << 32)", part(DType::UInt32), part(DType::UInt32)),
        _ => {
            *next += 1;
            format!("({})words[{}]", c_type(dtype), *next - 1)
        }
    }
}
