//! Where results go: to a file, or else to standard output. An array is saved as a `.npy`, or printed one element a line.

use std::fmt::Display;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use npyz::WriterBuilder;
use serde::Serialize;

use crate::number::{ElementType, Number, with_type};
use crate::{Failure, Result};

/// Saves an array at `path`, or without one prints it. `bits` has its elements in C order.
pub(crate) fn write(
    ty: ElementType,
    shape: &[u64],
    bits: impl IntoIterator<Item = u64>,
    path: Option<&Path>,
    out: &mut dyn Write,
) -> Result<()> {
    // Behind `dyn`, the writer is compiled once for each type, and not for each caller too.
    let bits: &mut dyn Iterator<Item = u64> = &mut bits.into_iter();
    with_type!(ty, T => write_chunks(shape, [Ok(bits.map(T::from_raw))].into_iter(), path, out))
}

/// The same, for an array that is computed a chunk at a time. If one of those fails, no part of a file is left.
pub(crate) fn write_chunks<T: Number>(
    shape: &[u64],
    mut chunks: impl Iterator<Item = Result<impl IntoIterator<Item = T>>>,
    path: Option<&Path>,
    out: &mut dyn Write,
) -> Result<()> {
    let Some(path) = path else {
        for chunk in chunks {
            chunk?.into_iter().try_for_each(|value| print(value, out))?;
        }
        return Ok(());
    };

    // Most failures come with the first chunk, and those leave an earlier file as it was.
    let first = chunks.next().transpose()?;
    let failed = |error| Failure::cannot_write(path, error);
    let mut file = BufWriter::new(fs::File::create(path).map_err(failed)?);
    let save = || {
        let options = npyz::WriteOptions::new().default_dtype().shape(shape);
        let mut writer = options.writer(&mut file).begin_nd().map_err(failed)?;
        for chunk in first.map(Ok).into_iter().chain(chunks) {
            writer.extend(chunk?.into_iter().map(T::Saved::from)).map_err(failed)?;
        }
        writer.finish().and_then(|()| file.flush()).map_err(failed)
    };
    let saved = save();

    // The path may be a link, or a device such as `/dev/stdout`, and those stay.
    if saved.is_err() && path.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
        _ = fs::remove_file(path);
    }
    saved
}

/// The shortest text that reads back as the same value. A 16-bit float's reads back as the same f32 too.
fn print(value: impl Number, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", format!("{value:?}").to_lowercase())
}

/// Saves `bytes` at `path`. Without one, or for `-`, it prints them.
pub(crate) fn write_bytes(bytes: &[u8], path: Option<&Path>, out: &mut dyn Write) -> Result<()> {
    match path {
        Some(path) if path != Path::new("-") => save(path, bytes),
        _ => Ok(out.write_all(bytes)?),
    }
}

pub(crate) fn save(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    fs::write(path, bytes).map_err(|error| Failure::cannot_write(path, error))
}

pub(crate) fn print_json(value: &impl Serialize, out: &mut dyn Write) -> Result<()> {
    serde_json::to_writer_pretty(&mut *out, value).map_err(io::Error::from)?;
    Ok(writeln!(out)?)
}

/// Prints a report as JSON or as text.
///
/// A caller that has a failure of its own returns that before this one. Otherwise a reader that has seen enough would turn
/// the failure into success.
pub(crate) fn print_report(report: &(impl Serialize + Display), as_json: bool, out: &mut dyn Write) -> Result<()> {
    if as_json {
        print_json(report, out)?;
    } else {
        write!(out, "{report}")?;
    }
    Ok(out.flush()?)
}

/// Refuses an output that would replace an input, by whatever path or link.
pub(crate) fn check_distinct(output: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    for input in inputs {
        let input = input.as_ref();
        // Comparing opens both, which would disturb a pipe.
        if input.is_file() && output.is_file() && same_file::is_same_file(input, output).unwrap_or(false) {
            let message = format!("the output {} would replace the input {}", output.display(), input.display());
            return Err(Failure::Usage(message));
        }
    }
    Ok(())
}
