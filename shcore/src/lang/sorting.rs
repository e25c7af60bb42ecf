//! Sorting and selection, as networks of minima and maxima.
//!
//! A network has no branches, and the compiler drops the steps whose results are not used.

use super::{Number, Numeric, Pixel, Runs, Tuple, Val, Vector, assemble, components, fill, map};
use crate::graph::Action;
use crate::op::Op;
use crate::{limits, record, sorting_network};

/// The two in order, with a NaN last. Of two that compare equal, each appears once.
fn ordered<E: Number, V: Numeric<E>>(a: V, b: V) -> (V, V) {
    if E::SCALAR.is_float() {
        let greater: V = map(Op::Greater, &[b.run(), a.run()]);
        (a.min(b), greater.replace_where(b.cmpne(b), b))
    } else {
        (a.min(b), a.max(b))
    }
}

/// Whether `a` sorts strictly before `b`.
fn precedes<E: Number>(a: Val<E>, b: Val<E>) -> Val<bool> {
    a.cmplt(b) | (b.cmpne(b) & a.cmpeq(a))
}

/// Sorts in ascending order, with NaN last. Vectors are sorted one component at a time.
pub fn sort<E: Number, V: Numeric<E>>(values: &mut [V]) {
    record::keep_within(limits::SORT_WIDTH, values.len());
    put_in_order(values, sorting_network::pairs(values.len()));
}

fn put_in_order<E: Number, V: Numeric<E>>(values: &mut [V], pairs: Vec<(usize, usize)>) {
    for (low, high) in pairs {
        (values[low], values[high]) = ordered(values[low], values[high]);
    }
}

/// The value that [`sort`] would put at `len / 2`: of an even number, the upper middle one.
pub fn median<E: Number, V: Numeric<E>>(values: &[V]) -> V {
    record::keep_within(limits::SORT_WIDTH, values.len());
    let mut values = values.to_vec();
    if values.len() == 9 {
        // Once a 3 by 3 square's rows and columns are sorted, the median is on its rising diagonal.
        values.chunks_mut(3).for_each(sort);
        let column = |at: usize| [values[at], values[at + 3], values[at + 6]].sorted();
        return median(&[column(0)[2], column(1)[1], column(2)[0]]);
    }
    let side = values.len().isqrt();
    if side * side == values.len() && side % 2 == 1 && side > 1 {
        let (steps, place) = sorting_network::median_of_square(side);
        put_in_order(&mut values, steps);
        return values[place];
    }
    sort(&mut values);
    values.get(values.len() / 2).copied().unwrap_or_else(|| {
        record::fail("there is no median of no values".to_string());
        V::zeroed()
    })
}

/// Sorts `keys` like [`sort`], and moves `values` with them. Equal keys keep their order.
pub fn sort_with_keys<E: Number, P: Pixel, const N: usize>(
    keys: [Val<E>; N],
    values: [P; N],
) -> ([Val<E>; N], [P; N]) {
    record::keep_within(limits::SORT_WIDTH, N);
    let mut rows: [_; N] = std::array::from_fn(|at| (keys[at], Val::from(at as u32), values[at]));
    for (low, high) in sorting_network::pairs(N) {
        let (a, b) = (rows[low], rows[high]);
        let swapped = precedes(b.0, a.0) | (!precedes(a.0, b.0) & b.1.cmplt(a.1));
        (rows[low], rows[high]) = (choose(swapped, b, a), choose(swapped, a, b));
    }
    (rows.map(|row| row.0), rows.map(|row| row.2))
}

/// [`Val::select`] for any pixel type.
fn choose<P: Pixel>(condition: Val<bool>, mut then: P, mut otherwise: P) -> P {
    let (then, otherwise) = (Runs::of(&mut then), Runs::of(&mut otherwise));
    fill(then.shared().into_iter().zip(otherwise.shared()).flat_map(|(then, otherwise)| {
        let (ty, mut chosen) = (then.0, then.1.to_vec());
        let select = Action::Map(Op::Select);
        record::assign(ty, &mut chosen, select, &[condition.run(), then, otherwise]);
        chosen
    }))
}

/// The position of the first value that no other `beats`. A NaN loses to every number.
fn position<E: Number>(values: &[Val<E>], beats: fn(Val<E>, Val<E>) -> Val<bool>) -> Val<usize> {
    let entries = values.iter().enumerate().map(|(at, &value)| (Val::from(at as u32), value));
    let best = entries.reduce(|best, next| {
        let replaces_nan = best.1.cmpne(best.1) & next.1.cmpeq(next.1);
        choose(beats(next.1, best.1) | replaces_nan, next, best)
    });
    best.map_or(Val::ZERO, |best| best.0.cast())
}

/// Sorting and selection for arrays and tuples. An array of vectors is taken one component at a time.
pub trait Sortable<E: Number, const N: usize>: Copy {
    /// What it holds `N` of.
    type Item: Numeric<E>;

    #[doc(hidden)]
    fn items(&mut self) -> &mut [Self::Item; N];

    /// Sorts in ascending order, with NaN last.
    fn sort(&mut self) {
        sort(self.items());
    }

    /// The same as [`sort`](Self::sort).
    fn sort_unstable(&mut self) {
        self.sort();
    }

    /// A sorted copy.
    fn sorted(mut self) -> Self {
        self.sort();
        self
    }

    /// The [`median`].
    fn median(mut self) -> Self::Item {
        median(self.items())
    }

    /// The position of the first least value, ignoring NaN.
    fn argmin(self) -> Positions<Self::Item, E> {
        assemble(lanes(self).map(|lane| position(&lane, Val::cmplt)))
    }

    /// The position of the first greatest value, ignoring NaN.
    fn argmax(self) -> Positions<Self::Item, E> {
        assemble(lanes(self).map(|lane| position(&lane, Val::cmpgt)))
    }

    /// The positions of the values in sorted order. Equal values keep their order.
    fn argsort(self) -> [Positions<Self::Item, E>; N] {
        let positions = std::array::from_fn(|at| Val::from(at as u32));
        let orders: Vec<_> = lanes(self).map(|lane| sort_with_keys(lane, positions).1).collect();
        std::array::from_fn(|rank| assemble(orders.iter().map(|order| order[rank].cast())))
    }
}

type Positions<V, E> = <V as Vector<E>>::With<usize>;

/// For each component, its value in every item.
fn lanes<E: Number, S: Sortable<E, N>, const N: usize>(
    mut values: S,
) -> impl Iterator<Item = [Val<E>; N]> {
    let items = values.items().map(|item| components(item).collect::<Vec<_>>());
    let count = items.first().map_or(0, Vec::len);
    (0..count).map(move |lane| std::array::from_fn(|at| items[at][lane]))
}

impl<E: Number, V: Numeric<E>, const N: usize> Sortable<E, N> for [V; N] {
    type Item = V;

    fn items(&mut self) -> &mut [V; N] {
        self
    }
}

impl<E: Number, const N: usize> Sortable<E, N> for Tuple<E, N> {
    type Item = Val<E>;

    fn items(&mut self) -> &mut [Val<E>; N] {
        &mut self.0
    }
}
