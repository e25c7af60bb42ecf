//! Choices that are read from the fuzzer's bytes, so that a small mutation makes a similar program.

use std::cell::RefCell;
use std::collections::VecDeque;

use crate::suite::harness::Random as Seeded;

thread_local!(static TAPE: RefCell<VecDeque<u8>> = RefCell::default());

pub fn load(bytes: &[u8]) {
    TAPE.set(bytes.iter().copied().collect());
}

/// Goes on from its seed when the tape has run out.
pub struct Random(pub u64);

impl Random {
    fn byte(&mut self) -> u8 {
        TAPE.with_borrow_mut(VecDeque::pop_front).unwrap_or_else(|| {
            self.0 = Seeded(self.0).bits();
            self.0 as u8
        })
    }

    pub fn bits(&mut self) -> u64 {
        u64::from_le_bytes(std::array::from_fn(|_| self.byte()))
    }

    pub fn below(&mut self, count: usize) -> usize {
        (if count <= 256 { self.byte().into() } else { self.bits() as usize }) % count
    }

    pub fn unit(&mut self) -> f32 {
        Seeded(self.byte().into()).unit()
    }
}
