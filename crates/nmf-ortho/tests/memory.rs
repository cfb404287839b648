//! Memory beyond the input. This file has one test, because it counts the whole process's heap.

mod common;

use nmf_ortho::{Loss, Matrix, OrthoNmf};

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

/// The most bytes that `fit` adds to the heap.
fn peak<R>(fit: impl FnOnce() -> R) -> (usize, R) {
    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    let result = fit();
    (HEAP.peak_usage() - before, result)
}

#[test]
fn memory_goes_with_the_factors_and_not_with_the_entries_times_k() {
    let (size, per_row, component_count) = (3000, 300, 32);
    let offsets: Vec<usize> = (0..=size).map(|row| row * per_row).collect();
    let indices: Vec<u32> = (0..size * per_row)
        .map(|index| (index % per_row * 10 + index / per_row % 10) as u32)
        .collect();
    let values: Vec<f32> =
        (0..size * per_row).map(|index| (1 + index * index % 7) as f32).collect();
    let x = || Matrix::csr(size, size, &offsets, &indices, &values).unwrap();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let estimators =
        common::forms(component_count).into_iter().map(|estimator| estimator.max_iterations(2));
    // The first fit on a thread also reserves faer's scratch space.
    pool.install(|| estimators.clone().next().unwrap().fit(x())).unwrap();
    for estimator in estimators {
        let (bytes, _) = peak(|| pool.install(|| estimator.fit(x())).unwrap());
        // A copy of the data is 8 bytes an entry, and a value for each component would be 128.
        let per_entry = bytes / values.len();
        assert!(
            per_entry < if estimator.options().loss.is_frobenius() { 16 } else { 32 },
            "{per_entry}"
        );
    }

    // Counts that would take 80 MB are started from a copy of less than half of them.
    let large = Matrix::streamed(20_000, 1000, |row, first, out: &mut [f32]| {
        (first..).zip(out).for_each(|(j, count)| *count = 1.0 + f32::from(row % 4 == j % 4));
    });
    let estimator = OrthoNmf::new(4).loss(Loss::KullbackLeibler);
    let (bytes, fit) = peak(|| pool.install(|| estimator.fit(large)).unwrap());
    assert!(bytes < 40_000_000 && common::are_ground_truth(&fit.labels, 4), "{bytes}");
}
