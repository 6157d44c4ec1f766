//! The struct of sizes, strides, scalars and weights that a stencil's kernel takes.

use std::cmp::Reverse;
use std::ops::Range;

use smelta_core::DType;

use crate::prelude::c_type;

#[derive(Default)]
pub(super) struct Fields(Vec<Field>);

struct Field {
    dtype: DType,
    /// Its declarator.
    name: String,
    bytes: Vec<u8>,
    /// The number of the launch's scalar that it holds, if it does.
    scalar: Option<usize>,
}

/// The bytes of the struct, and the place in them of each scalar of a launch.
pub(super) struct Parameters {
    pub bytes: Vec<u8>,
    pub scalars: Vec<(usize, Range<usize>)>,
}

impl Fields {
    /// Adds a field with the element at the start of `bits`, and gives its expression.
    pub fn element(&mut self, dtype: DType, bits: &[u8]) -> String {
        self.push(dtype, "", bits[..dtype.size()].into(), None)
    }

    pub fn scalar(&mut self, dtype: DType, number: usize) -> String {
        self.push(dtype, "", vec![0; dtype.size()], Some(number))
    }

    pub fn array(&mut self, dtype: DType, bytes: Vec<u8>) -> String {
        self.push(dtype, &format!("[{}]", bytes.len() / dtype.size()), bytes, None)
    }

    fn push(&mut self, dtype: DType, length: &str, bytes: Vec<u8>, scalar: Option<usize>) -> String {
        let number = self.0.len();
        self.0.push(Field { dtype, name: format!("field{number}{length}"), bytes, scalar });
        format!("p.field{number}")
    }

    /// The declarations and the bytes. The widest come first and the end is filled, so no compiler adds padding.
    pub fn finish(mut self) -> (String, Parameters) {
        self.0.sort_by_key(|field| Reverse(field.dtype.size()));
        let (size, widest) = (self.0.iter().map(|field| field.bytes.len()).sum::<usize>(), self.0[0].dtype.size());
        self.array(DType::UInt8, vec![0; widest - size % widest]);
        let (mut text, mut parameters) = (String::new(), Parameters { bytes: Vec::new(), scalars: Vec::new() });
        for Field { dtype, name, bytes, scalar } in self.0 {
            text += &format!("    {} {name};\n", c_type(dtype));
            let start = parameters.bytes.len();
            parameters.scalars.extend(scalar.map(|number| (number, start..start + bytes.len())));
            parameters.bytes.extend(bytes);
        }
        (text, parameters)
    }
}
