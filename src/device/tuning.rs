//! Times the ways to do a piece of work, once for each device.

use std::hash::{Hash, Hasher};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use vulp_runtime::LaunchId;
use xxhash_rust::xxh3::Xxh3;

use crate::{Device, Error, ErrorKind, Result};

/// The index of the fastest choice, by the hash of the question.
#[derive(Default)]
pub(super) struct Tunings(Mutex<FxHashMap<u64, usize>>);

/// The first run compiles, and the best of the others counts.
const RUNS: usize = 3;

impl Device {
    /// The one of `choices` with which `run` is fastest, such as a size of tile.
    ///
    /// The first time that a device meets a `key`, it calls `run` a few times with each choice, and waits. It passes over
    /// those that are [past its limits](ErrorKind::Unsupported). The answer is cached, on disk too, so `key` must tell
    /// this work from all other, and no result may depend on whether `run` is called.
    ///
    /// Inside [`record`](Self::record), `run` is not recorded. It runs at once, on what its buffers hold before any
    /// replay, and those that it writes are then restored.
    ///
    /// # Errors
    ///
    /// If `run` fails in another way, or no choice is left.
    pub fn tune<C: Copy + Hash>(
        &self,
        key: impl Hash,
        choices: &[C],
        mut run: impl FnMut(C) -> Result<()>,
    ) -> Result<C> {
        let mut hasher = Xxh3::new();
        (key, choices).hash(&mut hasher);
        let question = hasher.finish();
        let known = || self.0.tunings.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&index) = known().get(&question) {
            return Ok(choices[index]);
        }
        let slot = self.0.cache.slot("tunings", (question, self.backend().build_id(), self.target()?));
        let index = slot.get_or_make(|| self.backend().queue().as_trial(|| self.fastest(choices, &mut run)))?;
        known().insert(question, index);
        Ok(choices[index])
    }

    /// The index of the fastest choice.
    fn fastest<C: Copy>(&self, choices: &[C], run: &mut impl FnMut(C) -> Result<()>) -> Result<usize> {
        let mut fastest = Err(Error::invalid("there is nothing to choose from"));
        let mut shortest = Duration::MAX;
        for (index, &choice) in choices.iter().enumerate() {
            match self.least_time(|| run(choice)) {
                Ok(time) if time < shortest => {
                    fastest = Ok(index);
                    shortest = time;
                }
                Ok(_) => {}
                Err(error) if error.kind() == ErrorKind::Unsupported => fastest = fastest.or(Err(error)),
                Err(error) => return Err(error),
            }
        }
        fastest
    }

    fn least_time(&self, mut run: impl FnMut() -> Result<()>) -> Result<Duration> {
        let mut least = Duration::MAX;
        for _ in 0..RUNS {
            // Earlier failures are left alone, or who hears of them would depend on the cache.
            let earlier = LaunchId::last();
            let start = Instant::now();
            run()?;
            self.backend().sync_after(&earlier)?;
            least = least.min(start.elapsed());
        }
        Ok(least)
    }
}
