//! Each transfer function on every interval and every set of known bits, at a width of four.

use super::operation::{Operand, Operation, Width};
use crate::domain::{Bits, Domain, Interval};

const WIDTH: Width = Width(4);
const OPERATIONS: [Operation; 11] = {
    use Operation::*;
    [Add, Sub, Mul, Div, Rem, Shl, Shr, Ushr, And, Or, Xor]
};

fn intervals() -> impl Iterator<Item = Interval> {
    (-8..8).flat_map(|min| (min..8).filter_map(move |max| Interval::new(min, max)))
}

fn patterns() -> impl Iterator<Item = Bits> {
    let pairs = (-8..8_i64).flat_map(|known| (-8..8_i64).map(move |ones| (known, ones)));
    pairs
        .filter(|(known, ones)| ones & !known == 0)
        .map(|(known, ones)| Bits::new(known as u64, ones as u64))
}

fn members(Operand { range, bits }: Operand) -> Vec<i64> {
    (range.min()..=range.max())
        .filter(|&n| bits.contains(n))
        .collect()
}

#[test]
fn results_lie_within_their_ranges_and_bits() {
    let by_range = intervals().map(|range| Operand {
        range,
        bits: Bits::of_interval(range),
    });
    let by_bits = patterns().map(|bits| Operand {
        range: bits.trim(WIDTH.all()).unwrap(),
        bits,
    });
    let operands: Vec<_> = by_range
        .chain(by_bits)
        .map(|operand| (operand, members(operand)))
        .collect();
    for operation in OPERATIONS {
        for ((x, xs), (y, ys)) in operands
            .iter()
            .flat_map(|x| operands.iter().map(move |y| (x, y)))
        {
            let (range, bits) = (
                WIDTH.range(operation, x.range, y.range),
                WIDTH.bits(operation, *x, *y),
            );
            for (&a, &b) in xs.iter().flat_map(|a| ys.iter().map(move |b| (a, b))) {
                let holds = match WIDTH.evaluate(operation, a, b) {
                    Some(n) => range.is_none_or(|range| range.contains(n)) && bits.contains(n),
                    // There is no division by 0, but a shift that is out of range may give anything.
                    None => b == 0 || range.is_none() && bits == Bits::top(),
                };
                assert!(
                    holds,
                    "{operation:?} of {a} and {b} is outside {range:?} or {bits:?}"
                );
            }
        }
    }
}

#[test]
fn trimming_by_bits_is_exact() {
    for (range, bits) in intervals().flat_map(|range| patterns().map(move |bits| (range, bits))) {
        let all = members(Operand { range, bits });
        let hull = all
            .first()
            .zip(all.last())
            .and_then(|(&min, &max)| Interval::new(min, max));
        assert_eq!(bits.trim(range), hull);
        assert!(all.iter().all(|&n| Bits::of_interval(range).contains(n)));
    }
}
