//! The values on which rules are tested.

use crate::ir::{Boxed, Const, Data, Integer, Kind};

/// The most pairs of literals that edges are made from.
const MAX_PAIRS: usize = 64;

/// The values of one kind at which rules are likeliest to fail, the plainest first. `literals` are
/// the rule's own, whose neighbours are edges too.
pub(super) fn edges(kind: Kind, literals: &[i64]) -> Vec<Const> {
    const FLOATS: [f64; 12] = [
        0.0,
        -0.0,
        1.0,
        -1.0,
        0.1,
        3.0,
        1e16,
        -1e30,
        1e-40,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::NAN,
    ];
    let Some(bits) = bits_of(kind) else {
        let floats = FLOATS.into_iter().chain([f64::MAX, 5e-324, -f64::NAN]);
        return match kind {
            Kind::BOOL => [0, 1].map(Const::I64).into(),
            Kind::CHAR => [97, 0, 98, 255, 0xd7ff, 0x10_ffff].map(Const::I64).into(),
            Kind::F64 => floats.map(Const::f64).collect(),
            Kind::F32 => floats.map(|x| Const::F32((x as f32).to_bits())).collect(),
            Kind::BIG => ([0, 1, -1, 2, -3, 10, 64, i64::MAX, i64::MIN].into_iter())
                .map(|n| Const::Big(Integer::from(n)))
                .collect(),
            _ => (["", "a", "b", "ab", "aba", "é", "12", "-1.5"].into_iter())
                .map(|text| Const::Str(text.into()))
                .collect(),
        };
    };
    let (min, width) = (-1_i64 << (bits - 1), i64::from(bits));
    let centres = [
        0,
        3,
        -3,
        width,
        63,
        256,
        1 << (bits / 2),
        1 << 32,
        min / -2,
        min,
    ];
    let mut values = Vec::new();
    for n in centres
        .into_iter()
        .chain(literals.iter().flat_map(|&n| [n, n.wrapping_neg()]))
    {
        for step in [0, 1, -1] {
            let value = Const::I64(wrap(n.wrapping_add(step), bits));
            if !values.contains(&value) {
                values.push(value);
            }
        }
    }
    // What solves an equation such as `x + a = b` for two of the literals.
    for (&a, &b) in literals
        .iter()
        .flat_map(|a| literals.iter().map(move |b| (a, b)))
        .take(MAX_PAIRS)
    {
        let solutions = [
            b.wrapping_sub(a),
            b.wrapping_add(a),
            a ^ b,
            b.wrapping_mul(a),
        ];
        for n in solutions.into_iter().chain(b.checked_div(a)) {
            let value = Const::I64(wrap(n, bits));
            if !values.contains(&value) {
                values.push(value);
            }
        }
    }
    if kind == Kind::VALUE {
        let tags = literals
            .iter()
            .filter_map(|&n| u8::try_from(n).ok())
            .chain([0, 1]);
        let block = |tag, size| Data::Block(tag, (size..2 * size).map(Const::Int).collect());
        let others = [
            Data::Bytes(Vec::new()),
            Data::Boxed(Boxed::Float, Const::f64(-0.0)),
            Data::Boxed(Boxed::Float, Const::f64(0.0)),
            Data::Boxed(Boxed::Int64, Const::I64(1)),
            Data::Boxed(Boxed::Native, Const::I64(-1)),
            Data::Boxed(Boxed::Int32, Const::I32(-1)),
            Data::Bytes(b"ab".to_vec()),
            Data::Boxed(Boxed::Float, Const::f64(1.5)),
            Data::Boxed(Boxed::Int64, Const::I64(-7)),
            Data::Boxed(Boxed::Native, Const::I64(7)),
            Data::Boxed(Boxed::Int32, Const::I32(7)),
        ];
        let blocks = tags.flat_map(|tag| [1, 3, 0].map(|size| block(tag, size)));
        values.extend(blocks.chain(others).map(Const::from));
    }
    values
}

/// The width of a kind that holds wrapping integers.
pub(super) fn bits_of(kind: Kind) -> Option<u32> {
    match kind {
        Kind::I64 => Some(64),
        Kind::VALUE => Some(63),
        Kind::I32 => Some(32),
        _ => None,
    }
}

fn wrap(n: i64, bits: u32) -> i64 {
    n << (64 - bits) >> (64 - bits)
}

/// A linear congruential generator with a fixed seed, so that a verdict never varies.
#[derive(Default)]
pub(super) struct Random(u128);

impl Random {
    fn word(&mut self) -> u64 {
        const MULTIPLIER: u128 = 0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645;
        self.0 = self.0.wrapping_add(1).wrapping_mul(MULTIPLIER);
        (self.0 >> 64) as u64
    }

    fn below(&mut self, count: usize) -> usize {
        (self.word() % count as u64) as usize
    }

    /// A value of `kind`. Guards often relate two inputs, so it may be made from an `earlier` one.
    pub fn value(&mut self, kind: Kind, edges: &[Const], earlier: &[Const]) -> Const {
        let (word, choice) = (self.word(), self.below(10));
        let edge = edges[self.below(edges.len())].clone();
        let Some(bits) = bits_of(kind) else {
            return match (kind, choice) {
                (Kind::F64, ..3) => Const::F64(word),
                (Kind::F64, ..6) => Const::f64(f64::from(word as i32) / 1000.0),
                (Kind::F32, ..3) => Const::F32(word as u32),
                (Kind::F32, ..6) => Const::F32((f32::from(word as i16) / 100.0).to_bits()),
                (Kind::BIG, ..6) => Const::Big(Integer::from(i64::from(word as i8))),
                _ => edge,
            };
        };
        let (n, count) = (word as i64, self.below(bits as usize));
        let other = earlier.get(self.below(earlier.len().max(1)));
        let n = match (choice, other.and_then(Const::as_integer)) {
            (0 | 1, _) => return edge,
            (2, _) => count as i64,
            (3, _) => (1_i64 << count).wrapping_add(n % 2),
            (4 | 5, _) => n >> count,
            (6, Some(other)) => other.wrapping_add(n % 2),
            (7, Some(other)) => [other.wrapping_neg(), !other, other & n, other | n][count % 4],
            _ => n,
        };
        Const::I64(wrap(n, bits))
    }
}
