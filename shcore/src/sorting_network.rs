//! Fixed sequences of comparisons that sort any values.

/// Sorts a 3 by 3 square's rows, its columns, then the rest.
#[rustfmt::skip]
const NINE: [(usize, usize); 25] = [
    (0, 1), (3, 4), (6, 7), (1, 2), (4, 5), (7, 8), (0, 1), (3, 4), (6, 7),
    (0, 3), (3, 6), (0, 3), (1, 4), (4, 7), (1, 4), (2, 5), (5, 8), (2, 5),
    (1, 3), (5, 7), (2, 6), (4, 6), (2, 4), (2, 3), (5, 6),
];

/// The pairs to put in order, one after another, to sort `len` values: Batcher's merge exchange.
pub fn pairs(len: usize) -> Vec<(usize, usize)> {
    if len == 9 {
        return NINE.into();
    }
    let mut pairs = Vec::new();
    sort(&Vec::from_iter(0..len), &mut pairs);
    pairs
}

/// Finishes each half before it starts the other, so that the values in use fit in registers.
fn sort(places: &[usize], pairs: &mut Vec<(usize, usize)>) {
    if places.len() > 1 {
        let [even, odd] = alternate(places);
        sort(&even, pairs);
        sort(&odd, pairs);
        merge(&even, &odd, pairs);
    }
}

/// Merges two sorted lists whose places alternate, starting with `first`'s.
fn merge(first: &[usize], second: &[usize], pairs: &mut Vec<(usize, usize)>) {
    if first.len() <= 1 {
        return pairs.extend(first.iter().copied().zip(second.iter().copied()));
    }
    for (first, second) in alternate(first).iter().zip(&alternate(second)) {
        merge(first, second, pairs);
    }
    pairs.extend(second.iter().copied().zip(first[1..].iter().copied()));
}

fn alternate(places: &[usize]) -> [Vec<usize>; 2] {
    [0, 1].map(|start| places.iter().copied().skip(start).step_by(2).collect())
}

/// The pairs that find the median of a square with an odd `side`, and the place where it ends up.
///
/// Rows are sorted and then merged, so windows that overlap have most of their steps in common.
pub fn median_of_square(side: usize) -> (Vec<(usize, usize)>, usize) {
    let mut rows: Vec<Vec<usize>> =
        (0..side).map(|row| (row * side..(row + 1) * side).collect()).collect();
    let sorted =
        |row: &Vec<usize>| pairs(side).into_iter().map(|(a, b)| (row[a], row[b])).collect();
    let mut steps = rows.iter().map(sorted).collect::<Vec<Vec<_>>>().concat();
    let last = rows.split_off(side - 1).concat();
    while rows.len() > 1 {
        let merged = |two: &[Vec<usize>]| merge_runs(&two[0], &two[1..].concat(), &mut steps);
        rows = rows.chunks(2).map(merged).collect();
    }
    // Each way to take half of the values from the two runs ends at the median or above it.
    let (rest, middle) = (&rows[0], side * side / 2);
    for (taken, &place) in last.iter().enumerate() {
        steps.extend([(rest[middle - 1 - taken], place), (rest[middle], place)]);
    }
    (steps, rest[middle])
}

/// Merges sorted runs of any lengths. It returns all their places, in the order of their values.
fn merge_runs(a: &[usize], b: &[usize], steps: &mut Vec<(usize, usize)>) -> Vec<usize> {
    if let (&[a], &[b]) = (a, b) {
        steps.push((a, b));
    }
    if a.is_empty() || b.is_empty() || a.len() + b.len() == 2 {
        return [a, b].concat();
    }
    let (a, b) = (alternate(a), alternate(b));
    let [even, odd] = [0, 1].map(|half| merge_runs(&a[half], &b[half], steps));
    steps.extend(odd.iter().copied().zip(even[1..].iter().copied()));
    (0..even.len()).flat_map(|at| [even.get(at), odd.get(at)]).flatten().copied().collect()
}

#[cfg(test)]
mod tests {
    use super::{median_of_square, pairs};

    /// Each row is sorted first, so all that matters is how many ones it has.
    #[test]
    fn the_median_of_a_square_of_bits_is_its_majority() {
        for side in [3, 5, 7usize] {
            let (steps, place) = median_of_square(side);
            for counts in 0..(side + 1).pow(side as u32) {
                let row = |row: usize| {
                    let ones = counts / (side + 1).pow(row as u32) % (side + 1);
                    ((1u64 << ones) - 1) << (row * side)
                };
                let list: u64 = (0..side).map(row).sum();
                // A network is monotonic, so the lists on either side of a tie decide for all.
                let Some(majority @ 0..=1) =
                    list.count_ones().checked_sub((side * side / 2) as u32)
                else {
                    continue;
                };
                let sorted = steps.iter().fold(list, |list, &(low, high)| {
                    let swapped = list >> low & !(list >> high) & 1;
                    list ^ (swapped << low) ^ (swapped << high)
                });
                assert_eq!(sorted >> place & 1, majority.into(), "{list:b}");
            }
        }
    }

    /// A network that sorts every list of zeros and ones sorts everything.
    #[test]
    fn networks_sort_all_lists_of_bits() {
        for len in 0..=16 {
            let pairs = pairs(len);
            for list in 0u32..1 << len {
                let sorted = pairs.iter().fold(list, |list, &(low, high)| {
                    let swapped = list >> low & !(list >> high) & 1;
                    list ^ (swapped << low) ^ (swapped << high)
                });
                assert_eq!(sorted, (1 << len) - (1 << (len as u32 - list.count_ones())));
            }
        }
    }

    #[test]
    fn short_networks_are_the_smallest_possible() {
        assert_eq!([2, 3, 4, 5, 6, 7, 8].map(|len| pairs(len).len()), [1, 3, 5, 9, 12, 16, 19]);
    }
}
