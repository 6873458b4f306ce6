//! Waiting as a `Future`. Vulkan can only block on a fence, so a thread does that, and wakes the task.

use std::fmt;
use std::pin::Pin;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::task::{self, Poll, Waker};
use std::thread::{self, JoinHandle};

use crate::batch::Fence;
use crate::context::Context;
use crate::error::Error;
use crate::identity::Identity;
use crate::lock;

/// What the waiting thread shares with a future.
#[derive(Default)]
struct Signal {
    outcome: Option<Result<(), Error>>,
    waker: Option<Waker>,
}

type Request = (Arc<Fence>, Arc<Mutex<Signal>>);

/// A context's waiting thread, which starts on first use. Requests come in the order in which their batches finish.
#[derive(Default)]
pub(crate) struct Waiter(Mutex<Option<(Sender<Request>, JoinHandle<()>)>>);

impl Waiter {
    /// Has the thread wait for `fence`, and then set the signal.
    fn watch(&self, fence: Arc<Fence>) -> Result<Arc<Mutex<Signal>>, Error> {
        let mut running = lock(&self.0);
        let (requests, _) = match &mut *running {
            Some(running) => running,
            none => none.insert(start_thread()?),
        };
        let signal = Arc::<Mutex<Signal>>::default();
        if requests.send((fence, signal.clone())).is_err() {
            return Err(Error::Vulkan("the thread that waits for the device has ended, since a waker panicked".into()));
        }
        Ok(signal)
    }
}

fn start_thread() -> Result<(Sender<Request>, JoinHandle<()>), Error> {
    let (requests, inbox) = mpsc::channel();
    match thread::Builder::new().name("vulp-waiter".into()).spawn(|| inbox.into_iter().for_each(serve)) {
        Ok(thread) => Ok((requests, thread)),
        Err(cause) => Err(Error::OutOfMemory(format!("cannot start a thread to wait for the device: {cause}"))),
    }
}

fn serve((fence, signal): Request) {
    let outcome = fence.wait(u64::MAX);
    drop(fence);
    let mut signal = lock(&signal);
    signal.outcome = Some(outcome);
    let waker = signal.waker.take();
    // A waker may poll the future at once.
    drop(signal);
    if let Some(waker) = waker {
        waker.wake();
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        let Some((requests, thread)) = lock(&self.0).take() else { return };
        drop(requests);
        // A waker may drop the last handle to the context, on the thread itself.
        if thread.thread().id() != thread::current().id() {
            _ = thread.join();
        }
    }
}

/// The end of the work that was queued before [`Context::completion`].
pub struct Completion {
    context: Context,
    batch: u64,
    /// Whose failures it reports, wherever it is polled.
    thread: Identity,
    /// `None` if there was nothing to wait for.
    signal: Result<Option<Arc<Mutex<Signal>>>, Error>,
}

impl Context {
    /// Submits the work queued so far. The future gives what [`sync`](Self::sync) would have given on this thread.
    pub fn completion(&self) -> Completion {
        let _layer = self.enter();
        let mut queue = self.queue();
        let batch = queue.newest();
        let signal = match queue.fence_of(batch) {
            Ok(Some(fence)) => self.waiter().watch(fence).map(Some),
            Ok(None) => Ok(None),
            Err(error) => Err(error),
        };
        Completion { context: self.clone(), batch, thread: Identity::this_thread(), signal }
    }
}

impl Future for Completion {
    type Output = Result<(), Error>;

    fn poll(self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Self::Output> {
        let mut waited = Ok(());
        if let Some(signal) = self.signal.as_ref().map_err(Error::clone)? {
            let mut signal = lock(signal);
            let Some(outcome) = &signal.outcome else {
                signal.waker = Some(task.waker().clone());
                return Poll::Pending;
            };
            waited = outcome.clone();
        }
        let _layer = self.context.enter();
        let mut queue = self.context.queue();
        queue.waited(self.batch, waited)?;
        Poll::Ready(self.context.report(&mut queue, &self.thread))
    }
}

impl fmt::Debug for Completion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Completion").finish_non_exhaustive()
    }
}
