//! The pages of `unmix fa`: one solution, or the evidence for each number of factors.

use latent_fa::{Adequacy, Candidate, Comparison, Fit, Missing, Options};
use unmix_report::text::{count, fixed, percent};
use unmix_report::{
    Axis, Card, Cell, Chart, Fact, Layout, Loadings, Page, Section, Series, Style, Table, Values,
};

use super::printing::{self, COLUMNS};
use crate::dataset::DatasetMetadata;
use crate::report::{add_course, drawn, frame};

pub fn solution(
    data: &DatasetMetadata,
    fit: &Fit,
    (adequacy, eigenvalues): (Option<&Adequacy>, &[f64]),
    options: &Options,
    warnings: &[String],
) -> Page {
    let (model, mut page) = (&fit.model, headed("Factor analysis", data, options, warnings));
    let rotation = model.rotation().filter(|_| model.component_count() > 1);
    let variance = model.variance_explained();
    page.facts = vec![
        Fact::new("Factors", count(model.component_count()))
            .remark(rotation.map_or("not rotated".into(), |rotation| rotation.to_string())),
        Fact::new("Variance explained", percent(variance.iter().sum()))
            .remark(format!("in {} samples", count(fit.samples))),
    ];
    add_course(&mut page, &fit.report, &[]);
    page.facts.extend(indices(fit, adequacy));

    let between = model.factor_correlations();
    let correlations: Values<'_> = &|row, column| between[(row, column)];
    page.sections.extend(drawn(data, |data| {
        let loadings = Loadings {
            data,
            names: &printing::factor_names(model),
            loadings: &|variable, factor| model.loadings()[(variable, factor)],
            communalities: &model.communalities(),
            variance: &variance,
            correlations: rotation
                .filter(|rotation| rotation.criterion.is_oblique())
                .map(|_| correlations),
            eigenvalues,
        };
        loadings.sections()
    }));
    page
}

pub fn missing_values(missing: usize, options: &Options) -> Fact {
    Fact::new("Missing values", count(missing)).remark(match options.missing {
        Missing::Listwise => "their rows were left out",
        Missing::FullInformation if !options.ordinal => "every other value was used",
        _ => "left out pair by pair",
    })
}

fn headed(what: &str, data: &DatasetMetadata, options: &Options, warnings: &[String]) -> Page {
    let source = if options.ordinal { ", on polychoric correlations" } else { "" };
    let mut page = frame(format!("{what}, {}{source}", options.method), data, warnings);
    page.warnings.extend(options.ordinal.then(|| printing::ORDINAL_CAVEAT.into()));
    page
}

fn indices(fit: &Fit, adequacy: Option<&Adequacy>) -> Vec<Fact> {
    let mut facts = Vec::new();
    if let Some(indices) = fit.indices() {
        let (test, (low, high)) = (indices.test, indices.rmsea_interval);
        facts.extend([
            Fact::new("χ²", fixed(test.statistic, 1)).remark(format!(
                "on {} df, p {}",
                test.freedom,
                printing::chance(test)
            )),
            Fact::new("RMSEA", fixed(indices.rmsea, 3))
                .remark(format!("90% interval {low:.3} to {high:.3}")),
            Fact::new("TLI", fixed(indices.tli, 3)).remark("near 1 for a good fit"),
        ]);
    }
    facts
        .extend(fit.rmsr().map(|rmsr| {
            Fact::new("RMSR", fixed(rmsr, 3)).remark("a typical residual correlation")
        }));
    facts.extend(adequacy.map(|adequacy| {
        Fact::new("KMO", fixed(adequacy.kmo, 3)).remark("near 1 if the data suit factors")
    }));
    facts
}

pub fn comparison(
    data: &DatasetMetadata,
    comparison: &Comparison,
    options: &Options,
    warnings: &[String],
) -> Page {
    let (candidates, picks) = (&comparison.candidates, comparison.suggestions);
    let mut page = headed("The number of factors", data, options, warnings);
    for (rule, pick, is_open) in printing::suggestions(comparison) {
        let value = pick.map_or("–".into(), |factors| format!("k = {factors}"));
        page.facts.push(Fact::new(rule, value).remark(if is_open { "or more" } else { "" }));
    }

    let curve = |style, value: fn(&Candidate) -> Option<f64>| {
        let point = |candidate: &Candidate| {
            (candidate.factors as f64, value(candidate).unwrap_or(f64::NAN))
        };
        Series::new(style, candidates.iter().map(point))
    };
    let chart = |series: Vec<Series>, pick: Option<usize>| {
        Chart::new(Axis::integer("k"), Axis::linear(""), series)
            .marked(pick.map(|factors| factors as f64))
    };
    let eigenvalues = vec![
        curve(Style::Joined, |row| Some(row.eigenvalue)).named("eigenvalue"),
        curve(Style::Reference, |row| Some(row.chance_eigenvalue)).named("by chance"),
    ];
    let criteria = vec![
        curve(Style::Joined, |row| row.bic).named("BIC"),
        curve(Style::Joined, |row| row.aic).named("AIC"),
    ];
    let reconstruction_errors = vec![
        curve(Style::Joined, |row| Some(row.indices?.rmsea)).named("RMSEA"),
        curve(Style::Joined, |row| row.rmsr).named("RMSR"),
    ];
    let held_out = vec![curve(Style::Joined, |row| row.cross_validated)];
    let cards = [
        (
            "Scree plot",
            "keep those above chance",
            chart(eigenvalues, Some(picks.parallel_analysis)),
        ),
        ("Information criteria", "lower is better", chart(criteria, picks.bic)),
        ("Held-out log-likelihood", "higher is better", chart(held_out, picks.cross_validation)),
        ("Misfit", "lower is better", chart(reconstruction_errors, None)),
    ];
    let cards = cards.into_iter().filter(|card| !card.2.is_empty());
    let cards = cards.map(|(title, detail, chart)| Card::new(title, chart).detail(detail));

    let mut table = Table::new(["k"].into_iter().chain(COLUMNS.map(|column| column.heading)));
    for candidate in candidates {
        let cells = COLUMNS
            .map(|column| fixed((column.value)(candidate).unwrap_or(f64::NAN), column.decimals));
        table.add(&candidate.factors.to_string(), cells.map(Cell::number));
    }
    let marks =
        "The vertical lines mark the choices of parallel analysis, BIC and cross-validation.";
    let key = "loglik and held_out are means over the rows, and p_gain tests against the k before.";
    page.sections = vec![
        Section::new("The evidence", Layout::Charts, cards).note(marks.to_owned()),
        Section::new("The candidates", Layout::Charts, [Card::new("", table)]).note(key.to_owned()),
    ];
    page
}
