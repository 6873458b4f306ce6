//! Where results go: to a `.npy` file, or one a line to standard output.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use npyz::WriterBuilder;

use crate::Failure;
use crate::number::{ElementType, Number, with_type};

/// Saves an array at `path`, or without one prints it. `bits` has its elements in C order.
pub(crate) fn write(
    ty: ElementType,
    shape: &[u64],
    bits: impl Iterator<Item = u64>,
    path: Option<&Path>,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let bits: &mut dyn Iterator<Item = u64> = &mut { bits };
    with_type!(ty, T => write_chunks(shape, [Ok(bits.map(T::from_raw))].into_iter(), path, out))
}

/// The same, for an array that is computed a chunk at a time. If one of those fails, no part of a file is left.
pub(crate) fn write_chunks<T: Number>(
    shape: &[u64],
    mut chunks: impl Iterator<Item = Result<impl IntoIterator<Item = T>, Failure>>,
    path: Option<&Path>,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let Some(path) = path else {
        return chunks.try_for_each(|chunk| Ok(chunk?.into_iter().try_for_each(|value| print(value, out))?));
    };
    // Most failures come with the first, and those leave an earlier file as it was.
    let first = chunks.next().transpose()?;
    let failed = |error: io::Error| Failure::Work(format!("cannot write {}: {error}", path.display()));
    let mut file = BufWriter::new(fs::File::create(path).map_err(failed)?);
    let save = || {
        let options = npyz::WriteOptions::new().default_dtype().shape(shape);
        let mut writer = options.writer(&mut file).begin_nd().map_err(failed)?;
        for chunk in first.map(Ok).into_iter().chain(chunks) {
            writer.extend(chunk?.into_iter().map(T::Saved::from)).map_err(failed)?;
        }
        writer.finish().and_then(|()| file.flush()).map_err(failed)
    };
    save().inspect_err(|_| {
        if path.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
            _ = fs::remove_file(path);
        }
    })
}

/// The shortest text that reads back as the same value. A 16-bit float's reads back as the same f32 too.
fn print(value: impl Number, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", format!("{value:?}").to_lowercase())
}

/// Refuses an output that would replace an input, by whatever path or link.
pub(crate) fn check_distinct<'a>(output: &Path, inputs: impl Iterator<Item = &'a Path>) -> Result<(), Failure> {
    // Comparing opens both, which would disturb a pipe.
    let mut files = inputs.filter(|input| input.is_file() && output.is_file());
    match files.find(|input| same_file::is_same_file(input, output).unwrap_or(false)) {
        Some(input) => {
            Err(Failure::Usage(format!("the output {} would replace the input {}", output.display(), input.display())))
        }
        None => Ok(()),
    }
}
