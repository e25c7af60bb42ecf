//! Fixed sequences of comparisons that sort any values.

/// Sorts a 3 by 3 square's rows, its columns, then the rest. Its median needs only 19 of the steps.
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

#[cfg(test)]
mod tests {
    use super::pairs;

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
