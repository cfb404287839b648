//! An iteration with a tenth of the entries missing, beside one on the complete data.

use anyhow::Result;
use linalg_core::Seed;
use nmf_mu::{Loss, Nmf, Observed, Real, Start};
use rand::RngExt;
use unmix_benches::data::Data;

use crate::Settings;
use crate::timing::{iteration_seconds, median, show};

pub fn table(settings: &Settings) -> Result<()> {
    println!("| Loss | Data | k | Float | Complete | 10% missing | Ratio |");
    println!("|---|---|--:|---|--:|--:|--:|");
    for (rows, cols, component_count) in [
        (20_000, 1000, 16),
        (2000, 500, 16),
        (20_000, 100, 16),
        (400, 10_000, 16),
        (5000, 1000, 3),
        (5000, 1000, 40),
    ] {
        let x = Data::synthetic(rows, cols, 20);
        for loss in [Loss::Frobenius, Loss::KullbackLeibler] {
            row::<f32>(settings, &x, loss, component_count)?;
            row::<f64>(settings, &x, loss, component_count)?;
        }
    }
    Ok(())
}

fn row<T: Real>(settings: &Settings, x: &Data, loss: Loss, component_count: usize) -> Result<()> {
    let label =
        format!("| {loss} | {} × {} | {component_count} | {} |", x.shape.0, x.shape.1, T::NAME);
    if !label.contains(&settings.only) {
        return Ok(());
    }
    let (complete, mut with_missing, mut generator) =
        (x.cast::<T>(), x.cast::<T>(), Seed(1).generator());
    with_missing
        .values
        .iter_mut()
        .filter(|_| generator.random_bool(0.1))
        .for_each(|value| *value = T::from_f64(f64::NAN));
    let nmf = Nmf::new(component_count)
        .loss(loss)
        .start(Start::Random)
        .tolerance(0.0)
        .max_iterations(12)
        .final_solve(false);
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..settings.runs {
        for (x, times) in [&complete, &with_missing].into_iter().zip(&mut times) {
            let x = Observed::nan_missing(x.matrix()?)?;
            times.push(iteration_seconds(|observer| Ok(nmf.fit_observed(&x, observer)?))?);
        }
    }
    let [full, masked] = times.map(median);
    println!("{label} {} | {} | {:.1}× |", show(full), show(masked), masked / full);
    Ok(())
}
