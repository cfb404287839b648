//! Making a matrix from the caller's buffers, well formed or not.

use linalg_core::faer::sparse::{SparseColMat, SparseRowMatRef, SymbolicSparseRowMatRef, Triplet};
use linalg_core::faer::{Mat, mat};
use linalg_core::{EntryLocation, Matrix, MatrixError};

fn entries(x: &Matrix<'_, f64>) -> Mat<f64> {
    let mut plain = Mat::zeros(x.nrows(), x.ncols());
    (0..x.nrows()).for_each(|i| x.visit_row(i, |j, value| plain[(i, j)] = value));
    plain
}

#[test]
fn unsorted_indices_are_sorted_and_repeats_summed() {
    let x = Matrix::csr(2, 3, &[0, 3, 4], &[2i64, 0, 2, 1], &[5.0, 1.0, -2.0, 4.0]).unwrap();
    assert_eq!(entries(&x), mat![[1.0, 0.0, 3.0], [0.0, 4.0, 0.0]]);
    assert_eq!((x.summary().sum_of_squares, x.summary().min), (26.0, 0.0));
}

#[test]
fn faer_sparse_views_convert_with_or_without_missing_values() {
    let triplets = [Triplet::new(1usize, 0, 2.0), Triplet::new(0, 2, 3.0)];
    let sparse = SparseColMat::try_new_from_triplets(2, 3, &triplets).unwrap();
    assert_eq!(entries(&sparse.as_ref().try_into().unwrap()), sparse.to_dense());

    let indices =
        SymbolicSparseRowMatRef::new_checked(2, 3, &[0u32, 2, 3], Some(&[1, 1]), &[2, 0, 0]);
    let with_gap = SparseRowMatRef::new(indices, &[3.0, 99.0, 2.0]);
    assert_eq!(entries(&with_gap.try_into().unwrap()), sparse.to_dense());
}

#[test]
fn malformed_buffers_are_rejected_with_the_place() {
    let csr = |offsets: &[i32], indices: &'static [i32]| {
        Matrix::csr(2, 3, offsets, indices, &[1.0, 2.0]).unwrap_err()
    };
    assert_eq!(csr(&[0, 2], &[0, 1]), MatrixError::OffsetCount { expected: 3, actual: 2 });
    assert_eq!(csr(&[1, 1, 2], &[0, 1]), MatrixError::Offset { position: 0, entries: 2 });
    assert_eq!(csr(&[0, -1, 2], &[0, 1]), MatrixError::Offset { position: 1, entries: 2 });
    assert_eq!(csr(&[0, 1, 1], &[0, 1]), MatrixError::Offset { position: 2, entries: 2 });
    assert_eq!(csr(&[0, 1, 2], &[0]), MatrixError::EntryCount { indices: 1, values: 2 });
    assert_eq!(csr(&[0, 1, 2], &[0, 3]), MatrixError::Index { position: 1, size: 3 });
    assert_eq!(csr(&[0, 1, 2], &[-1, 0]), MatrixError::Index { position: 0, size: 3 });
    let wide = Matrix::<f64>::csr::<i32, i32>(1, usize::MAX, &[0, 0], &[], &[]);
    assert_eq!(wide.unwrap_err(), MatrixError::TooLarge { size: usize::MAX });
    assert!(matches!(Matrix::from_rows(&[1.0; 5], 2, 3), Err(MatrixError::Length { .. })));
    assert!(matches!(Matrix::from_columns(&[1.0; 0], 1 << 63, 2), Err(MatrixError::Length { .. })));
}

#[test]
fn a_search_reports_the_first_match_in_reading_order_for_any_storage() {
    let by_columns = Matrix::from_columns(&[1.0, -1.0, 2.0, 3.0, -4.0, 5.0], 2, 3).unwrap();
    let sparse = Matrix::csc(2, 3, &[0, 1, 1, 2], &[1, 0], &[-1.0, -4.0]).unwrap();
    for x in [by_columns, sparse] {
        assert_eq!(
            x.find(|v| v < 0.0),
            Some(EntryLocation { row: 0, column: 2, value: -4.0, count: 2 })
        );
        assert_eq!(x.find(f64::is_nan), None);
        assert_eq!(entries(&x.map(&mut Vec::new(), f64::abs))[(0, 2)], 4.0);
    }
}
