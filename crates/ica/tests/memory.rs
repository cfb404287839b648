//! Memory beyond the input. This file has one test, because it counts the whole process's heap.

mod common;

use common::{Mixture, SOLVERS, cast};
use ica::Ica;

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

#[test]
fn a_fit_needs_one_whitened_copy() {
    let x = cast::<_, f32>(&Mixture::new("LLLLU", 400_000, 1).x);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    for solver in SOLVERS {
        let before = HEAP.current_usage();
        HEAP.reset_peak_usage();
        pool.install(|| Ica::new().solver(solver).max_iterations(1).fit(&x)).unwrap();
        let copies = (HEAP.peak_usage() - before) as f64 / (400_000 * 5 * 4) as f64;
        assert!(copies < 1.1, "{solver}: {copies}");
    }
}
