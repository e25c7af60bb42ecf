//! Moves pixels between the host and a GPU through pinned memory, which the GPU copies by itself.
//!
//! A lane has two chunks, so the host fills or empties one while the GPU copies the other. It also
//! has a stream, so the uploads, kernels and downloads of runs in different lanes overlap.

use std::sync::{Arc, Condvar, Mutex, PoisonError};

use shcore::Result;

use super::driver::{Allocation, Driver, Event};
use super::pool::Queue;
use super::transfer::Plane;
use crate::lock;

/// More threads than this take turns, which bounds the memory that they pin and lease.
const MOST_LANES: usize = 8;

pub struct Lanes {
    driver: Arc<dyn Driver>,
    /// The free ones, the last used last. Each is `None` until it is first needed.
    free: Mutex<Vec<Option<Parts>>>,
    freed: Condvar,
}

struct Parts {
    queue: Arc<Queue>,
    chunks: [Chunk; 2],
    chunk_bytes: usize,
}

struct Chunk {
    memory: Box<dyn Allocation>,
    /// The end of the GPU's last copy to or from it.
    busy_until: Option<Box<dyn Event>>,
}

impl Chunk {
    fn wait(&mut self) -> Result<()> {
        self.busy_until.take().map_or(Ok(()), |event| event.wait())
    }
}

impl Lanes {
    pub fn new(driver: Arc<dyn Driver>) -> Self {
        let free = Mutex::new((0..MOST_LANES).map(|_| None).collect());
        Self { driver, free, freed: Condvar::new() }
    }

    /// Waits until a lane is free.
    pub fn take(&self) -> Result<Lane<'_>> {
        let free = self.freed.wait_while(lock(&self.free), |free| free.is_empty());
        let parts = free.unwrap_or_else(PoisonError::into_inner).pop().flatten();
        let mut lane = Lane { lanes: self, parts };
        if lane.parts.is_none() {
            let chunk_bytes = (self.driver.memory() / 1024).clamp(4 << 10, 4 << 20);
            let chunk = || {
                let memory = self.driver.allocate_pinned(chunk_bytes);
                memory.map(|memory| Chunk { memory, busy_until: None })
            };
            let queue = Arc::new(Queue::new(&*self.driver, None)?);
            lane.parts = Some(Parts { queue, chunks: [chunk()?, chunk()?], chunk_bytes });
        }
        Ok(lane)
    }
}

/// One thread's way to and from the GPU.
pub struct Lane<'a> {
    lanes: &'a Lanes,
    parts: Option<Parts>,
}

impl Lane<'_> {
    fn parts(&mut self) -> &mut Parts {
        self.parts.as_mut().expect("a lane is handed out whole")
    }

    /// A queue that no other thread uses.
    pub fn queue(&mut self) -> Arc<Queue> {
        self.parts().queue.clone()
    }

    /// Reads all of `host` before it returns, and may leave the last copies in `queue`.
    ///
    /// # Safety
    /// The planes must be live and of one size, and only `queue` may use `device`.
    pub unsafe fn upload(&mut self, queue: &Queue, host: Plane, device: Plane) -> Result<()> {
        self.guarded(|Parts { chunks, chunk_bytes, .. }| {
            for (host, device) in pieces(host, device, *chunk_bytes) {
                chunks.swap(0, 1);
                chunks[0].wait()?;
                let staged = host.packed_at(chunks[0].memory.address());
                // SAFETY: the piece fits the chunk, which is idle, and the caller vouches for the rest.
                unsafe {
                    host.copy_on_host(staged);
                    staged.copy_in(&*queue.stream, device)?;
                }
                chunks[0].busy_until = Some(queue.stream.mark(false)?);
            }
            Ok(())
        })
    }

    /// Waits for the earlier work in `queue`, and fills `host`.
    ///
    /// # Safety
    /// The planes must be live and of one size, and nothing else may use `host`.
    pub unsafe fn download(&mut self, queue: &Queue, device: Plane, host: Plane) -> Result<()> {
        self.guarded(|Parts { chunks, chunk_bytes, .. }| {
            let mut arriving: Option<(Plane, Plane)> = None;
            for piece in pieces(host, device, *chunk_bytes).map(Some).chain([None]) {
                chunks.swap(0, 1);
                let arrived = arriving.take();
                if let Some((host, device)) = piece {
                    chunks[0].wait()?;
                    let staged = host.packed_at(chunks[0].memory.address());
                    // SAFETY: the piece fits the chunk, which is idle, and the caller vouches for `device`.
                    unsafe { device.copy_in(&*queue.stream, staged)? };
                    chunks[0].busy_until = Some(queue.stream.mark(false)?);
                    arriving = Some((staged, host));
                }
                if let Some((staged, host)) = arrived {
                    chunks[1].wait()?;
                    // SAFETY: the piece is in the other chunk now, and the caller vouches for `host`.
                    unsafe { staged.copy_on_host(host) };
                }
            }
            Ok(())
        })
    }

    /// After a failure a chunk may be busy with no event to say so, so the parts are not used again.
    fn guarded(&mut self, work: impl FnOnce(&mut Parts) -> Result<()>) -> Result<()> {
        work(self.parts()).inspect_err(|_| self.parts = None)
    }
}

impl Drop for Lane<'_> {
    fn drop(&mut self) {
        lock(&self.lanes.free).push(self.parts.take());
        self.lanes.freed.notify_one();
    }
}

/// Cuts two planes into matching pieces of at most `bytes`. Pixels with gaps must be no larger.
fn pieces(host: Plane, device: Plane, bytes: usize) -> impl Iterator<Item = (Plane, Plane)> {
    let gaps = host.has_gaps() || device.has_gaps();
    let [host, device] = [host, device].map(|mut plane| {
        if !gaps {
            (plane.rows.size[0], plane.pixel, plane.step) = (plane.row_bytes(), 1, 1);
        }
        plane
    });
    assert!(host.pixel <= bytes, "a pixel must fit a chunk");
    let size = [bytes / host.pixel, (bytes / host.row_bytes()).max(1)];
    host.pieces(size).zip(device.pieces(size))
}
