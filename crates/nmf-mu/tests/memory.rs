//! Memory beyond the input. This file has one test, because it counts the whole process's heap.

use nmf_mu::{Loss, Matrix, Nmf, Start};

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

#[test]
fn sparse_data_need_neither_a_dense_copy_nor_entries_times_k() {
    let (size, per_row, component_count) = (2000, 300, 48);
    let offsets: Vec<usize> = (0..=size).map(|row| row * per_row).collect();
    let indices: Vec<u32> =
        (0..size * per_row).map(|e| (e % per_row * 6 + e / per_row % 6) as u32).collect();
    let values: Vec<f32> = (0..indices.len()).map(|e| (1 + e * e % 7) as f32).collect();
    let (relaid_copy, factor_pair) = (8 * values.len(), 2 * size * component_count * 4);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    for loss in [Loss::Frobenius, Loss::KullbackLeibler, Loss::Beta(1.5)] {
        let x = Matrix::csr(size, size, &offsets, &indices, &values).unwrap();
        let before = HEAP.current_usage();
        HEAP.reset_peak_usage();
        pool.install(|| {
            Nmf::new(component_count).loss(loss).start(Start::Random).max_iterations(2).fit(x)
        })
        .unwrap();
        // That is 11 MB; a dense copy alone would take 16 MB, and entries × k 115 MB.
        assert!(HEAP.peak_usage() - before < relaid_copy + 8 * factor_pair, "{loss}");
    }
}
