//! Failed launches, the buffers that their results have reached, and who is to hear of each.
//!
//! A failure *marks* the buffers that its launch wrote, and a command that takes a marked buffer marks those that it
//! writes. Reading a marked buffer reports the failure and lifts that one mark. A sync that reports it lifts them all.
//! Commands are [applied](Failures::apply) in the order in which they ran, once they have finished.

use std::collections::HashMap;

use crate::error::Error;
use crate::hazards::Access;
use crate::identity::{Identity, LaunchId, WeakIdentity};

/// Past this, failures are folded into one entry for each living thread.
const MAX_SEPARATE: usize = 256;

/// What a command does to one of its buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It only reads.
    Read,
    /// It writes some of the buffer, and may read it.
    Write,
    /// A launch stores all of the buffer, and reads none. That lifts its marks.
    Replace,
    /// A transfer sets all of the buffer. That lifts its marks, and leaves their failures to a sync.
    Overwrite,
}

impl Effect {
    /// What a launch does to its buffer number `index`. `replaced` has a bit for each buffer that it replaces.
    #[inline]
    pub fn of_argument(index: usize, writes: bool, replaced: u64) -> Self {
        if !writes {
            Self::Read
        } else if replaced.unbounded_shr(index as u32) & 1 == 1 {
            Self::Replace
        } else {
            Self::Write
        }
    }

    pub(crate) fn access(self) -> Access {
        if self == Self::Read { Access::Read } else { Access::Write }
    }
}

/// A failed launch, or several of one thread.
struct Failure {
    message: String,
    /// More than 1 once other launches have been folded in.
    launches: u64,
    /// The thread that made the launch.
    owner: WeakIdentity,
    /// The [serial](LaunchId::serial) of the last launch in it.
    serial: u64,
    /// The buffers that it marks, by their addresses. Some may have been dropped.
    marked: HashMap<usize, WeakIdentity>,
    /// Whether a read has returned it.
    is_reported: bool,
    /// Whether a transfer has lifted a mark. The program has then given the results up, and expects its reads to work.
    is_left_to_sync: bool,
    /// The other threads whose syncs have returned it. For those alone, its marks are lifted.
    told: Vec<WeakIdentity>,
}

impl Failure {
    fn marks(&self, buffer: &Identity) -> bool {
        self.marked.contains_key(&buffer.address())
    }

    fn mark_written(&mut self, buffers: &[(Identity, Effect)]) {
        if self.marked.len() + buffers.len() > self.marked.capacity() {
            self.marked.retain(|_, buffer| !buffer.is_gone());
            // Doubling keeps the sweeps rare.
            self.marked.reserve(self.marked.len() + buffers.len());
        }
        let written = buffers.iter().filter(|(_, effect)| *effect != Effect::Read);
        self.marked.extend(written.map(|(buffer, _)| (buffer.address(), buffer.downgrade())));
    }

    fn marks_any(&self) -> bool {
        self.marked.values().any(|buffer| !buffer.is_gone())
    }

    /// Whether reading `buffer` on `thread` reports it.
    fn concerns(&self, buffer: &Identity, thread: &Identity) -> bool {
        if self.marks(buffer) {
            return !self.has_told(thread);
        }
        // With no buffer to show in, it would otherwise be lost to a program that never syncs.
        self.owner.is(thread) && !self.is_reported && !self.is_left_to_sync && !self.marks_any()
    }

    fn has_told(&self, thread: &Identity) -> bool {
        self.told.iter().any(|told| told.is(thread))
    }

    /// While it marks a buffer, a sync reports it even after a read has. So one sync always clears the way.
    fn is_due_at_sync(&self, thread: &Identity) -> bool {
        let is_news = !self.is_reported && (self.owner.is(thread) || self.told.is_empty());
        !self.has_told(thread) && (is_news || self.marks_any())
    }

    /// Whether nobody can hear of it any more.
    fn is_over(&self) -> bool {
        (self.is_reported || (!self.told.is_empty() && self.owner.is_gone())) && !self.marks_any()
    }

    /// Stands for a later failure too, from now on.
    fn absorb(&mut self, later: Failure) {
        if self.is_reported || !self.told.is_empty() {
            self.message = later.message;
        }
        self.launches = if self.is_reported { 1 } else { self.launches + 1 };
        self.owner = later.owner;
        self.serial = later.serial;
        self.is_reported = false;
        self.is_left_to_sync = false;
        self.told.clear();
    }
}

/// A device's failures, in the order of launch. Dropping it logs those that nobody has heard of.
#[derive(Default)]
pub struct Failures(Vec<Failure>);

impl Failures {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Moves the marks as a command that took these buffers does.
    pub fn apply(&mut self, buffers: &[(Identity, Effect)]) {
        for failure in &mut self.0 {
            let is_input = |effect| matches!(effect, Effect::Read | Effect::Write);
            if buffers.iter().any(|(buffer, effect)| is_input(*effect) && failure.marks(buffer)) {
                failure.mark_written(buffers);
                continue;
            }
            for (buffer, effect) in buffers.iter().filter(|(_, effect)| !is_input(*effect)) {
                let was_marked = failure.marked.remove(&buffer.address()).is_some();
                failure.is_left_to_sync |= was_marked && *effect == Effect::Overwrite;
            }
        }
    }

    /// Notes that a launch which took these buffers has failed. Call it after [`apply`](Self::apply).
    pub fn add(&mut self, message: String, launch: &LaunchId, buffers: &[(Identity, Effect)]) {
        let is_own = |failure: &Failure| failure.owner.is(&launch.thread);
        // A long launch may fail in several of its dispatches.
        if let Some(same) = self.0.iter_mut().find(|failure| is_own(failure) && failure.serial == launch.serial) {
            return same.mark_written(buffers);
        }
        let mut failure = Failure {
            message,
            launches: 1,
            owner: launch.thread.downgrade(),
            serial: launch.serial,
            marked: HashMap::new(),
            is_reported: false,
            is_left_to_sync: false,
            told: Vec::new(),
        };
        self.forget_finished();
        match self.0.iter_mut().skip(MAX_SEPARATE).find(|folded| is_own(folded) || folded.owner.is_gone()) {
            Some(folded) => {
                folded.absorb(failure);
                folded.mark_written(buffers);
            }
            None => {
                failure.mark_written(buffers);
                self.0.push(failure);
            }
        }
    }

    fn forget_finished(&mut self) {
        self.0.retain(|failure| !failure.is_over());
    }

    /// Whether [`report_read`](Self::report_read) has anything to report.
    pub(crate) fn concern(&self, buffer: &Identity) -> bool {
        self.0.iter().any(|failure| failure.concerns(buffer, &Identity::this_thread()))
    }

    /// Reports the failures that mark `buffer`, and lifts those marks. Also reports this thread's that mark none.
    pub fn report_read(&mut self, buffer: &Identity) -> Result<(), Error> {
        if self.is_empty() {
            return Ok(());
        }
        let thread = Identity::this_thread();
        let mut new = Report::default();
        let mut repeated = Report::default();
        for failure in self.0.iter_mut().filter(|failure| failure.concerns(buffer, &thread)) {
            let report = if failure.is_reported { &mut repeated } else { &mut new };
            report.add(failure);
            failure.is_reported = true;
            failure.marked.remove(&buffer.address());
        }
        self.forget_finished();
        new.into_result().and(repeated.into_result())
    }

    /// Reports the failures of `thread` and lifts their marks. Also reports those of other threads, which stay for their
    /// owners.
    pub fn report_sync(&mut self, thread: &Identity) -> Result<(), Error> {
        self.forget_finished();
        let mut report = Report::default();
        // Its own come first, since their messages get no other chance.
        for failure in self.0.extract_if(.., |failure| failure.owner.is(thread) && failure.is_due_at_sync(thread)) {
            report.add(&failure);
        }
        for failure in self.0.iter_mut().filter(|failure| failure.is_due_at_sync(thread)) {
            report.add(failure);
            failure.told.retain(|told| !told.is_gone());
            failure.told.push(thread.downgrade());
        }
        self.forget_finished();
        report.into_result()
    }

    /// Reports the failures of the launches that followed `launch` on its thread. It lifts no mark.
    pub fn report_after(&mut self, launch: &LaunchId) -> Result<(), Error> {
        let mut report = Report::default();
        let is_later = |failure: &Failure| failure.owner.is(&launch.thread) && failure.serial > launch.serial;
        for failure in self.0.iter_mut().filter(|failure| is_later(failure) && !failure.is_reported) {
            report.add(failure);
            failure.is_reported = true;
        }
        self.forget_finished();
        report.into_result()
    }
}

impl Drop for Failures {
    fn drop(&mut self) {
        let mut report = Report::default();
        for failure in self.0.iter().filter(|failure| !failure.is_reported && failure.told.is_empty()) {
            report.add(failure);
        }
        if let Err(error) = report.into_result() {
            log::error!("while closing the device: {error}");
        }
    }
}

/// The first of some failures, and their number.
#[derive(Default)]
struct Report {
    first: String,
    launches: u64,
}

impl Report {
    fn add(&mut self, failure: &Failure) {
        if self.launches == 0 {
            self.first.clone_from(&failure.message);
        }
        self.launches += failure.launches;
    }

    fn into_result(self) -> Result<(), Error> {
        let Self { first, launches } = self;
        let message = match launches {
            0 => return Ok(()),
            1 => first,
            2 => format!("{first} (and 1 more failed launch)"),
            _ => format!("{first} (and {} more failed launches)", launches - 1),
        };
        Err(Error::KernelFailed(message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn writing(buffer: &Identity) -> [(Identity, Effect); 1] {
        [(buffer.clone(), Effect::Write)]
    }

    #[test]
    fn the_list_stays_bounded_and_loses_no_count() {
        let mut failures = Failures::default();
        let living = Identity::default();
        let kept = Identity::default();
        for serial in 0..5000 {
            failures.add("bad".into(), &LaunchId { thread: living.clone(), serial }, &writing(&kept));
            failures.add(
                "bad".into(),
                &LaunchId { thread: Identity::default(), serial },
                &writing(&Identity::default()),
            );
            failures.apply(&[(kept.clone(), Effect::Read), (Identity::default(), Effect::Write)]);
        }
        assert!(failures.0.len() <= MAX_SEPARATE + 2);
        assert!(failures.0.iter().all(|failure| failure.marked.capacity() < 32));
        assert_eq!(
            failures.report_sync(&Identity::default()).unwrap_err().to_string(),
            "bad (and 9999 more failed launches)"
        );
    }

    #[test]
    fn folded_failures_still_reach_each_buffers_reader() {
        let mut failures = Failures::default();
        let owner = Identity::default();
        let buffers: Vec<_> = (0..2 * MAX_SEPARATE).map(|_| Identity::default()).collect();
        for (serial, buffer) in (0..).zip(&buffers) {
            failures.add("bad".into(), &LaunchId { thread: owner.clone(), serial }, &writing(buffer));
        }
        assert!(failures.report_read(&Identity::default()).is_ok());
        for buffer in buffers.iter().rev() {
            assert!(failures.report_read(buffer).unwrap_err().to_string().starts_with("bad"));
            assert!(failures.report_read(buffer).is_ok());
        }
        assert!(failures.is_empty());
    }

    #[test]
    fn a_new_failure_has_its_own_message_however_many_old_ones_still_mark_a_buffer() {
        let mut failures = Failures::default();
        let never_read = Identity::default();
        for number in 0..2 * MAX_SEPARATE {
            let output = Identity::default();
            failures.add(number.to_string(), &LaunchId::fresh(), &[writing(&never_read), writing(&output)].concat());
            assert_eq!(failures.report_read(&output).unwrap_err().to_string(), number.to_string());
        }
        assert!(failures.0.len() <= MAX_SEPARATE + 1);
    }
}
