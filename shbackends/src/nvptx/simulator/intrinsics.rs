//! The host's stand-ins for the GPU's own instructions.

use std::cell::Cell;

use corosensei::Yielder;

/// The special registers that a kernel can read.
pub const REGISTERS: [&str; 8] =
    ["tid.x", "tid.y", "ntid.x", "ntid.y", "ctaid.x", "ctaid.y", "ctaid.z", "nctaid.y"];

/// What a thread waits for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wait {
    Barrier,
    Shuffle { offered: u32, lane: u32 },
}

thread_local! {
    /// The registers of the GPU thread that is running.
    pub static RUNNING: Cell<[u32; REGISTERS.len()]> = const { Cell::new([0; REGISTERS.len()]) };
    /// What suspends that thread, if its kernel waits for others.
    pub static YIELDER: Cell<*const Yielder<u32, Wait>> = const { Cell::new(std::ptr::null()) };
}

/// The function that stands in for `llvm.nvvm.{name}`, and whether it waits for other threads.
pub fn stand_in(name: &str) -> Option<(*const (), bool)> {
    const READERS: [extern "C" fn() -> u32; REGISTERS.len()] =
        [read::<0>, read::<1>, read::<2>, read::<3>, read::<4>, read::<5>, read::<6>, read::<7>];
    if let Some(register) = name.strip_prefix("read.ptx.sreg.") {
        return Some((READERS[REGISTERS.iter().position(|&each| each == register)?] as _, false));
    }
    Some(match name {
        "barrier.cta.sync.aligned.all" => (barrier as _, true),
        "shfl.sync.idx.i32" => (shuffle as _, true),
        _ => (super::estimates::stand_in(name)?, false),
    })
}

extern "C" fn read<const REGISTER: usize>() -> u32 {
    RUNNING.get()[REGISTER]
}

extern "C" fn barrier(_number: u32) {
    wait(Wait::Barrier);
}

extern "C" fn shuffle(_members: u32, offered: u32, lane: u32, last: u32) -> u32 {
    wait(Wait::Shuffle { offered, lane: lane & last })
}

fn wait(wait: Wait) -> u32 {
    let yielder = YIELDER.get();
    // SAFETY: a kernel that waits runs in a coroutine, whose yielder was set when it last resumed.
    let answer = unsafe { &*yielder }.suspend(wait);
    YIELDER.set(yielder);
    answer
}
