//! Consensus.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::Result;
use linalg_core::best_matching;
use linalg_core::faer::Mat;
use nmf_mu::{Loss, Nmf};
use nmf_select::Consensus;

#[test]
#[ignore = "needs real data"]
fn a_consensus_finds_the_types_of_leukaemia() -> Result<()> {
    let x = crate::read("golub/expression.npy")?;
    let labels =
        fs::read_to_string(PathBuf::from(env::var("UNMIX_DATA")?).join("golub/labels.txt"))?;
    for (types, loss) in [&["ALL", "AML"][..], &["ALL-B", "ALL-T", "AML"]]
        .into_iter()
        .flat_map(|types| [(types, Loss::Frobenius), (types, Loss::KullbackLeibler)])
    {
        let component_count = types.len();
        let stability =
            Consensus::new(Nmf::new(component_count).loss(loss), 30).fit(x.dense())?.stability;
        let together = |kind: usize, cluster| {
            labels
                .lines()
                .zip(&stability.clusters)
                .filter(|(label, actual)| {
                    label.starts_with(types[kind]) && **actual == Some(cluster)
                })
                .count()
        };
        let partners = best_matching(
            Mat::from_fn(component_count, component_count, |i, j| together(i, j) as f64).as_ref(),
        );
        let placed: usize =
            partners.into_iter().enumerate().map(|(kind, cluster)| together(kind, cluster)).sum();
        println!(
            "golub, {loss}, k = {component_count}: {placed} of 38, cophenetic correlation {:.3}",
            stability.cophenetic
        );
        assert!(placed >= 35);
    }
    Ok(())
}
