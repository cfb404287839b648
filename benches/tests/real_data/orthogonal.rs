//! Orthogonal NMF.

use std::path::PathBuf;

use anyhow::Result;
use nmf_ortho::{Loss, OrthoNmf, Orthogonal};
use unmix_benches::features::{Method, Task};
use unmix_benches::labelled::{CLUTO, Labelled};

fn create_directory() -> Result<PathBuf> {
    Ok(std::env::var("UNMIX_DATA")?.into())
}

#[test]
#[ignore = "needs real data"]
fn documents_fall_into_their_classes() -> Result<()> {
    for (loss, minimum) in [(Loss::Frobenius, 0.58), (Loss::KullbackLeibler, 0.65)] {
        let mut mean = 0.0;
        for name in CLUTO {
            let counts = Labelled::read(&create_directory()?.join(name), "counts.npz")?;
            let set = if loss.is_frobenius() { counts.tf_idf() } else { counts };
            let fit = OrthoNmf::new(set.class_count()).loss(loss).fit(set.x.matrix()?)?;
            assert!(fit.report.converged() && fit.orthogonality_error < 1e-10, "{name}");
            assert_eq!(fit.model.predict(set.x.matrix()?)?, fit.labels, "{name}");
            mean += set.accuracy(fit.labels) / CLUTO.len() as f64;
        }
        println!("CLUTO, {loss}: mean accuracy {mean:.3}");
        assert!(mean >= minimum);
    }
    Ok(())
}

#[test]
#[ignore = "needs real data"]
fn faces_are_recognised_by_their_parts() -> Result<()> {
    let parts = Method::Hard(Orthogonal::Components);
    let accuracy = Task::faces(&create_directory()?)?.accuracy(Some(parts), 50)?;
    println!("orl_faces: {accuracy:.3} recognised");
    assert!(accuracy >= 0.9);
    Ok(())
}
