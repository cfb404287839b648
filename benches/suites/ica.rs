//! Whitening, ten iterations of each solver, and the model's maps.

#![allow(missing_docs, reason = "the macros of criterion make public items")]
use criterion::{Criterion, criterion_group, criterion_main};
use ica::{Contrast, Density, Ica, Solver, Whitening};
use unmix_benches::data::Data;

fn fits(criterion: &mut Criterion) {
    let data = Data::laplace_mixture(30_000, 24).cast::<f32>();
    let x = data.matrix().expect("synthetic data are well formed");
    let mut group = criterion.benchmark_group("ICA");
    group.sample_size(10).measurement_time(std::time::Duration::from_secs(2));
    group.bench_function("whitening", |b| b.iter(|| Whitening::fit(&x, None)));
    for solver in [
        Solver::PicardO,
        Solver::Picard(Density::Extended),
        Solver::Infomax(Density::Extended),
        Solver::FastIca(Contrast::LogCosh),
        Solver::Deflation(Contrast::LogCosh),
        Solver::Jade,
    ] {
        let ica = Ica::new().solver(solver).tolerance(0.0).max_iterations(10);
        group.bench_function(solver.to_string(), |b| b.iter(|| ica.fit(&x)));
    }
    let model = Ica::new().fit(&x).expect("a mixture can be fitted").model;
    group.bench_function("transform", |b| b.iter(|| model.transform(&x)));
    group.bench_function("remove", |b| b.iter(|| model.remove(&x, &[0, 5])));
}

criterion_group!(separation, fits);
criterion_main!(separation);
