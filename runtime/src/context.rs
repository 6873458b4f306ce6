//! An open device, its lock, and waiting outside that lock.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};

use crate::batch::Needs;
use crate::device::Device;
use crate::error::{Error, failed};
use crate::info::DeviceInfo;
use crate::lock;
use crate::queue::Queue;
use crate::staging::Staging;
use crate::validation::Calling;

/// An open device with one ordered stream of work. Clones share it, and any thread may use it.
///
/// Dropping the last clone waits for the work that is queued.
#[derive(Clone)]
pub struct Context(Arc<Shared>);

struct Shared {
    device: Arc<Device>,
    /// Dropped before `staging`, because its `drop` waits for the copies that use the rings.
    queue: Mutex<Queue>,
    staging: Staging,
}

impl Context {
    pub(crate) fn new(device: Device) -> Result<Self, Error> {
        let device = Arc::new(device);
        let _calling = device.instance.enter();
        Ok(Self(Arc::new(Shared { queue: Mutex::new(Queue::new(&device)?), device, staging: Staging::default() })))
    }

    /// The device's identity, features and limits.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.device.capabilities.info
    }

    /// Waits for all work queued so far, by any thread.
    ///
    /// Returns and consumes the kernel failures that this thread launched. Another thread's failure is returned by the
    /// first `sync` to see it, and then stays pending for its owner and for other threads that read its buffers.
    pub fn sync(&self) -> Result<(), Error> {
        let _calling = self.enter();
        let queue = self.queue();
        let newest = queue.newest();
        self.sync_through(queue, newest)
    }

    pub(crate) fn sync_through<'a>(&'a self, queue: MutexGuard<'a, Queue>, batch: u64) -> Result<(), Error> {
        let mut queue = self.wait(queue, batch)?;
        self.device().instance.check_validation()?;
        queue.failures.report_sync()
    }

    /// Every public method that reaches Vulkan starts with this.
    pub(crate) fn enter(&self) -> Calling {
        self.device().instance.enter()
    }

    pub(crate) fn device(&self) -> &Arc<Device> {
        &self.0.device
    }

    pub(crate) fn staging(&self) -> &Staging {
        &self.0.staging
    }

    pub(crate) fn queue(&self) -> MutexGuard<'_, Queue> {
        lock(&self.0.queue)
    }

    /// Locks the queue, with a place taken in its open batch for one command. Follow it with `Queue::recorded`.
    pub(crate) fn record(&self, needs: Needs) -> Result<MutexGuard<'_, Queue>, Error> {
        let mut queue = self.queue();
        while !queue.make_room(needs)? {
            let oldest = queue.oldest().unwrap_or(0);
            queue = self.wait(queue, oldest)?;
        }
        queue.open.length += 1;
        Ok(queue)
    }

    /// Waits until `batch` has finished and been retired. The lock is released meanwhile.
    pub(crate) fn wait<'a>(
        &'a self,
        mut queue: MutexGuard<'a, Queue>,
        batch: u64,
    ) -> Result<MutexGuard<'a, Queue>, Error> {
        let Some(fence) = queue.fence_of(batch)? else { return Ok(queue) };
        drop(queue);
        // SAFETY: the fence was submitted, and is neither reset nor destroyed while this thread holds it.
        let waited = unsafe { self.device().raw.wait_for_fences(&[fence.raw], true, u64::MAX) };
        drop(fence);
        let mut queue = self.queue();
        waited.map_err(|code| queue.break_with(failed("vkWaitForFences")(code)))?;
        queue.retire_through(batch)?;
        Ok(queue)
    }

    /// Waits for the oldest unfinished batch, and says whether there was one.
    pub(crate) fn wait_for_oldest(&self) -> Result<bool, Error> {
        let queue = self.queue();
        let Some(oldest) = queue.oldest() else { return Ok(false) };
        self.wait(queue, oldest).map(|_| true)
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Context").field(&self.info().name).finish()
    }
}
