//! The sections of any NMF.

use crate::data::fraction;
use crate::figures::{CATEGORIES, Palette, Picture};
use crate::patterns::{ChartKind, Patterns};
use crate::scene::Maps;
use crate::strongest::leader;
use crate::weights::Contributions;
use crate::{Card, Dataset, Layout, PerSample, Section, Values};

/// X ≈ WH, with no negative entries.
pub struct Factorisation<'a> {
    /// What X is.
    pub data: &'a Dataset<'a>,
    /// Of the k components.
    pub names: &'a [String],
    /// H, k × p.
    pub components: Values<'a>,
    /// W.
    pub weights: PerSample<'a>,
    /// Whether the weights are fractions of each sample, so that a dark material counts like a bright one.
    pub are_abundances: bool,
}

impl Factorisation<'_> {
    /// The components, then how the samples use them.
    pub fn sections(&self) -> Vec<Section> {
        let (data, names) = (self.data, self.names);
        let (sums, quantity) = match self.are_abundances {
            true => (vec![1.0; names.len()], "the abundances"),
            false => (self.sums(), "the sum of the fitted data"),
        };
        let contributions = Contributions::new(data, self.weights, &sums);
        let maps = Maps::new(data, names.len(), self.weights);
        let patterns = Patterns {
            title: "Components",
            data,
            names,
            fractions: &contributions.fractions(),
            quantity,
            values: self.components,
            is_signed: false,
            maps: maps.as_ref(),
        };
        let mut cards = vec![contributions.totals(data, names, quantity)];
        match &maps {
            Some(maps) => cards.extend(leading_components(maps, &sums)),
            None => cards.extend(contributions.by_sample(data, names)),
        }
        let form = patterns.form();
        let divided = (matches!(form, ChartKind::HeatMap) && names.len() > 1).then(|| {
            let total = |(&part, &sum): (&f64, &f64)| fraction(part, sum);
            patterns
                .column_fractions(&Vec::from_iter(patterns.fractions.iter().zip(&sums).map(total)))
        });
        vec![
            patterns.section(form).followed_by(divided),
            Section::new("Weights", Layout::Charts, cards).note(contributions.note(data)),
        ]
    }

    fn sums(&self) -> Vec<f64> {
        let mut sums = vec![0.0; self.names.len()];
        for column in 0..self.data.columns.count {
            for (component, sum) in sums.iter_mut().enumerate() {
                *sum += (self.components)(component, column);
            }
        }
        sums
    }
}

/// The scene in the colours of the components' curves, if there are enough of those.
fn leading_components(maps: &Maps, sums: &[f64]) -> Option<Card> {
    let of_pixel = |pixel: usize| {
        let parts = maps.layers.iter().zip(sums).map(|(layer, sum)| layer[pixel] * sum);
        leader(parts).map_or(f64::NAN, |component| component as f64)
    };
    (2..=CATEGORIES.len()).contains(&sums.len()).then(|| {
        let (title, leaders) =
            ("Largest component of each pixel", (0..maps.lattice.pixels.len()).map(of_pixel));
        Card::new(title, Picture::new(title, maps.lattice.shape, Palette::Categories, leaders))
            .detail("in the colours of the curves")
    })
}
