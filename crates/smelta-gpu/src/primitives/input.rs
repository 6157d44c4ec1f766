//! The input of a kernel, as `input.cl` reads it.

use smelta_core::{Input, Producer};

use crate::fused::ProducerSpec;
use crate::routine::Routine;
use crate::script::{Script, Start};

/// An [`Input`] that a script can name.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Stored(Start),
    /// From this position on.
    Produced(Producer<'a>, usize),
}

impl<'a> From<Input<'a>> for Source<'a> {
    fn from(input: Input<'a>) -> Self {
        match input {
            Input::Stored(elements) => Self::Stored(elements.into()),
            Input::Produced(producer) => Self::Produced(producer, 0),
        }
    }
}

impl From<Start> for Source<'_> {
    fn from(start: Start) -> Self {
        Self::Stored(start)
    }
}

impl Source<'_> {
    /// The position of its first element, which the kernel must seek.
    pub fn offset(self) -> usize {
        let (Self::Stored(Start(_, offset)) | Self::Produced(_, offset)) = self;
        offset
    }

    pub fn skip(mut self, count: usize) -> Self {
        let (Self::Stored(Start(_, offset)) | Self::Produced(_, offset)) = &mut self;
        *offset += count;
        self
    }

    /// Completes a script's last launch, which reads this as elements of `c_type`, and lacks the arguments for that.
    pub fn feed(self, script: &mut Script, c_type: &'static str) {
        let launch = script.launches.last_mut().expect("there is a launch to feed");
        let Routine::Builtin(kernel) = &mut launch.routine else { unreachable!("only a primitive has an input") };
        match self {
            Self::Stored(Start(place, _)) => {
                launch.places.insert(0, place);
                kernel.reads(c_type, None);
            }
            Self::Produced(producer, _) => {
                let (spec, parameters) = ProducerSpec::new(producer.kernel);
                launch.places.insert_many(0, spec.variant.buffers().iter().map(|&nth| producer.buffers[nth].into()));
                launch.structs.push(parameters[..].into());
                kernel.reads(c_type, Some(spec));
            }
        }
    }
}
