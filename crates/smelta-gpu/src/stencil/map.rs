//! An element-wise stage of a stencil's kernel.

use smelta_core::stencil::Shift;
use smelta_core::{Access, Id, Instr, Kernel};

use super::source::{Writer, digits, line, position};
use crate::prelude::c_type;

/// A work-item has the loads of several cells in flight, in up to this many registers.
const MOST_WORDS: usize = 32;
/// The most instructions in the unrolled code for those cells.
const MOST_COST: usize = 400;

/// The fewest work-items that take neighbouring cells.
const FEWEST_LANES: usize = 16;

/// A group's work-items as a grid that steps over a region's rows and columns. Each then finds a row or a column once
/// for several cells, with no division.
struct Grid {
    lengths: [usize; 2],
    lanes: [usize; 2],
}

impl Grid {
    fn new(rows: usize, columns: usize, group_size: usize) -> Self {
        let widths = (1..=columns).map(|turns| columns.div_ceil(turns)).filter(|&width| width <= group_size);
        let widths = widths.enumerate().take_while(|&(nth, width)| nth == 0 || width >= FEWEST_LANES);
        // Narrow rows waste some of each line of the cache.
        let cost =
            |width: usize| rows.div_ceil(group_size / width) * columns.div_ceil(width) * (8 + usize::from(width < 32));
        let width = widths.map(|(_, width)| width).min_by_key(|&width| cost(width)).expect("one cell fits a group");
        Self { lengths: [rows, columns], lanes: [group_size / width, width] }
    }
}

impl Writer<'_> {
    pub(super) fn map(&mut self, stage: usize, kernel: &Kernel, shifts: &[Option<Shift>], first_scalar: usize) {
        let (program, region) = (&kernel.program, self.stencil.region(stage));
        let split =
            (0..region.len()).rfind(|&axis| region[axis..].iter().product::<usize>() >= FEWEST_LANES).unwrap_or(0);
        let grid = Grid::new(region[..split].iter().product(), region[split..].iter().product(), self.group_size);
        let places = [digits("row", &region[..split]), digits("column", &region[split..])].concat();

        let mut locate = String::from("const u32 row = ROW, column = COLUMN;");
        for (axis, place) in places.iter().enumerate() {
            let (halo, extent) = (self.stencil.halos[stage][axis].start, &self.extents[stage][axis]);
            // Past the ends of its array it repeats some element, which no result depends on.
            locate += &format!("\n        const Index wanted{axis} = start{axis} + (Index)({halo}) + {place};");
            locate += &format!(" const Index i{axis} = min(wanted{axis}, {extent} - 1);");
        }
        let reach = |(access, shift): (&Access, &Option<Shift>)| {
            let position = match shift {
                Some(Shift { layer, by }) => {
                    format!(
                        "{} + {}",
                        self.corner(stage, *layer, |axis| by[axis]),
                        position(&places, &self.strides(*layer))
                    )
                }
                None => self.position_in_buffer(access),
            };
            (position, self.guard(access))
        };
        let reached: Vec<_> = kernel.accesses.iter().zip(shifts).map(reach).collect();

        let (mut fetched, mut computed, mut words, mut cost) = (Vec::new(), Vec::new(), 0, 0);
        for id in program.ids() {
            let (value, name) = (program.value(id), |id: &Id| format!("v{id}"));
            let nth_position = |writer: &mut Self, access: u16, nth: u16| match &reached[usize::from(access)].0 {
                position if nth == 0 => position.clone(),
                position => format!("{position} + {}", writer.index(nth as isize * kernel.access(access).inner_stride)),
            };
            let expression = match value.instr {
                Instr::Load { access, nth } => match (&shifts[usize::from(access)], kernel.access(access).buffer) {
                    (Some(Shift { layer, .. }), _) => format!("layer{layer}[{}]", reached[usize::from(access)].0),
                    (None, buffer) => {
                        let (buffer, guard) = (buffer.expect("a load has a buffer"), &reached[usize::from(access)].1);
                        self.buffers.insert(buffer, (value.dtype, false));
                        fetched
                            .push((id, format!("buffer{buffer}[{guard} ? {} : 0]", nth_position(self, access, nth))));
                        words += value.dtype.size().div_ceil(4);
                        format!("fetched{id}[nth]")
                    }
                },
                Instr::Index { access, nth } => format!("(i64)({})", nth_position(self, access, nth)),
                Instr::Within { access } => reached[usize::from(access)].1.clone(),
                Instr::Scalar(number) => self.fields.scalar(value.dtype, first_scalar + usize::from(number)),
                Instr::Apply { op, operands } => {
                    let names: Vec<_> = value.instr.operands().iter().map(name).collect();
                    cost += op.cost() as usize;
                    self.functions.apply(op, program.value(operands[0]).dtype, value.dtype, &names)
                }
                _ => unreachable!("a stage has no look-up or reduction"),
            };
            computed.push(format!("const {} v{id} = {expression};", c_type(value.dtype)));
        }

        let most = (MOST_WORDS / words.max(1)).min(MOST_COST / (cost + program.values.len())).max(1);
        let Grid { lengths: [rows, columns], lanes: [down, across] } = grid;
        let even_share = |turns: usize, most: usize| turns.div_ceil(turns.div_ceil(most));
        let wide = even_share(columns.div_ceil(across), most);
        let tall = even_share(rows.div_ceil(down), most / wide);
        let batch = tall * wide;
        line!(self, "#define ROW LOCAL_ID / {across} + top + nth / {wide} * {down}");
        line!(self, "#define COLUMN LOCAL_ID % {across} + left + nth % {wide} * {across}");
        line!(self, "if (LOCAL_ID < {}) {{", down * across);
        line!(self, "  DONT_UNROLL for (u32 top = 0; top < {rows}; top += {})", tall * down);
        line!(self, "  DONT_UNROLL for (u32 left = 0; left < {columns}; left += {}) {{", wide * across);
        for (id, _) in &fetched {
            line!(self, "    {} fetched{id}[{batch}];", c_type(program.value(*id).dtype));
        }
        line!(self, "    UNROLL for (u32 nth = 0; nth < {batch}; nth++) {{\n        {locate}");
        fetched.iter().for_each(|(id, load)| line!(self, "    fetched{id}[nth] = {load};"));
        line!(self, "    }}");
        line!(self, "    UNROLL for (u32 nth = 0; nth < {batch}; nth++) {{\n        {locate}");
        let [all_rows, all_columns] = [rows % (tall * down), columns % (wide * across)].map(|rest| u8::from(rest == 0));
        line!(self, "    if (({all_rows} || row < {rows}) && ({all_columns} || column < {columns})) {{");
        computed.iter().for_each(|text| line!(self, "      {text}"));
        for store in &program.stores {
            let ((position, guard), value) = (&reached[usize::from(store.access)], store.value);
            if let Some(Shift { layer, .. }) = shifts[usize::from(store.access)] {
                line!(self, "      layer{layer}[{position}] = v{value};");
                continue;
            }
            let buffer = kernel.access(store.access).buffer.expect("a store has a buffer");
            let exists: String = (0..region.len()).map(|axis| format!("wanted{axis} == i{axis} && ")).collect();
            self.buffers.insert(buffer, (program.value(value).dtype, true));
            line!(self, "      if ({exists}{guard}) buffer{buffer}[{position}] = v{value};");
        }
        line!(self, "    }}\n        }}\n      }}\n    }}\n#undef ROW\n#undef COLUMN");
    }

    fn position_in_buffer(&mut self, access: &Access) -> String {
        let mut sum = self.index(access.offset);
        for (axis, &stride) in access.strides.iter().enumerate() {
            match stride {
                0 => {}
                1 => sum += &format!(" + i{axis}"),
                _ => sum += &format!(" + i{axis} * {}", self.index(stride)),
            }
        }
        sum
    }

    fn guard(&mut self, access: &Access) -> String {
        let mut all = String::from("(1");
        for bound in &access.guard {
            let [start, length] = [bound.start, bound.length()].map(|number| self.index(number as isize));
            all += &format!(" & (i{} - {start} < {length})", bound.axis);
        }
        all + ")"
    }
}
