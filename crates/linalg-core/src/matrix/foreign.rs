//! Conversions from the matrices of other crates, each behind the feature of that crate's name.

#![allow(unsafe_code, reason = "a strided view is borrowed through its pointer")]

#[cfg(feature = "ndarray")]
mod from_ndarray {
    use faer::MatRef;
    use ndarray::{ArrayBase, ArrayView2, Data, Ix2};

    use crate::{Matrix, Real};

    impl<'a, T: Real> From<ArrayView2<'a, T>> for Matrix<'a, T> {
        fn from(view: ArrayView2<'a, T>) -> Self {
            let ((rows, cols), strides) = (view.dim(), view.strides());
            // SAFETY: this is the layout of `view`, whose entries are immutable for `'a`.
            unsafe { MatRef::from_raw_parts(view.as_ptr(), rows, cols, strides[0], strides[1]) }
                .into()
        }
    }

    impl<'a, T: Real, S: Data<Elem = T>> From<&'a ArrayBase<S, Ix2, T>> for Matrix<'a, T> {
        fn from(array: &'a ArrayBase<S, Ix2, T>) -> Self {
            array.view().into()
        }
    }

    #[test]
    fn views_of_any_strides_keep_their_entries() {
        let array = ndarray::array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
        assert_eq!(Matrix::from(&array).column_sums(), [5.0, 7.0, 9.0]);
        assert_eq!(Matrix::from(array.t()).column_sums(), [6.0, 15.0]);
        assert_eq!(Matrix::from(array.slice(ndarray::s![.., ..;-2])).column_sums(), [9.0, 5.0]);
    }
}

#[cfg(feature = "nalgebra")]
mod from_nalgebra {
    use faer::MatRef;
    use nalgebra::{Dim, Storage};

    use crate::{Matrix, Real};

    impl<'a, T: Real, R: Dim, C: Dim, S: Storage<T, R, C>> From<&'a nalgebra::Matrix<T, R, C, S>>
        for Matrix<'a, T>
    {
        fn from(matrix: &'a nalgebra::Matrix<T, R, C, S>) -> Self {
            let (rows, cols) = matrix.shape();
            let [row_stride, col_stride] =
                <[usize; 2]>::from(matrix.strides()).map(usize::cast_signed);
            // SAFETY: this is the layout of `matrix`, which is borrowed for `'a`.
            unsafe { MatRef::from_raw_parts(matrix.as_ptr(), rows, cols, row_stride, col_stride) }
                .into()
        }
    }

    #[test]
    fn matrices_and_their_views_keep_their_entries() {
        let matrix = nalgebra::Matrix2x3::new(1.0, 2.0, 3.0, 4.0, 5.0, 6.0);
        assert_eq!(Matrix::from(&matrix).column_sums(), [5.0, 7.0, 9.0]);
        assert_eq!(Matrix::from(&matrix.view((1, 1), (1, 2))).column_sums(), [5.0, 6.0]);
    }
}

#[cfg(feature = "sprs")]
mod from_sprs {
    use std::ops::Deref;

    use sprs::{CsMatBase, SpIndex};

    use crate::{Matrix, MatrixError, Real, SparseIndex};

    impl<'a, T, I, O, Offsets, Indices, Values>
        TryFrom<&'a CsMatBase<T, I, Offsets, Indices, Values, O>> for Matrix<'a, T>
    where
        T: Real,
        I: SpIndex + SparseIndex,
        O: SpIndex + SparseIndex,
        Offsets: Deref<Target = [O]>,
        Indices: Deref<Target = [I]>,
        Values: Deref<Target = [T]>,
    {
        type Error = MatrixError;

        fn try_from(
            matrix: &'a CsMatBase<T, I, Offsets, Indices, Values, O>,
        ) -> Result<Self, MatrixError> {
            let create = if matrix.is_csr() { Self::csr } else { Self::csc };
            let offsets = matrix.proper_indptr();
            create(matrix.rows(), matrix.cols(), &offsets, matrix.indices(), matrix.data())
        }
    }

    #[test]
    fn both_layouts_and_row_slices_keep_their_entries() {
        let by_rows = sprs::CsMat::new((2, 3), vec![0, 2, 3], vec![0, 2, 1], vec![1.0, 2.0, 3.0]);
        for matrix in [&by_rows, &by_rows.to_csc()] {
            assert_eq!(Matrix::try_from(matrix).unwrap().column_sums(), [1.0, 3.0, 2.0]);
        }
        let last_row = by_rows.slice_outer(1..2);
        assert_eq!(Matrix::try_from(&last_row).unwrap().column_sums(), [0.0, 3.0, 0.0]);
    }
}
