//! Volume-regularised NMF.

use std::path::PathBuf;

use anyhow::Result;
use nmf_volume::{Matching, Solver, VolumeNmf};
use unmix_benches::scenes::Scene;

fn scene(name: &str) -> Result<Scene> {
    Scene::real(&PathBuf::from(std::env::var("UNMIX_DATA")?), name)
}

#[test]
#[ignore = "needs real data"]
fn normalised_max_vol_finds_the_materials_of_both_scenes() -> Result<()> {
    for (name, maximum) in [("samson", 2.5), ("jasper_ridge", 4.5)] {
        let Scene { x, component_count, truth } = scene(name)?;
        let fit = VolumeNmf::normalized_max_vol(component_count).fit(x.cast::<f32>().matrix()?)?;
        let angle = Matching::new(fit.model.components(), truth.unwrap().0.as_ref())?.mean_angle();
        println!("{name}: {angle:.2}°");
        assert!(fit.report.converged() && angle < maximum);
    }
    Ok(())
}

#[test]
#[ignore = "needs real data"]
fn both_max_vol_solvers_reach_one_objective_on_samson() -> Result<()> {
    let x = scene("samson")?.x;
    let (gradient, admm) = (
        VolumeNmf::max_vol(3).fit(x.dense())?,
        VolumeNmf::max_vol(3).solver(Solver::Admm).fit(x.dense())?,
    );
    let gap = (gradient.report.objective / admm.report.objective - 1.0).abs();
    println!("samson: the MaxVol solvers differ by {gap:.1e}");
    assert!(admm.report.converged() && gap < 1e-6);
    Ok(())
}
