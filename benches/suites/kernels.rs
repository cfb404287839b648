//! The passes over the data that every fit is made of.

#![allow(missing_docs, reason = "the macros of criterion make public items")]
use criterion::{Criterion, criterion_group, criterion_main};
use linalg_core::{Gradient, Quadratic, Seed, Svd, Thin};
use unmix_benches::data::Data;

const COMPONENT_COUNT: usize = 24;

fn passes(criterion: &mut Criterion) {
    for (name, data) in [
        ("dense", Data::synthetic(8000, 500, COMPONENT_COUNT)),
        ("sparse", Data::counts(10_000, 10_000, 150)),
    ] {
        let data = data.cast::<f32>();
        let x = data.matrix().expect("synthetic data are well formed");
        let [w, ht] = [x.nrows(), x.ncols()]
            .map(|rows| Seed(0).uniform::<f32>(rows, COMPONENT_COUNT, 0.1, 1.0));
        let (mut weights, mut projected) = (w.clone(), ht.clone());
        let mut gradient = Gradient::new(1.0, x.nrows(), COMPONENT_COUNT);

        let mut group = criterion.benchmark_group(name);
        group.sample_size(20);
        group.bench_function("summary", |b| b.iter(|| x.summary()));
        group.bench_function("product", |b| b.iter(|| x.times_into(&mut weights, &ht)));
        group.bench_function("fused pass", |b| {
            b.iter(|| {
                x.update_and_project(&ht, &mut weights, &mut projected, || (), |_, _, _, ()| ())
            });
        });
        group
            .bench_function("KL gradient", |b| b.iter(|| gradient.evaluate_with_loss(&x, &w, &ht)));
        group.bench_function("truncated SVD", |b| {
            b.iter(|| Svd::truncated(&x, COMPONENT_COUNT, 4, Seed(0)))
        });
        group.bench_function("NNLS", |b| b.iter(|| x.nnls(&ht)));
    }
}

fn descent(criterion: &mut Criterion) {
    let cross: Thin<f32> = Seed(0).uniform(4096, COMPONENT_COUNT, 0.0, 1.0);
    let (quadratic, mut rows) = (Quadratic::new(cross.gram().as_ref()), cross.clone());
    criterion.bench_function("three HALS sweeps", |b| {
        b.iter(|| quadratic.descend(rows.view_mut(), cross.view(), 3))
    });
}

criterion_group!(kernels, passes, descent);
criterion_main!(kernels);
