//! Pairing the components of two solutions.

use faer::MatRef;

/// For each row of `scores` a different column, such that the chosen scores have the largest sum.
///
/// It is the Hungarian method (Kuhn, 1955) by shortest augmenting paths, in O(rows² · columns).
///
/// # Panics
///
/// If there are more rows than columns, or a score is not finite.
pub fn best_matching(scores: MatRef<'_, f64>) -> Vec<usize> {
    let (rows, cols) = scores.shape();
    assert!(rows <= cols && scores.is_all_finite());
    // Prices bound the scores: row_price + column_price ≥ score, with equality on matched pairs.
    let (mut row_prices, mut column_prices) = (vec![0.0; rows], vec![0.0; cols]);
    let (mut column_of, mut row_of) = (vec![0; rows], vec![None; cols]);
    for new_row in 0..rows {
        let (mut distances, mut reached_from) = (vec![f64::INFINITY; cols], vec![new_row; cols]);
        let (mut is_settled, mut row, mut distance) = (vec![false; cols], new_row, 0.0);
        let mut column = loop {
            let mut nearest = None;
            for j in (0..cols).filter(|&j| !is_settled[j]) {
                let through_row = distance + row_prices[row] + column_prices[j] - scores[(row, j)];
                if through_row < distances[j] {
                    (distances[j], reached_from[j]) = (through_row, row);
                }
                if nearest.is_none_or(|nearest| distances[j] < distances[nearest]) {
                    nearest = Some(j);
                }
            }
            let nearest = nearest.expect("a free column is left");
            (is_settled[nearest], distance) = (true, distances[nearest]);
            match row_of[nearest] {
                Some(owner) => row = owner,
                None => break nearest,
            }
        };

        row_prices[new_row] -= distance;
        for j in (0..cols).filter(|&j| is_settled[j]) {
            column_prices[j] += distance - distances[j];
            if let Some(owner) = row_of[j] {
                row_prices[owner] -= distance - distances[j];
            }
        }
        // Each row on the path moves to the column that it reached.
        loop {
            let row = reached_from[column];
            row_of[column] = Some(row);
            column = std::mem::replace(&mut column_of[row], column);
            if row == new_row {
                break;
            }
        }
    }
    column_of
}
