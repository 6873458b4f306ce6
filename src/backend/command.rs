//! Work with its arguments, as a recording holds it.

use vulp_runtime::{Context, Effect, Recorder, Transfer};

use super::capture::Queue;
use super::{Backend, Memory, Portion, Program};
use crate::{Error, Result};

/// One launch or transfer. It keeps its program and its buffers alive.
#[derive(Clone)]
pub(super) enum Command {
    /// Each buffer comes with its length.
    Launch {
        program: Program,
        portion: Portion,
        buffers: Vec<(Memory, u64)>,
        scalars: Vec<u64>,
    },
    Fill {
        to: Memory,
        pattern: Vec<u8>,
    },
    Copy {
        from: Memory,
        to: Memory,
    },
    Unmark {
        to: Memory,
        effect: Effect,
    },
}

impl Command {
    /// The memories that it may write.
    pub(super) fn written(&self) -> Vec<&Memory> {
        match self {
            Self::Launch { program, buffers, .. } => {
                let written = buffers.iter().zip(program.writes()).filter(|(_, writes)| **writes);
                written.map(|((memory, _), _)| memory).collect()
            }
            Self::Fill { to, .. } | Self::Copy { to, .. } | Self::Unmark { to, .. } => vec![to],
        }
    }

    /// Queues it, whether or not this thread is recording.
    pub(super) fn run(&self) -> Result<()> {
        match self {
            Self::Launch { program, portion, buffers, scalars } => {
                program.launch_now(*portion, buffers.iter().map(|(memory, len)| (memory, *len)), scalars)
            }
            Self::Fill { to, pattern } => to.fill_now(pattern),
            Self::Copy { from, to } => to.copy_now(from),
            Self::Unmark { to, effect } => to.unmark_now(*effect),
        }
    }

    /// Adds a command of a Vulkan device to command buffers.
    fn encode(&self, recorder: &mut Recorder) -> Result<()> {
        let transfer = match self {
            Self::Launch { program, portion, buffers, scalars } => {
                let Program::Vulkan(program) = program else { unreachable!("a recording is of one device") };
                let buffers = buffers.iter().map(|(memory, len)| (memory.on_device(), *len));
                return program.launch(*portion, buffers, scalars, Some(recorder));
            }
            Self::Fill { to, pattern } => Transfer::Fill { to: to.on_device(), pattern },
            Self::Copy { from, to } => Transfer::Copy { from: from.on_device(), to: to.on_device() },
            Self::Unmark { to, effect } => Transfer::Unmark { to: to.on_device(), effect: *effect },
        };
        recorder.transfer(&transfer).map_err(Error::runtime)
    }
}

/// The commands of a finished recording.
pub(crate) struct Sequence {
    /// The same commands in a Vulkan device's command buffers. The interpreter has none.
    encoded: Option<(Context, vulp_runtime::Recording)>,
    commands: Vec<Command>,
    queue: Queue,
}

impl Sequence {
    pub(super) fn new(backend: &Backend, commands: Vec<Command>) -> Result<Self> {
        let encode = |context: &Context| {
            let mut recorder = context.recorder();
            commands.iter().try_for_each(|command| command.encode(&mut recorder))?;
            Ok((context.clone(), recorder.finish().map_err(Error::runtime)?))
        };
        Ok(Self { encoded: backend.context().map(encode).transpose()?, commands, queue: backend.queue() })
    }

    pub(crate) fn replay(&self) -> Result<()> {
        if let Some(capture) = self.queue.capture() {
            return self.commands.iter().try_for_each(|command| capture.take(command.clone()));
        }
        match &self.encoded {
            Some((context, recording)) => context.replay(recording).map_err(Error::runtime),
            None => self.commands.iter().try_for_each(Command::run),
        }
    }
}
