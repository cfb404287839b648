//! The sections of a factor analysis.

use crate::data::{fraction, peak};
use crate::patterns::{ChartKind, Patterns};
use crate::strongest::leader;
use crate::text::{count, fixed, only_first, percent};
use crate::{Axis, Card, Cell, Chart, Dataset, Layout, Section, Series, Style, Table, Values};

/// The most whose heat map leaves room beside it.
const FEW_FACTORS: usize = 7;
const MAX_FACTORS: usize = 30;
const MAX_VARIABLES: usize = 150;

/// A solution with k factors, of standardised variables.
pub struct Loadings<'a> {
    /// What was analysed.
    pub data: &'a Dataset<'a>,
    /// Of the factors.
    pub names: &'a [String],
    /// The loading of each variable on each factor, p × k.
    pub loadings: Values<'a>,
    /// The fraction of each variable's variance that the factors explain.
    pub communalities: &'a [f64],
    /// Each factor's fraction of the variance.
    pub variance: &'a [f64],
    /// Between the factors, if they are oblique.
    pub correlations: Option<Values<'a>>,
    /// The leading eigenvalues of the variables' correlations.
    pub eigenvalues: &'a [f64],
}

impl Loadings<'_> {
    /// The loadings, then the scree plot and what else there is to say of the factors.
    pub fn sections(&self) -> Vec<Section> {
        let patterns = Patterns {
            title: "Loadings",
            data: self.data,
            names: self.names,
            fractions: self.variance,
            quantity: "the variance",
            values: &|factor, variable| (self.loadings)(variable, factor),
            is_signed: true,
            maps: None,
        };
        let shown = &self.names[..self.names.len().min(MAX_FACTORS)];
        let cut = || only_first(shown.len(), self.names.len(), "factor");
        // The items of a questionnaire, listed scale by scale, can look as smooth as a spectrum.
        let is_described = self.data.image.is_some() || self.data.wavelengths.is_some();
        let others = [self.scree(), Some(self.fractions(shown)), self.correlations(shown)];
        let others = others.into_iter().flatten();
        let loadings = match patterns.form() {
            form @ (ChartKind::Images(_) | ChartKind::Curves(..))
                if is_described || self.data.columns.count > MAX_VARIABLES =>
            {
                patterns.section(form)
            }
            _ if shown.len() <= FEW_FACTORS => return vec![self.heat_map(shown, others.collect())],
            _ => self.heat_map(shown, Vec::new()).note(cut()),
        };
        vec![loadings, Section::new("Factors", Layout::Charts, others).note(cut())]
    }

    /// Each variable stands under the factor that it loads on most, the strongest first.
    fn heat_map(&self, factors: &[String], beside: Vec<Card>) -> Section {
        let variables = self.data.columns.count;
        let mut groups = vec![Vec::new(); factors.len()];
        for variable in 0..variables {
            let size = |factor| (self.loadings)(variable, factor).abs();
            let home = leader((0..factors.len()).map(size)).unwrap_or(0);
            groups[home].push((variable, size(home)));
        }
        let each = if variables > MAX_VARIABLES {
            (MAX_VARIABLES / factors.len()).min(15)
        } else {
            variables
        };
        let names = factors.iter().map(String::as_str);
        let mut table = Table::new([""].into_iter().chain(names).chain(["communality"]));
        for group in &mut groups {
            group.sort_by(|a, b| b.1.total_cmp(&a.1));
            for &(variable, _) in group.iter().take(each) {
                let cells =
                    (0..factors.len()).map(|factor| Cell::heat((self.loadings)(variable, factor)));
                let explained = self.communalities[variable];
                table.add(
                    &self.data.column(variable),
                    cells.chain([Cell::bar(explained, fixed(explained, 2))]),
                );
            }
        }
        let kind = if self.correlations.is_some() { "pattern loadings" } else { "loadings" };
        let cut = format!(
            "Of {} variables, only the {each} strongest of each factor are shown.",
            count(variables)
        );
        let layout = if beside.is_empty() { Layout::Charts } else { Layout::Beside };
        Section::new("Loadings", layout, beside)
            .led_by(Some(Card::new("", table)))
            .note(format!(
                "Standardised {kind}, with each variable under the factor that it loads on most."
            ))
            .note(
                "Its communality is the share of its variance that the factors explain.".to_owned(),
            )
            .note((each < variables).then_some(cut))
    }

    fn scree(&self) -> Option<Card> {
        (!self.eigenvalues.is_empty()).then(|| {
            let series = Series::numbered(Style::Joined, 1, self.eigenvalues);
            let chart = Chart::new(
                Axis::integer("number"),
                Axis::linear("eigenvalue").including(0.0),
                [series],
            );
            Card::new("Scree plot", chart.marked([self.names.len() as f64 + 0.5]))
                .footnote("Of the correlations. The dashed line follows the last factor kept.")
        })
    }

    fn fractions(&self, factors: &[String]) -> Card {
        let (top, mut total) = (peak(self.variance.iter().copied()), 0.0);
        let mut table = Table::new(["", "share", "cumulative"]);
        for (name, &part) in factors.iter().zip(self.variance) {
            total += part;
            table.add(
                name,
                [Cell::bar(fraction(part, top), percent(part)), Cell::number(percent(total))],
            );
        }
        Card::new("Variance explained", table)
    }

    fn correlations(&self, factors: &[String]) -> Option<Card> {
        let table = Table::heat_map(factors.iter().cloned(), factors, self.correlations?);
        let card = Card::new("Factor correlations", table);
        Some(if factors.len() > FEW_FACTORS { card.wide() } else { card })
    }
}
