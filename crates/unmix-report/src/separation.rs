//! The sections of an independent component analysis.

use crate::data::peak;
use crate::figures::Size;
use crate::patterns::{ChartKind, Patterns};
use crate::scene::Maps;
use crate::spectrum::Welch;
use crate::strongest::leader;
use crate::text::{count, fixed, only_first, percent, significant};
use crate::{Axis, Card, Chart, Dataset, Layout, PerSample, Section, Series, Style, Values};

/// Sources, and how they were mixed.
pub struct Separation<'a> {
    /// What the mixtures are.
    pub data: &'a Dataset<'a>,
    /// Of the k sources.
    pub names: &'a [String],
    /// The pattern of each source over the channels, k × p.
    pub patterns: Values<'a>,
    /// The sources themselves.
    pub sources: PerSample<'a>,
    /// Each one's fraction of the variance.
    pub variance: &'a [f64],
    /// Each one's excess kurtosis.
    pub kurtosis: &'a [f64],
    /// How well the starts agreed on each, if there were several.
    pub stability: Option<&'a [f64]>,
}

impl Separation<'_> {
    /// The sources, then their patterns. Those of images and scenes are pictures, and have no traces.
    pub fn sections(&self) -> Vec<Section> {
        let (data, names) = (self.data, self.names);
        let maps = Maps::new(data, names.len(), self.sources);
        let patterns = Patterns {
            title: if maps.is_some() { "Sources" } else { "Mixing patterns" },
            data,
            names,
            fractions: self.variance,
            quantity: "the variance",
            values: self.patterns,
            is_signed: true,
            maps: maps.as_ref(),
        };
        let form = patterns.form();
        let has_traces = maps.is_none() && !matches!(form, ChartKind::Images(_));
        has_traces.then(|| self.traces()).into_iter().chain([patterns.section(form)]).collect()
    }

    fn traces(&self) -> Section {
        const MAX_SOURCES: usize = 40;
        const SECONDS: f64 = 10.0;
        const MAX_VALUES: usize = 1 << 20;
        let (samples, rate) = (self.data.rows.count, self.data.sample_rate);
        let expected = rate.map_or(0, |rate| (SECONDS * rate) as usize).max(2000);
        let max_rows = MAX_VALUES / self.names.len().max(1);
        let length = expected.min(max_rows).clamp(1, samples);
        // Segments of two seconds tell the rhythms of EEG apart.
        let segment = rate.map_or(512, |rate| (2.0 * rate) as usize).clamp(64, 1024);
        let welch = Welch::new(samples, segment, (2 * max_rows).clamp(1 << 13, 1 << 15));
        let (traces, segments) =
            ((self.sources)(&Vec::from_iter(0..length)), (self.sources)(&welch.rows));
        let (time, frequency) = match rate {
            Some(_) => (Axis::linear("seconds"), Axis::linear("Hz")),
            None => (Axis::integer("row"), Axis::linear("cycles a row")),
        };

        let card = |source: usize| {
            let when = |row: usize| rate.map_or(row as f64 + 1.0, |rate| row as f64 / rate);
            let trace =
                Series::new(Style::Line, (0..).map(when).zip(traces[source].iter().copied()));
            let density = welch.density(&segments[source], rate.unwrap_or(1.0));
            let top = peak(density.iter().map(|point| point.1));
            let decibels = |&(index, power): &(f64, f64)| {
                (index, (10.0 * (power / top).log10()).clamp(-80.0, 0.0))
            };
            let spectrum = Series::new(Style::Line, density.iter().map(decibels)).coloured(1);
            // Chance alone makes a flat spectrum ragged, which a tight axis would pass off as peaks.
            let power = Axis::linear("dB").including(-20.0);
            Card::new(
                &self.names[source],
                Chart::new(time.clone(), Axis::linear("source"), [trace]).sized(Size::Trace),
            )
            .and(Chart::new(frequency.clone().including(0.0), power, [spectrum]).sized(Size::Small))
            .detail(self.describe(source))
        };
        let shown = self.names.len().min(MAX_SOURCES);
        let (stretch, unit) = match rate {
            Some(rate) => (format!("{} seconds", significant(length as f64 / rate, 3)), "Hz"),
            None => (format!("{} rows", count(length)), "cycles a row"),
        };
        let which = if length < samples { "the first" } else { "all" };
        Section::new("Sources", Layout::Strips, (0..shown).map(card))
            .note(format!("Each source over {which} {stretch}, and its power spectrum in dB below its peak, by {unit}."))
            .note("The spectrum is a mean over segments from the whole recording.".to_owned())
            .note(only_first(shown, self.names.len(), "source"))
    }

    fn describe(&self, source: usize) -> String {
        let sizes =
            (0..self.data.columns.count).map(|channel| (self.patterns)(source, channel).abs());
        let parts = [
            Some(format!("{} of the variance", percent(self.variance[source]))),
            Some(format!("kurtosis {}", fixed(self.kurtosis[source], 2))),
            self.stability.map(|all| format!("stability {}", fixed(all[source], 3))),
            leader(sizes).map(|channel| format!("strongest in {}", self.data.column(channel))),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(" · ")
    }
}
