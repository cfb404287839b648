//! What each component is made of, in the form that suits the columns of the data.

use crate::data::{fraction, peak};
use crate::figures::{CATEGORIES, Size};
use crate::scene::{Lattice, Maps};
use crate::strongest::{Strongest, strongest};
use crate::text::{only_first, percent, significant};
use crate::{
    Axis, Card, Cell, Chart, Dataset, Figure, Image, Layout, Section, Series, Style, Table, Values,
};

/// The most columns that a heat map lists.
const FEW_COLUMNS: usize = 64;
/// The most components that are drawn.
const MAX_SHOWN: usize = 60;
const MAX_IMAGES: usize = 200;

/// Components over the columns: those of an NMF, the mixing patterns of ICA, or loadings.
pub(crate) struct Patterns<'a> {
    pub title: &'a str,
    pub data: &'a Dataset<'a>,
    pub names: &'a [String],
    /// Each one's fraction of the `total`.
    pub fractions: &'a [f64],
    pub quantity: &'a str,
    /// k × p.
    pub values: Values<'a>,
    pub is_signed: bool,
    pub maps: Option<&'a Maps>,
}

pub(crate) enum ChartKind {
    Images(Image),
    /// Over these positions on this axis.
    Curves(Vec<f64>, Axis),
    HeatMap,
    Lists,
}

impl Patterns<'_> {
    pub fn form(&self) -> ChartKind {
        let Dataset { columns, is_sparse, image, scene, wavelengths, sample_rate, .. } = *self.data;
        let numbers = || (1..=columns.count).map(|number| number as f64).collect();
        if let Some(image) = image {
            return ChartKind::Images(image);
        }
        if let Some(wavelengths) = wavelengths {
            let unit = wavelengths.unit.map(|unit| format!(" ({unit})")).unwrap_or_default();
            return ChartKind::Curves(
                wavelengths.values.into(),
                Axis::linear(format!("wavelength{unit}")),
            );
        }
        if !is_sparse && self.data.terms.is_none() && sample_rate.is_none() && columns.count >= 8 {
            // Whole numbers can also be the codes of genes or products.
            let is_measured =
                |positions: &Vec<f64>| positions.iter().any(|position| position.fract() != 0.0);
            match columns.given.and_then(parse_positions) {
                Some(positions)
                    if scene.is_some() || is_measured(&positions) || self.is_smooth() =>
                {
                    return ChartKind::Curves(positions, Axis::linear("column heading"));
                }
                None if scene.is_none() && columns.count > FEW_COLUMNS && self.is_smooth() => {
                    return ChartKind::Curves(numbers(), Axis::integer("column"));
                }
                _ => {}
            }
        }
        match columns.count {
            _ if scene.is_some() && !is_sparse => {
                ChartKind::Curves(numbers(), Axis::integer("band"))
            }
            ..=FEW_COLUMNS if scene.is_none() => ChartKind::HeatMap,
            _ => ChartKind::Lists,
        }
    }

    /// Whether neighbouring columns are alike, as in a spectrum. For columns in no order, the squared
    /// steps sum to twice the squared deviations.
    fn is_smooth(&self) -> bool {
        let (mut steps, mut deviations) = (0.0, 0.0);
        for component in 0..self.names.len().min(4) {
            let values = self.of(component);
            let (top, mean) =
                (peak(values.iter().copied()), values.iter().sum::<f64>() / values.len() as f64);
            steps +=
                values.windows(2).map(|pair| fraction(pair[1] - pair[0], top).powi(2)).sum::<f64>();
            deviations +=
                values.iter().map(|value| fraction(value - mean, top).powi(2)).sum::<f64>();
        }
        steps < 0.5 * deviations
    }

    fn of(&self, component: usize) -> Vec<f64> {
        (0..self.data.columns.count).map(|column| (self.values)(component, column)).collect()
    }

    pub fn section(&self, form: ChartKind) -> Section {
        let max_count = if matches!(form, ChartKind::Images(_)) { MAX_IMAGES } else { MAX_SHOWN };
        let shown = self.names.len().min(max_count);
        let has_fractions = !matches!(form, ChartKind::HeatMap);
        let section = match form {
            ChartKind::Images(image) => self.images(shown, image),
            ChartKind::Curves(positions, axis) => self.curves(shown, &positions, &axis),
            ChartKind::HeatMap => self.heat_map(shown),
            ChartKind::Lists => self.lists(shown),
        };
        section
            .note(has_fractions.then(|| format!("A percentage is a share of {}.", self.quantity)))
            .note(self.maps.and_then(|maps| maps.lattice.note()))
            .note(only_first(shown, self.names.len(), "component"))
    }

    /// The card of a `component`, with any map above its `figure`.
    fn card(&self, component: usize, figure: impl Into<Figure>) -> Card {
        let name = &self.names[component];
        let card = match self.maps.map(|maps| maps.of(component, name, self.is_signed)) {
            Some((map, range)) => Card::new(name, map).and(figure).footnote(range),
            None => Card::new(name, figure),
        };
        card.detail(percent(self.fractions[component]))
    }

    fn images(&self, shown: usize, Image { height, width, has_colour }: Image) -> Section {
        let channels = if has_colour { 3 } else { 1 };
        let lattice = Lattice::new((height, width), shown * channels);
        let columns =
            || lattice.pixels.iter().flat_map(|pixel| pixel * channels..(pixel + 1) * channels);
        let cards = (0..shown).map(|component| {
            let values: Vec<f64> =
                columns().map(|column| (self.values)(component, column)).collect();
            self.card(component, lattice.picture(&self.names[component], &values, self.is_signed))
        });
        let colours = match self.is_signed {
            true if has_colour => "grey at zero",
            true => "blue where it is positive and red where it is negative",
            false => "black at zero and lightest at its own largest value",
        };
        Section::new(self.title, Layout::Tiles, cards)
            .note(format!("Each is an image of {height} × {width} pixels, {colours}."))
            .note(lattice.note())
    }

    fn curves(&self, shown: usize, positions: &[f64], axis: &Axis) -> Section {
        let gaps = gaps(positions);
        let curve = |component: usize| {
            let points = (0..positions.len()).flat_map(|column| {
                let gap = gaps[column].then_some((f64::NAN, f64::NAN));
                gap.into_iter().chain([(positions[column], (self.values)(component, column))])
            });
            Series::new(Style::Line, points)
        };
        let chart =
            |series: Vec<Series>| Chart::new(axis.clone(), Axis::linear("").including(0.0), series);
        let has_colours = shown <= CATEGORIES.len();
        let together = (shown > 1 && has_colours).then(|| {
            let curves = (0..shown).map(|component| curve(component).named(&self.names[component]));
            Card::new("All together", chart(curves.collect())).wide()
        });
        let cards = (0..shown).map(|component| {
            let curve = curve(component).coloured(if has_colours { component } else { 0 });
            self.card(component, chart(vec![curve]).sized(Size::Small))
        });
        let is_guess = self.data.wavelengths.is_none() && self.data.scene.is_none();
        let guess =
            "The columns seem to have an order. If the rows are images, give --image-shape.";
        Section::new(self.title, Layout::Cards, cards)
            .led_by(together)
            .note(is_guess.then(|| guess.into()))
    }

    fn heat_map(&self, shown: usize) -> Section {
        let peaks: Vec<f64> = (0..shown).map(|component| peak(self.of(component))).collect();
        let scaled =
            |component, column| fraction((self.values)(component, column), peaks[component]);
        let card = Card::new("Each scaled to a largest size of 1", self.by_column(shown, &scaled));
        let colours = "Blue is positive and red is negative.";
        Section::new(self.title, Layout::Charts, [card])
            .note(self.is_signed.then(|| colours.into()))
    }

    /// How each column is divided among the components, given the `totals` of their weights. Columns
    /// in large units swamp the other heat map, but not this one.
    pub fn column_fractions(&self, totals: &[f64]) -> Card {
        let part = |component: usize, column| totals[component] * (self.values)(component, column);
        let total = |column| (0..totals.len()).map(|component| part(component, column)).sum();
        let wholes: Vec<f64> = (0..self.data.columns.count).map(total).collect();
        let fractions = |component, column| fraction(part(component, column), wholes[column]);
        Card::new(
            "Shares of each fitted column",
            self.by_column(totals.len().min(MAX_SHOWN), &fractions),
        )
    }

    fn by_column(&self, shown: usize, values: Values<'_>) -> Table {
        let columns = (0..self.data.columns.count).map(|column| self.data.column(column));
        Table::heat_map(columns, &self.names[..shown], &|column, component| {
            values(component, column)
        })
    }

    fn lists(&self, shown: usize) -> Section {
        let card = |(component, Strongest { largest, specific }): (usize, Strongest)| {
            let value = |&column: &usize| (self.values)(component, column);
            let (top, mut table) = (peak(largest.iter().map(value)), Table::default());
            for column in &largest {
                let bar = Cell::bar(fraction(value(column), top), significant(value(column), 2));
                table.add(&self.data.column(*column), [bar]);
            }
            let specific: Vec<String> =
                specific.iter().map(|&column| self.data.column(column)).collect();
            match self.card(component, table) {
                card if largest.is_empty() => card.footnote("It is zero throughout."),
                card if specific.is_empty() || self.maps.is_some() => card,
                card => card.footnote(format!("Also specific: {}", specific.join(", "))),
            }
        };
        let actual = strongest(self.values, shown, self.data.columns.count);
        let specific =
            "Below them are further ones that stand far above their size in the others shown.";
        Section::new(self.title, Layout::Cards, actual.into_iter().enumerate().map(card))
            .note(format!("The ten largest {} of each.", self.data.terms.unwrap_or("columns")))
            .note((shown > 1 && self.maps.is_none()).then(|| specific.into()))
    }
}

/// Names as positions on an axis, if all are numbers that run one way. Spectrometers that overlap make
/// a few of them step back.
fn parse_positions(names: &[String]) -> Option<Vec<f64>> {
    let parse = |name: &String| {
        // R puts an X before a heading that is a number.
        name.trim()
            .trim_start_matches('X')
            .replace(',', ".")
            .parse()
            .ok()
            .filter(|position: &f64| position.is_finite())
    };
    let positions: Vec<f64> = names.iter().map(parse).collect::<Option<_>>()?;
    let rising = positions.windows(2).filter(|pair| pair[0] < pair[1]).count();
    let against = rising.min(positions.len() - 1 - rising);
    (against <= (positions.len() / 20).min(8)).then_some(positions)
}

/// Whether each of the `positions` follows a gap, such as dropped bands leave: a step far longer than
/// those on both sides.
fn gaps(positions: &[f64]) -> Vec<bool> {
    let mut gaps = vec![false; positions.len()];
    for (first, four) in positions.windows(4).enumerate() {
        let step = |index: usize| (four[index + 1] - four[index]).abs();
        gaps[first + 2] = step(1) > 4.0 * step(0).max(step(2));
    }
    gaps
}
