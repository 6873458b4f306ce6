//! Kernel failures that have finished but not been reported, and who is to hear of each.

use std::cell::Cell;
use std::sync::{Arc, Weak};

use crate::error::Error;

/// Past this, failures are folded into one entry for each living thread.
const MAX_SEPARATE: usize = 256;

/// Stands for a thread or a buffer. Unlike a number, it lets the pending list forget those that are gone.
#[derive(Clone, Default)]
pub(crate) struct Identity(Arc<()>);

impl Identity {
    pub(crate) fn this_thread() -> Self {
        thread_local!(static THREAD: Identity = Identity::default());
        // A thread that is exiting has lost its identity, and counts as a stranger.
        THREAD.try_with(Self::clone).unwrap_or_default()
    }

    fn mention(&self) -> Mention {
        Mention(Arc::downgrade(&self.0))
    }
}

/// Tells a launch from the others: its thread, and its number among that thread's launches that can fail.
#[derive(Clone)]
pub(crate) struct Stamp {
    pub(crate) thread: Identity,
    pub(crate) serial: u64,
}

impl Stamp {
    /// The stamp of this thread's last launch. The next `count` are the caller's to give out.
    pub(crate) fn reserve(count: u64) -> Self {
        thread_local!(static LAUNCHES: Cell<u64> = const { Cell::new(0) });
        Self { thread: Identity::this_thread(), serial: LAUNCHES.replace(LAUNCHES.get() + count) }
    }

    /// The stamp of this thread's next launch if `is_new`, and otherwise of its last.
    pub(crate) fn current(is_new: bool) -> Self {
        let last = Self::reserve(is_new.into());
        Self { serial: last.serial + u64::from(is_new), ..last }
    }

    pub(crate) fn later(&self, launches: u64) -> Self {
        Self { thread: self.thread.clone(), serial: self.serial + launches }
    }
}

/// Names an identity without keeping it alive.
struct Mention(Weak<()>);

impl Mention {
    fn is(&self, identity: &Identity) -> bool {
        self.0.as_ptr() == Arc::as_ptr(&identity.0)
    }

    fn is_gone(&self) -> bool {
        self.0.strong_count() == 0
    }
}

struct Failure {
    message: String,
    /// More than 1 once other launches have been folded in.
    launches: u64,
    owner: Mention,
    /// That of the last launch in it.
    serial: u64,
    buffers: Vec<Mention>,
    /// The other thread whose `sync` has returned this.
    told: Option<Mention>,
}

impl Failure {
    fn reached(&self, buffer: &Identity) -> bool {
        self.buffers.iter().any(|mention| mention.is(buffer))
    }

    fn absorb(&mut self, other: Failure) {
        self.launches += other.launches;
        self.serial = other.serial;
        self.told = None;
        self.buffers.extend(other.buffers);
        self.buffers.retain(|buffer| !buffer.is_gone());
        self.buffers.sort_by_key(|buffer| buffer.0.as_ptr());
        self.buffers.dedup_by_key(|buffer| buffer.0.as_ptr());
    }
}

/// In the order of launch.
#[derive(Default)]
pub(crate) struct Failures(Vec<Failure>);

impl Failures {
    pub(crate) fn add(&mut self, message: String, &Stamp { ref thread, serial }: &Stamp, written: &[Identity]) {
        // A long launch may fail in several of its dispatches.
        if self.0.iter().rfind(|failure| failure.owner.is(thread)).is_some_and(|last| last.serial == serial) {
            return;
        }
        let buffers = written.iter().map(Identity::mention).collect();
        let failure = Failure { message, launches: 1, owner: thread.mention(), serial, buffers, told: None };
        let pending = &mut self.0;
        if pending.len() >= MAX_SEPARATE {
            // Threads that have exited share one entry.
            for late in pending.split_off(MAX_SEPARATE) {
                let shared = pending.iter_mut().skip(MAX_SEPARATE).find(|f| f.owner.is_gone() && late.owner.is_gone());
                match shared {
                    Some(shared) => shared.absorb(late),
                    None => pending.push(late),
                }
            }
            if let Some(own) = pending.iter_mut().skip(MAX_SEPARATE).rfind(|f| f.owner.is(thread)) {
                return own.absorb(failure);
            }
        }
        pending.push(failure);
    }

    /// Notes that a finished copy carried the contents of `from` into `to`.
    pub(crate) fn spread(&mut self, from: &Identity, to: &Identity) {
        for failure in &mut self.0 {
            if failure.reached(from) && !failure.reached(to) {
                failure.buffers.retain(|buffer| !buffer.is_gone());
                failure.buffers.push(to.mention());
            }
        }
    }

    /// Consumes the failures that this thread launched or that reached `buffer`.
    pub(crate) fn report_read(&mut self, buffer: &Identity) -> Result<(), Error> {
        if self.0.is_empty() {
            return Ok(());
        }
        let thread = Identity::this_thread();
        let mut report = Report::default();
        self.0.retain_mut(|failure| {
            let own = failure.owner.is(&thread);
            let told = failure.told.as_ref().is_some_and(|told| told.is(&thread));
            if !own && (told || !failure.reached(buffer)) {
                return true;
            }
            // A folded entry also stands for launches that never touched this buffer, and those stay pending.
            let stays = !own && failure.launches > 1;
            report.add(&failure.message, if stays { 1 } else { failure.launches });
            failure.buffers.retain(|mention| !mention.is(buffer));
            stays
        });
        report.into_result()
    }

    /// Consumes the failures of `thread`, and mentions those of other threads that no `sync` has returned yet.
    pub(crate) fn report_sync(&mut self, thread: &Identity) -> Result<(), Error> {
        let mut report = Report::default();
        // Its own come first, since their messages get no other chance.
        for failure in self.0.extract_if(.., |failure| failure.owner.is(thread)) {
            report.add(&failure.message, failure.launches);
        }
        for failure in self.0.iter_mut().filter(|failure| failure.told.is_none()) {
            report.add(&failure.message, failure.launches);
            failure.told = Some(thread.mention());
        }
        // Nobody is left to ask about these.
        self.0.retain(|failure| !(failure.owner.is_gone() && failure.buffers.iter().all(Mention::is_gone)));
        report.into_result()
    }

    /// Consumes everything, and reports what nobody has heard.
    pub(crate) fn report_unheard(&mut self) -> Result<(), Error> {
        let mut report = Report::default();
        for failure in self.0.drain(..).filter(|failure| failure.told.is_none()) {
            report.add(&failure.message, failure.launches);
        }
        report.into_result()
    }
}

#[derive(Default)]
struct Report {
    first: String,
    launches: u64,
}

impl Report {
    fn add(&mut self, message: &str, launches: u64) {
        if self.launches == 0 {
            self.first = message.into();
        }
        self.launches += launches;
    }

    fn into_result(self) -> Result<(), Error> {
        let Self { first, launches } = self;
        Err(Error::KernelFailed(match launches {
            0 => return Ok(()),
            1 => first,
            2 => format!("{first} (and 1 more failed launch)"),
            _ => format!("{first} (and {} more failed launches)", launches - 1),
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_stays_bounded_and_loses_no_count() {
        let mut failures = Failures::default();
        let (living, kept) = (Identity::default(), Identity::default());
        for serial in 0..5000 {
            failures.add("bad".into(), &Stamp { thread: living.clone(), serial }, &[Identity::default(), kept.clone()]);
            failures.add("bad".into(), &Stamp { thread: Identity::default(), serial }, &[Identity::default()]);
        }
        assert!(failures.0.len() <= MAX_SEPARATE + 3);
        assert!(failures.0.iter().all(|failure| failure.buffers.len() <= 2));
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
        for (serial, buffer) in (0..).zip(buffers.chunks(1)) {
            failures.add("bad".into(), &Stamp { thread: owner.clone(), serial }, buffer);
        }
        assert!(failures.report_read(&Identity::default()).is_ok());
        for buffer in buffers.iter().rev() {
            assert_eq!(failures.report_read(buffer).unwrap_err().to_string(), "bad");
            assert!(failures.report_read(buffer).is_ok());
        }
    }
}
