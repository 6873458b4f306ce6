//! The stored form of a bundle: a header, a manifest in JSON, and the data that it points into.
//!
//! Every release must read what every earlier one wrote. So no type of the compiler's is stored but [`Premise`], no stored
//! field changes its name or its meaning, and a new field has a default. If an older reader would go wrong by ignoring an addition,
//! that needs a new [`FORMAT`], or a new name among a module's `features`.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use vulp_ir::Premise;
use xxhash_rust::xxh3::Xxh3;

use crate::kernel::{LoopInputs, Outputs, Signature};

const MAGIC: &[u8; 8] = b"VULPBNDL";
/// What this release writes. [Format 1](super::first_format) held each short scalar of a buffer in a word.
pub(super) const FORMAT: u32 = 2;

/// The header's fields, each little-endian. The first three are the same in every format.
const LENGTH: Range<usize> = 8..16;
const CHECKSUM: Range<usize> = 16..24;
const VERSION: Range<usize> = 24..28;
const MANIFEST_LENGTH: Range<usize> = 28..32;

/// All that a bundle says of itself.
#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    /// That of the header.
    #[serde(skip)]
    pub format: u32,
    pub made_by: String,
    /// The math library that was linked.
    pub math: String,
    /// The probes that its maker had.
    pub probes: Vec<String>,
    pub kernels: Vec<Kernel>,
}

/// A kernel, with its code for each target.
#[derive(Serialize, Deserialize)]
pub(super) struct Kernel {
    pub name: String,
    #[serde(flatten)]
    pub signature: Signature,
    /// The buffers that a launch may set whole. A reader that ignores them only keeps a failure's marks for longer.
    #[serde(default)]
    pub outputs: Outputs,
    /// Fastest first.
    pub variants: Vec<Variant>,
    /// The targets for which it could not be compiled.
    pub omitted: Vec<Omission>,
    /// Variants whose code is the same share one.
    pub modules: Vec<Module>,
}

/// Why a kernel has no variant for a target.
#[derive(Serialize, Deserialize)]
pub(super) struct Omission {
    pub target: String,
    pub reason: String,
}

/// A kernel's code for one target, and the drivers on which that is right.
#[derive(Serialize, Deserialize)]
pub(super) struct Variant {
    pub target: String,
    pub tuned_for_cpu: bool,
    pub strict: bool,
    /// The probes that a driver must pass.
    pub trusts: Vec<String>,
    /// Those that it may fail, if their workaround holds there. The rest test nothing that the kernel does.
    pub repairs: Vec<String>,
    /// Fastest first.
    pub forms: Vec<Form>,
}

/// The launches for which a module is right. None has more than 2^31 invocations, or a buffer past one binding.
#[derive(Serialize, Deserialize)]
pub(super) struct Form {
    pub module: usize,
    /// The buffers that must have an element for each invocation. Only format 1 has any.
    #[serde(default, skip_serializing)]
    pub covered: Vec<usize>,
    /// What else must be true.
    #[serde(default)]
    pub premises: Vec<Premise>,
    /// Whether a binding may start before its buffer does.
    #[serde(rename = "takes_leads")]
    pub takes_offsets: bool,
    /// Faster code for a long launch, which a reader may ignore.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coarse: Option<Coarse>,
}

impl Form {
    /// All that must be true of a launch's sizes.
    pub(super) fn needs(&self) -> impl Iterator<Item = Premise> {
        self.covered.iter().map(|&buffer| Premise::in_bounds(buffer)).chain(self.premises.iter().cloned())
    }
}

/// A module in which one invocation does the work of `factor` neighbours. It needs what its form's own module does.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Coarse {
    pub module: usize,
    pub factor: u32,
}

/// SPIR-V 1.3 with the entry point `main`, and no float controls.
///
/// The bindings of set 0 are, in order: the buffers, the tables if there are any, the fields if they are in a buffer,
/// and the status if there are failures. The status is up to 32 words: the failure's number from 1, the invocation's index
/// in its dispatch with x counting fastest, and values.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Module {
    pub code: Blob,
    pub needs: Needs,
    /// With one, it is dispatched as a grid of workgroups, and not as one line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tiling: Option<Tiling>,
    pub tables: Blob,
    pub fields: Vec<Field>,
    pub fields_in_buffer: bool,
    /// Whether it may write each buffer.
    pub writes: Vec<bool>,
    /// Whether the kernel has loops of its own, so that its size says less of its time.
    pub loops: bool,
    /// The scalars that decide how long those run. Without it, any may.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loop_inputs: Option<LoopInputs>,
    pub failures: Vec<Failure>,
}

/// The workgroups of a module that is dispatched as a grid.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Tiling {
    /// Their width, height and depth.
    pub shape: [u32; 3],
    /// Whether the code stays right if its `LocalSize` is set to any other shape of no more invocations.
    pub takes_any_shape: bool,
}

/// What a device must have to run a module.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Needs {
    pub features: Vec<String>,
    pub group_size: u32,
    pub shared_bytes: u32,
    /// If not 0, the tables are a uniform buffer.
    pub uniform_bytes: u32,
}

/// A part of the data.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Blob {
    pub start: usize,
    pub bytes: usize,
}

/// A scalar that each dispatch passes.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Field {
    pub offset: u32,
    pub bytes: u32,
    #[serde(flatten)]
    pub holds: Holds,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(tag = "holds", rename_all = "snake_case")]
pub(super) enum Holds {
    FirstInvocation,
    Invocations,
    FirstCoordinate {
        axis: usize,
    },
    FirstGroup {
        axis: usize,
    },
    DispatchSide {
        axis: usize,
    },
    Side {
        axis: usize,
    },
    Zero,
    Length {
        buffer: u32,
    },
    #[serde(rename = "lead")]
    BindingOffset {
        buffer: u32,
    },
    Scalar {
        number: u32,
    },
}

/// One way in which a kernel can fail.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Failure {
    #[serde(rename = "place")]
    pub location: String,
    pub cause: String,
    pub values: Vec<Reported>,
}

/// A value in a failure's message.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Reported {
    pub name: String,
    pub notation: Notation,
    pub from: Origin,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Notation {
    Unsigned,
    /// Of this many bits.
    Signed(u32),
    F32,
    F64,
    Bool,
    Hexadecimal,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Origin {
    Constant(u64),
    /// Of this buffer.
    Length(u32),
    /// This word of the status.
    Word(usize),
    /// This word and the next, which is the high one.
    Pair(usize),
}

impl Blob {
    pub(super) fn of(self, data: &[u8]) -> Option<&[u8]> {
        data.get(self.start..)?.get(..self.bytes)
    }
}

/// XXH3 of all but the checksum itself.
fn checksum(file: &[u8]) -> u64 {
    let mut hash = Xxh3::new();
    hash.update(&file[..CHECKSUM.start]);
    hash.update(&file[CHECKSUM.end..]);
    hash.digest()
}

pub(super) fn write(manifest: &Manifest, data: &[u8]) -> Vec<u8> {
    let json = serde_json::to_vec(manifest).expect("a manifest is plain data");
    let length = (MANIFEST_LENGTH.end + json.len() + data.len()) as u64;
    let version = FORMAT.to_le_bytes();
    let json_length = (json.len() as u32).to_le_bytes();
    let mut file = [&MAGIC[..], &length.to_le_bytes(), &[0; 8], &version, &json_length, &json, data].concat();
    let sum = checksum(&file);
    file[CHECKSUM].copy_from_slice(&sum.to_le_bytes());
    file
}

/// The manifest and where the data starts, or what is wrong with the file.
pub(super) fn read(file: &[u8]) -> Result<(Manifest, usize), String> {
    if file.iter().zip(MAGIC).any(|(byte, expected)| byte != expected) {
        return Err("is not a vulp bundle: it does not start with `VULPBNDL`".to_owned());
    }
    let size = file.len() as u64;
    if file.len() < MANIFEST_LENGTH.end {
        return Err(format!("is cut short: its {size} bytes are less than a header"));
    }
    let field = |range: Range<usize>| {
        let mut bytes = [0; 8];
        bytes[..range.len()].copy_from_slice(&file[range]);
        u64::from_le_bytes(bytes)
    };
    match field(LENGTH) {
        length if length > size => return Err(format!("is cut short: it has {size} of its {length} bytes")),
        length if length < size => return Err(format!("is damaged: it has {size} bytes, but says {length}")),
        _ => {}
    }
    if field(CHECKSUM) != checksum(file) {
        return Err("is damaged: its checksum does not match".to_owned());
    }
    let version = field(VERSION) as u32;
    if !(1..=FORMAT).contains(&version) {
        let release = env!("CARGO_PKG_VERSION");
        return Err(format!(
            "has format {version}, but vulp {release} reads only formats 1 to {FORMAT}. Use a newer vulp"
        ));
    }
    let json = file[MANIFEST_LENGTH.end..].get(..field(MANIFEST_LENGTH) as usize);
    let json = json.ok_or("is damaged: its manifest is longer than the file")?;
    let manifest =
        serde_json::from_slice(json).map_err(|error| format!("has a manifest that vulp cannot read: {error}"))?;
    Ok((Manifest { format: version, ..manifest }, MANIFEST_LENGTH.end + json.len()))
}
