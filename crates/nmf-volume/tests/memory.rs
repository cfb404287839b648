//! Memory beyond the input. This file has one test, because it counts the whole process's heap.

mod common;

use common::{Mixture, create_estimators};

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

#[test]
fn a_fit_needs_no_copy_of_the_data() {
    let x = Mixture::new((20_000, 400, 4), 30.0, 1).x.map(|&value| value as f32);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    // The first fit on a thread also reserves faer's scratch space.
    pool.install(|| create_estimators(4)[0].fit(x.subrows(0, 500))).unwrap();
    for estimator in create_estimators(4) {
        let before = HEAP.current_usage();
        HEAP.reset_peak_usage();
        pool.install(|| estimator.max_iterations(2).fit(&x)).unwrap();
        // The data are 1,600 bytes for each sample.
        let per_sample = (HEAP.peak_usage() - before) / 20_000;
        assert!(per_sample < 600, "{per_sample}");
    }
}
