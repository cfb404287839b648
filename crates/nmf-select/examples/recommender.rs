//! A small recommender: fills in a table of ratings, with k and the penalty chosen on held-out ones.
//!
//! Run it with `cargo run --release --example recommender`. The ratings are simulated.

use std::error::Error;

use linalg_core::{Seed, dot};
use nmf_mu::{Matrix, Nmf, Observed};
use nmf_select::Selection;

const USERS: usize = 600;
const ITEMS: usize = 200;
const TASTES: usize = 3;

fn main() -> Result<(), Box<dyn Error>> {
    let (users, items) = (
        Seed(1).uniform::<f64>(USERS, TASTES, 0.0, 1.0),
        Seed(2).uniform::<f64>(ITEMS, TASTES, 0.0, 1.0),
    );
    let (noise, chance) = (
        Seed(3).uniform::<f64>(USERS, ITEMS, -0.5, 0.5),
        Seed(4).uniform::<f64>(USERS, ITEMS, 0.0, 1.0),
    );
    let stars = |user, item| {
        let tastes: Vec<f64> = users.row(user).iter().map(|taste| taste.powi(4)).collect();
        let liking = dot(&tastes, items.row(item)) / tastes.iter().sum::<f64>();
        (1.0 + 4.0 * liking + noise[(user, item)]).round().clamp(1.0, 5.0)
    };
    let has_rated = |user, item| chance[(user, item)] < 0.15;

    // Only the ratings that were given are stored. The others are unknown, and not zero.
    let (mut offsets, mut rated, mut ratings) = (vec![0], Vec::new(), Vec::new());
    for user in 0..USERS {
        for item in (0..ITEMS).filter(|&item| has_rated(user, item)) {
            rated.push(item);
            ratings.push(stars(user, item));
        }
        offsets.push(ratings.len());
    }
    let known = Observed::stored_only(Matrix::csr(USERS, ITEMS, &offsets, &rated, &ratings)?)?;

    let with_penalties = |component_count| {
        [0.03, 0.01, 0.0].map(|strength| Nmf::new(component_count).l2_weights(strength))
    };
    let candidates: Vec<Nmf> = (1..=5).flat_map(with_penalties).collect();
    let chosen = &candidates[Selection::new(candidates.clone()).run(&known)?.choice];
    println!(
        "Chosen: k = {}, penalty {}",
        chosen.options().rank,
        chosen.options().penalty.weights.l2
    );
    let predicted = chosen.fit(&known)?.model.impute(&known)?;

    let unrated = |user| (0..ITEMS).filter(move |&item| !has_rated(user, item));
    let error = |guess: &dyn Fn(usize, usize) -> f64| {
        let squares = (0..USERS).flat_map(|user| {
            unrated(user).map(move |item| (guess(user, item) - stars(user, item)).powi(2))
        });
        (squares.sum::<f64>() / known.missing() as f64).sqrt()
    };
    let totals = known.zero_filled().column_sums();
    let raters = |item| (0..USERS).filter(|&user| has_rated(user, item)).count() as f64;
    let means: Vec<f64> = (0..ITEMS).map(|item| totals[item] / raters(item)).collect();
    let (ours, baseline) =
        (error(&|user, item| predicted[(user, item)]), error(&|_, item| means[item]));
    println!(
        "Error on unseen ratings: {ours:.2} stars, against {baseline:.2} for each item's mean"
    );
    assert!(ours < baseline);

    let mut suggestions: Vec<usize> = unrated(0).collect();
    suggestions.sort_by(|&a, &b| predicted[(0, b)].total_cmp(&predicted[(0, a)]));
    for &item in &suggestions[..3] {
        println!(
            "For user 0, item {item}: predicted {:.1}, in truth {}",
            predicted[(0, item)],
            stars(0, item)
        );
    }
    Ok(())
}

#[test]
fn it_beats_the_mean_of_each_item() -> Result<(), Box<dyn Error>> {
    main()
}
