//! Recorded launches.

use vulp_runtime::Context;

use super::{Backend, interpreter};
use crate::{Error, Result};

/// A recording that is being made.
pub(crate) enum Tape {
    Vulkan(Context, vulp_runtime::Recorder),
    Interpreted(Vec<interpreter::Launch>),
}

/// A finished one.
pub(crate) enum Sequence {
    Vulkan(Context, vulp_runtime::Recording),
    Interpreted(Vec<interpreter::Launch>),
}

impl Backend {
    pub(crate) fn tape(&self) -> Tape {
        self.context()
            .map_or(Tape::Interpreted(Vec::new()), |context| Tape::Vulkan(context.clone(), context.recorder()))
    }
}

impl Tape {
    pub(crate) fn finish(self) -> Result<Sequence> {
        match self {
            Self::Vulkan(context, recorder) => {
                Ok(Sequence::Vulkan(context, recorder.finish().map_err(Error::runtime)?))
            }
            Self::Interpreted(launches) => Ok(Sequence::Interpreted(launches)),
        }
    }
}

impl Sequence {
    pub(crate) fn replay(&self) -> Result<()> {
        match self {
            Self::Vulkan(context, recording) => context.replay(recording).map_err(Error::runtime),
            Self::Interpreted(launches) => launches.iter().try_for_each(interpreter::Launch::run),
        }
    }
}
