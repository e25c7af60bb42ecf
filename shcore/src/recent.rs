//! The one kind of cache that shpix has.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

/// The `N` values that were asked for last. They should be cheap to clone.
pub struct Recent<T, const N: usize>(Mutex<VecDeque<T>>);

impl<T: Clone, const N: usize> Recent<T, N> {
    /// An empty one.
    pub const fn new() -> Self {
        Self(Mutex::new(VecDeque::new()))
    }

    /// A value that `fits`. The lock is held while one is made, so threads that start together make only one.
    pub fn get_or_make<E>(
        &self,
        fits: impl Fn(&T) -> bool,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let mut values = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = values.iter().position(fits).and_then(|position| values.remove(position));
        let value = known.map_or_else(make, Ok)?;
        values.truncate(N - 1);
        values.push_front(value.clone());
        Ok(value)
    }
}

impl<T: Clone, const N: usize> Default for Recent<T, N> {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_value_that_was_used_longest_ago_goes() {
        let (recent, mut made) = (Recent::<u8, 2>::new(), Vec::new());
        for wanted in [1, 2, 1, 3, 1, 2] {
            let found =
                recent.get_or_make(|&each| each == wanted, || Ok::<_, ()>(*made.push_mut(wanted)));
            assert_eq!(found, Ok(wanted));
        }
        assert_eq!(made, [1, 2, 3, 2]);
    }
}
