//! With `SHPIX_EMULATE_NEON` set, all that the tests allocate is in a file that an emulator can map too.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::{LazyLock, Mutex};

pub const START: usize = 1 << 36;
pub const BYTES: usize = 1 << 35;

/// The file, which child processes inherit.
pub static FILE: LazyLock<Option<i32>> = LazyLock::new(map);

#[cfg(not(target_os = "linux"))]
fn map() -> Option<i32> {
    None
}

#[cfg(target_os = "linux")]
fn map() -> Option<i32> {
    use libc::*;
    // SAFETY: the strings are terminated, and the mapping replaces nothing. None of this allocates.
    unsafe {
        (!getenv(c"SHPIX_EMULATE_NEON".as_ptr()).is_null()).then(|| {
            let (file, flags) =
                (memfd_create(c"heap".as_ptr(), 0), MAP_SHARED | MAP_FIXED_NOREPLACE);
            ftruncate(file, BYTES as off_t);
            if mmap(START as *mut c_void, BYTES, PROT_READ | PROT_WRITE, flags, file, 0) as usize
                != START
            {
                abort();
            }
            file
        })
    }
}

/// The first byte that was never used, and for each power of two a list of free blocks of that size.
static FREE: Mutex<(usize, [usize; 64])> = Mutex::new((START, [0; 64]));

fn size_class(layout: Layout) -> usize {
    layout.size().max(layout.align()).max(16).next_power_of_two().ilog2() as usize
}

/// That file if there is one, and else the system's allocator.
pub struct Heap;

// SAFETY: a block is aligned to its size, and is either in one list or with one owner.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if FILE.is_none() {
            // SAFETY: the caller's promises are passed on.
            return unsafe { System.alloc(layout) };
        }
        let (class, (unused, lists)) = (size_class(layout), &mut *FREE.lock().unwrap());
        let mut block = lists[class];
        if block != 0 {
            // SAFETY: a free block starts with the address of the next.
            lists[class] = unsafe { *(block as *const usize) };
        } else if 1 << class < BYTES && *unused + (2 << class) < START + BYTES {
            block = unused.next_multiple_of(1 << class);
            *unused = block + (1 << class);
        }
        block as *mut u8
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on, and the new block has this many bytes.
        unsafe {
            if FILE.is_none() {
                return System.alloc_zeroed(layout);
            }
            let block = self.alloc(layout);
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block came from the same place, and is the caller's to give.
        unsafe {
            if FILE.is_none() {
                return System.dealloc(block, layout);
            }
            let list = &mut FREE.lock().unwrap().1[size_class(layout)];
            *block.cast() = std::mem::replace(list, block as usize);
        }
    }
}
