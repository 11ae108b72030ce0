//! Reordering sets that are dense enough to be moved a word at a time.

use trielog_trie::TupleSet;

/// Runs of neighbours in the last column, around the edges of words, leaves and the key space, with
/// a few strays.
fn dense_rows(arity: usize) -> Vec<Vec<u64>> {
    let mut state = 1u64;
    let mut draw = |bound: u64| {
        state = state.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(1);
        (state >> 33) % bound
    };
    let mut rows = Vec::new();
    for _ in 0..400 {
        let key = |_| [0, 4060, 1 << 40, u64::MAX - 200][draw(4) as usize] + draw(100);
        let mut row: Vec<u64> = (0..arity).map(key).collect();
        let length = if draw(4) == 0 { 1 } else { 50 };
        for _ in 0..length {
            row[arity - 1] += 1 + draw(2);
            rows.push(row.clone());
        }
    }
    rows
}

#[test]
fn every_order_of_dense_columns_has_the_same_tuples() {
    let orders: [&[usize]; 8] = [
        &[1, 0],
        &[0, 2, 1],
        &[1, 2, 0],
        &[2, 0, 1],
        &[2, 1, 0],
        &[3, 2, 1, 0],
        &[0, 3, 2, 1],
        &[1, 0, 3, 2],
    ];
    for order in orders {
        let rows = dense_rows(order.len());
        let reorder = |row: &Vec<u64>| Vec::from_iter(order.iter().map(|&column| row[column]));
        let permuted = TupleSet::from_iter(&rows).permuted(order);
        permuted.validate().unwrap();
        assert_eq!(permuted, rows.iter().map(reorder).collect(), "{order:?}");
    }
}
