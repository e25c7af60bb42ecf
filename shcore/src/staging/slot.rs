//! The variables that a region may change.
//!
//! The macro lists them, and each becomes a [`Slot`]. Pixel values in a slot are made to follow the
//! region's condition. Anything else is an error if that condition is per pixel.

use std::marker::PhantomData;
use std::panic::{Location, UnwindSafe};

use super::Probe;
use crate::lang::{Runs, State, Tuple, Val, Vector};
use crate::record::{self, Handle};
use crate::scalar::Element;

/// One variable, at one moment.
pub struct Slot<'a> {
    name: &'static str,
    location: &'static Location<'static>,
    /// `None` for a host value.
    runs: Option<Runs<'a>>,
}

/// How a slot is treated: `Follows` or `Frozen`.
///
/// A variable's type may be known only after the region that changes it, as with `Vec::new()`.
/// So its `Kind` is declared before the region, and [`Probe::decide`] infers it afterwards.
pub struct Kind<K>(PhantomData<K>);

impl<K> Kind<K> {
    pub const UNDECIDED: Self = Self(PhantomData);
}

pub struct Follows;
pub struct Frozen;

pub trait Treatment<'a, A> {
    fn runs(access: A) -> Option<Runs<'a>>;
}

impl<'a, A: Access<'a>> Treatment<'a, A> for Follows {
    fn runs(access: A) -> Option<Runs<'a>> {
        Some(access.runs())
    }
}

impl<'a, A> Treatment<'a, A> for Frozen {
    fn runs(_: A) -> Option<Runs<'a>> {
        None
    }
}

#[track_caller]
pub fn slot<'a, A, K: Treatment<'a, A>>(_: &Kind<K>, access: A, name: &'static str) -> Slot<'a> {
    Slot { name, location: Location::caller(), runs: K::runs(access) }
}

impl<'a, A: Access<'a>> Probe<A> {
    pub fn decide(self, _: &Kind<Follows>) {}
}

pub trait HostState: Sized {
    fn decide(self, _: &Kind<Frozen>) {}
}

impl<A> HostState for Probe<A> {}

/// A way to reach a variable that holds no host state.
pub trait Access<'a> {
    fn runs(self) -> Runs<'a>;
}

impl<'a, S: State + ?Sized> Access<'a> for &'a mut S {
    fn runs(self) -> Runs<'a> {
        Runs::of(self)
    }
}

/// A variable that is not borrowed, and so must keep these components.
pub struct Unchanged(Vec<Handle>);

impl<'a> Access<'a> for Unchanged {
    fn runs(self) -> Runs<'a> {
        let shape =
            bytemuck::cast_slice::<_, u8>(&self.0).iter().map(|&byte| byte.into()).collect();
        Runs { runs: Vec::new(), shape }
    }
}

/// Scalars and vectors have no method that changes them, so calling one needs no `&mut`.
pub trait ValueReceiver {
    fn shpix_receiver(self) -> Unchanged;
}

impl<T: Element> ValueReceiver for Val<T> {
    fn shpix_receiver(self) -> Unchanged {
        Unchanged(self.run().1.to_vec())
    }
}

impl<T: Element, const N: usize> ValueReceiver for Tuple<T, N> {
    fn shpix_receiver(self) -> Unchanged {
        Unchanged(self.run().1.to_vec())
    }
}

pub trait AnyReceiver {
    fn shpix_receiver(&mut self) -> &mut Self {
        self
    }
}

impl<T: ?Sized> AnyReceiver for T {}

/// A variable that is not `mut` can change something only if it is a `&mut`.
pub trait Reborrowed: Sized {
    fn shpix_reborrow(self) -> Self {
        self
    }
}

impl<T: ?Sized> Reborrowed for &mut T {}

pub trait NotReborrowed {
    fn shpix_reborrow(&self) -> Unchanged {
        Unchanged(Vec::new())
    }
}

impl<T: ?Sized> NotReborrowed for T {}

fn refuse(name: &str, location: &'static Location<'static>, problem: &str) {
    record::with(|recorder| recorder.fail_at(location, format!("`{name}` {problem}")));
}

const HOST_CHANGE: &str = "is a host value, and this may change it under a per-pixel condition or in a run-time loop; \
    change it before, or mark the loop `#[host]`. If this only reads it, use a binding without `mut`";

const HIDDEN_BORROW: &str = "may hold a mutable borrow, whose target cannot follow a per-pixel condition; \
    change the target by its own name, or pass `&mut *` of the reference. If this only reads it, borrow it with `&` first";

/// What a variable holds, as far as its type tells.
#[derive(PartialEq)]
pub enum Holds {
    NoMutableBorrow,
    /// It is a `&mut` itself.
    Reference,
    /// There may be a `&mut` inside, as in a tuple, struct, closure or iterator.
    Unknown,
}

impl Holds {
    /// Refuses a variable through which a region could make a change that no slot follows.
    #[track_caller]
    pub fn check(self, name: &'static str, has_slot: bool) {
        if self == Self::Unknown || (self == Self::Reference && !has_slot) {
            refuse(name, Location::caller(), HIDDEN_BORROW);
        }
    }
}

// Rust tries these four in order. `&mut` is neither `Clone` nor `UnwindSafe`, and the second is an
// auto trait, which sees through any struct or closure.
impl<T: Clone> Probe<&T> {
    pub fn holds(self) -> Holds {
        Holds::NoMutableBorrow
    }
}

pub trait Unshared: Sized {
    fn holds(self) -> Holds {
        Holds::Reference
    }
}

impl<T: ?Sized> Unshared for Probe<&&mut T> {}

pub trait Harmless {
    fn holds(&self) -> Holds {
        Holds::NoMutableBorrow
    }
}

impl<T: UnwindSafe + ?Sized> Harmless for Probe<&T> {}

pub trait Opaque {
    fn holds(&mut self) -> Holds {
        Holds::Unknown
    }
}

impl<T: ?Sized> Opaque for Probe<&T> {}

/// The components of some slots, at one moment.
#[derive(Default)]
pub(super) struct Snapshot {
    pub runs: Vec<Vec<Handle>>,
    shapes: Vec<Vec<usize>>,
}

impl Snapshot {
    /// Takes the slots as a per-pixel region finds them, and refuses those that hold host values.
    pub fn take<'a>(slots: Vec<Slot<'a>>) -> (Self, Runs<'a>) {
        let (mut snapshot, mut all) = (Self::default(), Runs::default());
        for Slot { name, location, runs } in slots {
            let runs = runs.unwrap_or_else(|| {
                refuse(name, location, HOST_CHANGE);
                Runs::default()
            });
            snapshot.runs.extend(runs.runs.iter().map(|run| run.1.to_vec()));
            snapshot.shapes.push(runs.shape);
            all.runs.extend(runs.runs);
        }
        (snapshot, all)
    }

    /// The same slots at a later moment. They are empty if a length or an address has changed.
    pub fn revisit<'a>(&self, slots: Vec<Slot<'a>>) -> Runs<'a> {
        let mut all = Runs::default();
        for (Slot { name, location, runs }, shape) in slots.into_iter().zip(&self.shapes) {
            let runs = runs.unwrap_or_default();
            if runs.shape != *shape {
                let problem = "changes in a way that cannot follow a per-pixel condition or a run-time loop, \
                    such as in its length; assign to its elements, or mark the loop `#[host]`";
                refuse(name, location, problem);
                return Runs::default();
            }
            all.runs.extend(runs.runs);
        }
        all
    }
}
