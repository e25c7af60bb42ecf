//! Run-time loops.

use super::left_early;
use super::slot::{Follows, Kind, Slot, Snapshot, slot};
use crate::graph::Operand;
use crate::lang::{Arg, IntElement, IntoPixel, Number, Numeric, Pixel, Val, Vector};
use crate::record::{self, Handle};
use crate::scalar::Constant;

/// A `loop`, `while` or `for` whose body is recorded once.
pub struct Loop {
    before: Snapshot,
    carried: Vec<Operand>,
    /// The number of branches around the loop, which skip it for the pixels that do not enter.
    branches: usize,
    open: bool,
}

impl Loop {
    /// Opens a loop that changes `slots`. If there is a condition, only the pixels that meet it enter.
    pub fn open(slots: Vec<Slot<'_>>, enter: Option<Val<bool>>) -> Self {
        let (before, runs) = Snapshot::take(slots);
        let mut this = Self { before, carried: Vec::new(), branches: 0, open: true };
        record::with(|recorder| {
            this.carried = runs
                .runs
                .iter()
                .map(|(scalar, handles)| recorder.carry(*scalar, handles))
                .collect();
            this.branches = usize::from(recorder.open_guard()) + usize::from(enter.is_some());
            if let Some(enter) = enter {
                recorder.open_branch(enter.0);
            }
            recorder.open_loop();
            for (carried, (_, handles)) in this.carried.iter().zip(runs.runs) {
                recorder.read_carried(carried, handles);
            }
        })
        .expect("a run-time loop can run only inside a program; use `name::program()`");
        this
    }

    /// Ends the body. It repeats for the pixels that took no exit, and meet `more` if there is one.
    pub fn close(mut self, slots: Vec<Slot<'_>>, more: Option<Val<bool>>) {
        self.open = false;
        let runs = self.before.revisit(slots).runs;
        record::with(|recorder| {
            for (carried, (_, handles)) in self.carried.iter().zip(&runs) {
                recorder.write(carried, handles);
            }
            recorder.close_loop(more.map(|more| more.0));
            (0..self.branches).for_each(|_| recorder.close_branch(Vec::new()));
            for (carried, (_, handles)) in self.carried.iter().zip(runs) {
                recorder.name(carried, handles);
            }
        });
    }
}

impl Drop for Loop {
    fn drop(&mut self) {
        if self.open {
            left_early();
        }
    }
}

/// Records `while more(state) { state = step(state) }`, for the library's own loops.
pub(crate) fn repeat_while<P: Pixel>(
    mut state: P,
    more: impl Fn(P) -> Val<bool>,
    step: impl FnOnce(P) -> P,
) -> P {
    fn slots<P: Pixel>(state: &mut P) -> Vec<Slot<'_>> {
        vec![slot(&Kind::<Follows>::UNDECIDED, state, "the state")]
    }
    if record::with(|_| ()).is_none() {
        return state;
    }
    let enter = more(state);
    let open = Loop::open(slots(&mut state), Some(enter));
    state = step(state);
    let again = more(state);
    open.close(slots(&mut state), Some(again));
    state
}

/// A range written in place, with its `rev` and `step_by`.
pub struct Counter<T> {
    pub current: Val<T>,
    /// The last value, which stepping from the first hits exactly.
    last: Val<T>,
    step: Option<Val<u64>>,
    descending: bool,
    not_empty: Val<bool>,
}

impl<T: IntElement> Counter<T> {
    pub fn inclusive(
        first: impl IntoPixel<Pixel = Val<T>>,
        last: impl IntoPixel<Pixel = Val<T>>,
    ) -> Self {
        let (current, last) = (first.into_pixel(), last.into_pixel());
        Self { current, last, step: None, descending: false, not_empty: current.cmple(last) }
    }

    pub fn exclusive(
        first: impl IntoPixel<Pixel = Val<T>>,
        end: impl IntoPixel<Pixel = Val<T>>,
    ) -> Self {
        let (current, end) = (first.into_pixel(), end.into_pixel());
        Self {
            current,
            last: end - Val::ONE,
            step: None,
            descending: false,
            not_empty: current.cmplt(end),
        }
    }

    pub fn endless(first: impl IntoPixel<Pixel = Val<T>>) -> Self {
        Self::inclusive(
            first,
            Val::from_handle(Handle::constant(Constant::int(T::SCALAR, T::SCALAR.int_range().1))),
        )
    }
}

// These ask for less, so that a range of floats is reported only once.
impl<T: Number> Counter<T> {
    pub fn rev(self) -> Self {
        Self { current: self.last, last: self.current, descending: !self.descending, ..self }
    }

    /// A step of 0, on which Rust panics, counts as 1.
    pub fn step_by(self, count: impl Arg<Val<usize>, usize>) -> Self
    where
        T: IntElement,
    {
        let count = count.spread().cast::<u64>().max(1);
        let (low, high) =
            if self.descending { (self.last, self.current) } else { (self.current, self.last) };
        let distance = (high - low).cast::<T::Unsigned>().cast::<u64>();
        let (steps, step) =
            self.step.map_or((distance, count), |step| (distance / step, step * count));
        let reach = steps / count * step;
        Self { last: self.moved(reach), step: Some(step), ..self }
    }

    fn moved(&self, distance: Val<u64>) -> Val<T> {
        if self.descending {
            self.current - distance.cast::<T>()
        } else {
            self.current + distance.cast::<T>()
        }
    }

    #[track_caller]
    pub fn slot(&mut self) -> Slot<'_> {
        slot(&Kind::<Follows>::UNDECIDED, &mut self.current, "the counter")
    }

    pub fn not_empty(&self) -> Option<Val<bool>> {
        Some(self.not_empty)
    }

    /// Steps on, and returns whether there was a value left to step to.
    pub fn advance(&mut self) -> Option<Val<bool>> {
        let more = if self.descending {
            self.current.cmpgt(self.last)
        } else {
            self.current.cmplt(self.last)
        };
        self.current = self.moved(self.step.unwrap_or(Val::ONE));
        Some(more)
    }
}
