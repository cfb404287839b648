//! Which samples the starts put together (Brunet et al., 2004).
//!
//! Each start labels a sample by its largest weight, and two samples are as far apart as the fraction of
//! starts that label them differently. The tree of those distances is grown for a bounded draw of
//! the samples, and every other sample joins the cluster that it agrees with most.

use kodama::{Dendrogram, Method, linkage};
use linalg_core::{Real, Seed, Thin};
use nmf_core::Factors;

/// The most samples in the tree.
const MAX_DRAWN: usize = 2000;

/// A component. Their number is far below its range.
pub(crate) type Label = u16;
const NO_WEIGHT: Label = Label::MAX;

/// For each sample, the component with the largest weight once all have unit norm.
pub(crate) fn labels<T: Real>(Factors { w, ht }: &Factors<T>) -> Vec<Label> {
    let norms = ht.column_norms();
    let label = |row: usize| {
        let sizes = w.row(row).iter().zip(&norms).map(|(weight, norm)| weight.to_f64() * norm);
        (0..)
            .zip(sizes)
            .fold((NO_WEIGHT, 0.0), |best, next| if next.1 > best.1 { next } else { best })
            .0
    };
    (0..w.nrows()).map(label).collect()
}

/// The cophenetic correlation, and the cluster of each sample, from the `labels` of each start.
pub(crate) fn cluster(
    labels: &[&[Label]],
    component_count: usize,
    seed: Seed,
) -> (f64, Vec<Option<usize>>) {
    let samples = labels[0].len();
    let has_weight = |&sample: &usize| labels.iter().any(|start| start[sample] != NO_WEIGHT);
    let mut drawn: Vec<usize> =
        seed.permutation(samples).into_iter().filter(has_weight).take(MAX_DRAWN).collect();
    drawn.sort_unstable();

    let by_sample: Vec<Vec<Label>> =
        drawn.iter().map(|&sample| labels.iter().map(|start| start[sample]).collect()).collect();
    let mut distances = Vec::with_capacity(drawn.len() * drawn.len() / 2);
    for (index, first) in by_sample.iter().enumerate() {
        let differing = |second: &Vec<Label>| {
            first.iter().zip(second).map(|(a, b)| u16::from(a != b)).sum::<u16>()
        };
        distances.extend(by_sample[index + 1..].iter().map(|second| f64::from(differing(second))));
    }
    let mean = distances.iter().sum::<f64>() / distances.len().max(1) as f64;
    let variation: f64 = distances.iter().map(|distance| (distance - mean).powi(2)).sum();
    let tree = linkage(&mut distances, drawn.len(), Method::Average);

    // Under average linkage the height of a merge is the mean of the distances that it joins. So the
    // heights are a projection of the distances, and their correlation is a ratio of spreads.
    let pairs = |step: &kodama::Step<f64>| {
        (tree.cluster_size(step.cluster1) * tree.cluster_size(step.cluster2)) as f64
    };
    let explained: f64 =
        tree.steps().iter().map(|step| pairs(step) * (step.dissimilarity - mean).powi(2)).sum();
    let cophenetic = if variation > 0.0 { (explained / variation).sqrt().min(1.0) } else { 1.0 };

    let groups: Vec<Vec<usize>> = cut(&tree, component_count)
        .iter()
        .map(|group| group.iter().map(|&index| drawn[index]).collect())
        .collect();
    let mut clusters = vec![None; samples];
    for (cluster, group) in groups.iter().enumerate() {
        group.iter().for_each(|&sample| clusters[sample] = Some(cluster));
    }
    let fractions = label_fractions(labels, component_count, &groups);
    for sample in (0..samples).filter(has_weight) {
        clusters[sample].get_or_insert_with(|| {
            let mut agreement = vec![0.0; groups.len()];
            for (start, labels) in
                labels.iter().enumerate().filter(|(_, labels)| labels[sample] != NO_WEIGHT)
            {
                let fractions =
                    fractions.row(start * component_count + usize::from(labels[sample]));
                agreement.iter_mut().zip(fractions).for_each(|(sum, fraction)| *sum += fraction);
            }
            (0..groups.len()).max_by(|&a, &b| agreement[a].total_cmp(&agreement[b])).unwrap_or(0)
        });
    }
    (cophenetic, clusters)
}

/// The leaves of at most `count` branches, largest first. Leaves at no distance are never parted.
fn cut(tree: &Dendrogram<f64>, count: usize) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = (0..tree.observations()).map(|leaf| vec![leaf]).collect();
    for (done, step) in tree.steps().iter().enumerate() {
        if tree.observations() - done <= count && step.dissimilarity > 0.0 {
            break;
        }
        let joined =
            [step.cluster1, step.cluster2].map(|part| std::mem::take(&mut groups[part])).concat();
        groups.push(joined);
    }
    groups.retain(|group| !group.is_empty());
    groups.sort_by_key(|group| (std::cmp::Reverse(group.len()), group.iter().min().copied()));
    groups
}

/// For each start and label, the fraction of each group that has it.
fn label_fractions(
    labels: &[&[Label]],
    component_count: usize,
    groups: &[Vec<usize>],
) -> Thin<f64> {
    let mut fractions = Thin::zeros(labels.len() * component_count, groups.len());
    for (cluster, group) in groups.iter().enumerate() {
        for (start, labels) in labels.iter().enumerate() {
            for label in
                group.iter().map(|&sample| labels[sample]).filter(|&label| label != NO_WEIGHT)
            {
                fractions[(start * component_count + usize::from(label), cluster)] +=
                    (group.len() as f64).recip();
            }
        }
    }
    fractions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_correlation_is_that_of_distances_and_heights() {
        let labels: [&[Label]; 4] = [&[0, 0, 1, 1], &[1, 1, 0, 0], &[0, 0, 0, 1], &[0, 0, 1, 1]];
        // Pairs 01, 02, 03, 12, 13, 23.
        let (distances, heights) = ([0.0, 3.0, 4.0, 3.0, 4.0, 1.0], [0.0, 3.5, 3.5, 3.5, 3.5, 1.0]);
        let [distances, heights] =
            [distances, heights].map(|values| values.map(|value: f64| value - 2.5));
        let product = |a: &[f64], b: &[f64]| linalg_core::dot(a, b);
        let expected = product(&distances, &heights)
            / (product(&distances, &distances) * product(&heights, &heights)).sqrt();
        let (cophenetic, clusters) = cluster(&labels, 2, Seed(0));
        assert!((cophenetic - expected).abs() < 1e-14, "{cophenetic} is not {expected}");
        assert_eq!(clusters, [0, 0, 1, 1].map(Some));
    }

    #[test]
    fn samples_outside_the_draw_join_their_cluster() {
        let truth = |sample: usize| [0, 0, 0, 1, 1, 2][sample % 6];
        let label = |start: usize, sample: usize| match sample {
            7 => NO_WEIGHT,
            // Each start names the groups differently, and misplaces some samples.
            _ => (truth(sample) + start + usize::from(sample % 11 == start)) as Label % 3,
        };
        let labels: Vec<Vec<Label>> = (0..5)
            .map(|start| (0..3 * MAX_DRAWN).map(|sample| label(start, sample)).collect())
            .collect();
        let (_, clusters) =
            cluster(&labels.iter().map(Vec::as_slice).collect::<Vec<_>>(), 3, Seed(1));
        assert!(
            clusters
                .iter()
                .enumerate()
                .all(|(sample, &cluster)| cluster == (sample != 7).then(|| truth(sample)))
        );
    }
}
