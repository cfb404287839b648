//! Memory beyond the input. This file has one test, because it counts the whole process's heap.

mod common;

use latent_fa::{FactorAnalysis, Rotation};

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

#[test]
fn wide_data_need_nothing_square() {
    let (samples, variables) = (40, 20_000);
    let x = common::synthetic(samples, variables, 2, 1);
    let (gappy, pool) = (
        common::with_missing(&x, 0.01, 1),
        rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap(),
    );
    // The first fit on a thread also reserves faer's scratch space.
    pool.install(|| FactorAnalysis::new(2).fit(x.subcols(0, 500))).unwrap();
    for (method, x) in
        common::METHODS.map(|method| (method, &x)).into_iter().chain([(common::METHODS[0], &gappy)])
    {
        let analysis = FactorAnalysis::new(2)
            .method(method)
            .rotation(Rotation::varimax().best_of(1))
            .max_iterations(3);
        let before = HEAP.current_usage();
        HEAP.reset_peak_usage();
        pool.install(|| analysis.fit(x)?.model.transform(x)).unwrap();
        // A p × p matrix would be 500 copies of the data. One bound holds at every vector width.
        let copies = (HEAP.peak_usage() - before) / (8 * samples * variables);
        assert!(copies < 6, "{method}: {copies}");
    }
}
