//! Each start, and twenty iterations of each solver.

#![allow(missing_docs, reason = "the macros of criterion make public items")]
use criterion::{Criterion, criterion_group, criterion_main};
use nmf_mu::{Loss, Nmf, Solver, Start};
use unmix_benches::data::Data;

const COMPONENT_COUNT: usize = 12;

fn fits(criterion: &mut Criterion) {
    let solvers = [
        (Solver::Accelerated, Loss::Frobenius),
        (Solver::Hals, Loss::Frobenius),
        (Solver::Multiplicative, Loss::Frobenius),
        (Solver::Accelerated, Loss::KullbackLeibler),
        (Solver::Multiplicative, Loss::KullbackLeibler),
    ];
    for (name, data) in [
        ("dense", Data::synthetic(2000, 500, COMPONENT_COUNT)),
        ("sparse", Data::counts(4000, 5000, 100)),
    ] {
        let data = data.cast::<f32>();
        let x = data.matrix().expect("synthetic data are well formed");
        let mut group = criterion.benchmark_group(format!("{name} NMF"));
        group.sample_size(10).measurement_time(std::time::Duration::from_secs(2));
        for start in Start::ALL {
            group.bench_function(format!("start {start}"), |b| {
                b.iter(|| start.factors(&x, COMPONENT_COUNT, 0))
            });
        }
        for (solver, loss) in solvers {
            let nmf = Nmf::new(COMPONENT_COUNT)
                .solver(solver)
                .loss(loss)
                .start(Start::Random)
                .tolerance(0.0)
                .max_iterations(20);
            group.bench_function(format!("{solver:?} {loss:?}"), |b| b.iter(|| nmf.fit(&x)));
        }
    }
}

criterion_group!(nmf, fits);
criterion_main!(nmf);
