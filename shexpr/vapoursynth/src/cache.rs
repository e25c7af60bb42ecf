//! Shares compiled programs between equal planes and filters.

use std::sync::Arc;

use shcore::Recent;

use crate::Result;

/// A filter holds on to its own programs. This many more outlive theirs, for the scripts that make
/// a new filter for each frame.
const KEPT: usize = 256;

pub struct Cache<K, V>(Recent<Arc<(K, Arc<V>)>, KEPT>);

impl<K: PartialEq + Clone, V> Cache<K, V> {
    pub const fn new() -> Self {
        Self(Recent::new())
    }

    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        // Making a value generates no code, which waits for its first frame, so the lock is brief.
        let entry = || make().map(|value| Arc::new((key.clone(), Arc::new(value))));
        Ok(self.0.get_or_make(|entry| entry.0 == key, entry)?.1.clone())
    }
}
