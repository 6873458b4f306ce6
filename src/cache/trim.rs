//! Keeps the cache within its size. Another process may be doing the same, so any file may be gone already.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// What vulp's unfinished files start with.
pub(super) const UNFINISHED: &str = ".vulp-";

/// No write takes this long, so the process that began it has died.
const ABANDONED: Duration = Duration::from_secs(3600);

/// What a file takes on a typical disk.
pub(super) fn room_for(bytes: u64) -> u64 {
    bytes.next_multiple_of(4096)
}

/// A cached file. These sort in the order of removal.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    /// An import of libclc takes far longer to make again than a kernel, so it goes last.
    is_libclc: bool,
    used: SystemTime,
    room: u64,
    path: PathBuf,
}

fn is_hash(text: &str) -> bool {
    text.len() == 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Lists the cached files, and removes the abandoned ones.
///
/// The folder may be one that the user has other files in, so only those with vulp's names count.
fn entries(root: &Path, sections: &[&str]) -> Vec<Entry> {
    let folders = sections.iter().map(|section| (root.join(section), false)).chain([(root.to_owned(), true)]);
    let mut entries = Vec::new();
    for (folder, is_libclc) in folders {
        for file in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = file.file_name();
            let path = file.path();
            let Some(name) = name.to_str() else { continue };
            let Some(metadata) = file.metadata().ok().filter(fs::Metadata::is_file) else { continue };
            let used = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
            let hash = if is_libclc {
                name.strip_prefix("libclc-").and_then(|rest| rest.strip_suffix(".vulp"))
            } else {
                Some(name)
            };
            if hash.is_some_and(is_hash) {
                entries.push(Entry { is_libclc, used, room: room_for(metadata.len()), path });
            } else if name.starts_with(UNFINISHED) && used.elapsed().is_ok_and(|age| age > ABANDONED) {
                _ = fs::remove_file(path);
            }
        }
    }
    entries
}

/// If the files take more than `limit`, removes the least recently used until a quarter of it is free. Returns what
/// the rest take.
pub(super) fn trim(root: &Path, sections: &[&str], limit: u64) -> u64 {
    let mut entries = entries(root, sections);
    let mut total: u64 = entries.iter().map(|entry| entry.room).sum();
    if total <= limit {
        return total;
    }
    entries.sort();
    for entry in entries {
        let goal = if entry.is_libclc { limit } else { limit - limit / 4 };
        if total <= goal {
            continue;
        }
        let removal = fs::remove_file(&entry.path);
        if removal.is_ok() || !entry.path.exists() {
            total -= entry.room;
        }
    }
    total
}
