//! Shares compiled programs between equal planes and filters.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use crate::Result;

/// A filter holds on to its own programs. This many more outlive theirs, for the scripts that make
/// a new filter for each frame.
const KEPT: usize = 256;

/// The values that were asked for last, the latest first.
pub struct Cache<K, V>(Mutex<VecDeque<(K, Arc<V>)>>);

impl<K: PartialEq, V> Cache<K, V> {
    pub const fn new() -> Self {
        Self(Mutex::new(VecDeque::new()))
    }

    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        // Making a value generates no code, which waits for its first frame, so the lock is brief.
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = entries.iter().position(|entry| entry.0 == key);
        let value = match known.and_then(|position| entries.remove(position)) {
            Some((_, value)) => value,
            None => Arc::new(make()?),
        };
        entries.truncate(KEPT - 1);
        entries.push_front((key, value.clone()));
        Ok(value)
    }
}
