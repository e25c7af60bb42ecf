//! Memory outside which any access faults.

/// Zeroed bytes that are mapped lazily, between two pages that fault.
pub struct Guarded {
    mapping: *mut libc::c_void,
    usable: usize,
}

pub const PAGE: usize = 1 << 16;

impl Guarded {
    pub fn new(bytes: usize) -> Self {
        let usable = bytes.next_multiple_of(PAGE);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_NORESERVE;
        // SAFETY: a fresh mapping, of which all but the ends is opened.
        unsafe {
            let mapping =
                libc::mmap(std::ptr::null_mut(), usable + 2 * PAGE, libc::PROT_NONE, flags, -1, 0);
            assert_ne!(mapping, libc::MAP_FAILED);
            assert_eq!(
                libc::mprotect(mapping.add(PAGE), usable, libc::PROT_READ | libc::PROT_WRITE),
                0
            );
            Self { mapping, usable }
        }
    }

    /// `count` bytes that touch the guard after them, or else the one before.
    pub fn bytes(&mut self, count: usize, at_end: bool) -> &mut [u8] {
        // SAFETY: this is the part that was opened.
        let all =
            unsafe { std::slice::from_raw_parts_mut(self.mapping.add(PAGE).cast(), self.usable) };
        &mut all[if at_end { self.usable - count } else { 0 }..][..count]
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: no borrow of the mapping is left.
        unsafe { libc::munmap(self.mapping, self.usable + 2 * PAGE) };
    }
}
