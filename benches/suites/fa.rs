//! Each extraction and rotation, missing values, and scores.

#![allow(missing_docs, reason = "the macros of criterion make public items")]
use criterion::{Criterion, criterion_group, criterion_main};
use latent_fa::{Correlations, FactorAnalysis, Method, Missing, Rotation};
use unmix_benches::data::Data;

fn fits(criterion: &mut Criterion) {
    let (data, analysis) = (Data::common_factors(3000, 120, 8), FactorAnalysis::new(8));
    let x = data.dense();
    let mut group = criterion.benchmark_group("factor analysis");
    group.sample_size(10).measurement_time(std::time::Duration::from_secs(2));
    for method in [
        Method::MaximumLikelihood,
        Method::Em,
        Method::Ppca,
        Method::MinimumResidual,
        Method::PrincipalAxis,
    ] {
        group.bench_function(method.to_string(), |b| {
            b.iter(|| analysis.clone().method(method).fit(x))
        });
    }
    let model = analysis.fit(x).expect("planted factors can be fitted").model;
    for rotation in [Rotation::varimax(), Rotation::oblimin(), Rotation::geomin()] {
        group.bench_function(rotation.criterion.to_string(), |b| {
            b.iter(|| model.rotated(rotation, 0))
        });
    }
    group.bench_function("transform", |b| b.iter(|| model.transform(x)));

    let gappy = x.map(|&value| if value.to_bits() % 20 == 0 { f64::NAN } else { value });
    group.bench_function("full information", |b| b.iter(|| analysis.fit(&gappy)));
    let answers = gappy.map(|value| value.round().clamp(-2.0, 2.0));
    group.bench_function("polychoric", |b| {
        b.iter(|| Correlations::polychoric(&answers, Missing::Pairwise))
    });
}

criterion_group!(factors, fits);
criterion_main!(factors);
