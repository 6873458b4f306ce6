//! What a pass may look at besides the kernel.

use crate::{LaunchShape, MathLibrary, Target};

/// All that one compilation is for, and with.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub shape: LaunchShape,
    pub target: &'a Target,
    pub library: &'a dyn MathLibrary,
}

impl<'a> Context<'a> {
    /// For passes that do not look at the launch.
    pub(crate) fn without_launch(target: &'a Target, library: &'a dyn MathLibrary) -> Self {
        Self { shape: LaunchShape::default(), target, library }
    }
}
