//! The solution and the comparison, as they are printed.

use std::io::{self, Write};

use latent_fa::{Adequacy, Candidate, ChiSquare, Comparison, Correlations, Fit, Model, Options};

use crate::grid::Grid;

/// With more variables than this, only each factor's strongest are printed.
const MAX_ROWS: usize = 200;
const STRONGEST: usize = 10;

pub const ORDINAL_CAVEAT: &str = "Tests and likelihoods take polychoric correlations for Pearson's, and so overstate the misfit.";

pub fn factor_names(model: &Model) -> Vec<String> {
    (1..=model.component_count()).map(|number| format!("F{number}")).collect()
}

pub fn solution(
    out: &mut impl Write,
    fit: &Fit,
    adequacy: Option<&Adequacy>,
    options: &Options,
    variables: &[String],
    cutoff: f64,
) -> io::Result<()> {
    let (model, factors) = (&fit.model, factor_names(&fit.model));
    let is_oblique = factors.len() > 1
        && model.rotation().is_some_and(|rotation| rotation.criterion.is_oblique());
    let source = if options.ordinal { ", on polychoric correlations" } else { "" };
    writeln!(out, "{} variables, {} samples, k = {}", variables.len(), fit.samples, factors.len())?;
    writeln!(out, "Extraction: {}{source}", options.method)?;
    match model.rotation().filter(|_| factors.len() > 1) {
        Some(rotation) => writeln!(out, "Rotation: {rotation}")?,
        None => writeln!(out, "Rotation: none")?,
    }
    writeln!(
        out,
        "\nStandardised loadings{}; h2 is the communality and u2 the uniqueness",
        if is_oblique { " (pattern)" } else { "" }
    )?;
    loadings(out, model, variables, cutoff)?;

    let fractions = model.variance_explained();
    let running = fractions.iter().scan(0.0, |total, fraction| {
        *total += fraction;
        Some(*total)
    });
    let mut variance = Grid::new("", &factors);
    variance.add(
        "SS loadings",
        fractions.iter().map(|fraction| fixed(fraction * variables.len() as f64, 3)),
    );
    variance.add("Proportion of variance", fractions.iter().map(|&fraction| fixed(fraction, 3)));
    variance.add("Cumulative", running.map(|total| fixed(total, 3)));
    write!(out, "\n{variance}")?;
    if is_oblique {
        let (correlations, mut grid) = (model.factor_correlations(), Grid::new("", &factors));
        for (name, row) in factors.iter().zip(correlations.row_iter()) {
            grid.add(name, row.iter().map(|&value| fixed(value, 3)));
        }
        write!(out, "\nFactor correlations\n{grid}")?;
    }
    writeln!(out)?;
    measures(out, fit, adequacy, options)
}

/// Each variable is listed under the factor that it loads on most, the strongest first.
fn loadings(
    out: &mut impl Write,
    model: &Model,
    variables: &[String],
    cutoff: f64,
) -> io::Result<()> {
    let (loadings, communalities, heywood) =
        (model.loadings(), model.communalities(), model.heywood_cases());
    let sizes: Vec<f64> = loadings.row_iter().map(|row| row.norm_max()).collect();
    let homes: Vec<_> = loadings
        .row_iter()
        .zip(&sizes)
        .map(|(row, &size)| row.iter().position(|value| value.abs() == size))
        .collect();
    let mut order: Vec<usize> = (0..variables.len()).collect();
    order.sort_by(|&a, &b| homes[a].cmp(&homes[b]).then(sizes[b].total_cmp(&sizes[a])));
    let shown = if variables.len() > MAX_ROWS { STRONGEST } else { MAX_ROWS };

    let mut grid = Grid::new("", &[factor_names(model), vec!["h2".into(), "u2".into()]].concat());
    for &j in
        order.chunk_by(|&a, &b| homes[a] == homes[b]).flat_map(|group| group.iter().take(shown))
    {
        let cell = |&value: &f64| {
            if value.abs() >= cutoff.min(sizes[j]) { fixed(value, 3) } else { String::new() }
        };
        let fractions =
            [communalities[j], model.uniquenesses()[j]].map(|fraction| fixed(fraction, 3));
        let flag = heywood.contains(&j).then(|| "Heywood".into());
        grid.add(&variables[j], loadings.row(j).iter().map(cell).chain(fractions).chain(flag));
    }
    write!(out, "{grid}")?;
    if variables.len() > MAX_ROWS {
        writeln!(
            out,
            "Only the {STRONGEST} strongest variables of each factor are shown; -o writes them all."
        )?;
    }
    Ok(())
}

fn measures(
    out: &mut impl Write,
    fit: &Fit,
    adequacy: Option<&Adequacy>,
    options: &Options,
) -> io::Result<()> {
    if let Some(indices) = fit.indices() {
        let (low, high) = indices.rmsea_interval;
        writeln!(out, "Test that k is enough: {}", test(indices.test))?;
        writeln!(
            out,
            "RMSEA {:.3} (90% interval {low:.3} to {high:.3}), TLI {:.3}",
            indices.rmsea, indices.tli
        )?;
    }
    if let Some(rmsr) = fit.rmsr() {
        writeln!(out, "RMSR {rmsr:.3}")?;
    }
    if !fit.correlations.as_ref().is_some_and(Correlations::is_smoothed) {
        writeln!(
            out,
            "Log-likelihood {:.3}, AIC {:.3}, BIC {:.3}",
            fit.log_likelihood * fit.samples as f64,
            fit.aic(),
            fit.bic()
        )?;
    }
    if let Some(adequacy) = adequacy {
        writeln!(
            out,
            "KMO {:.3}; Bartlett's test of sphericity: {}",
            adequacy.kmo,
            test(adequacy.sphericity)
        )?;
    }
    ordinal_caveat(out, options)
}

pub fn comparison(
    out: &mut impl Write,
    comparison: &Comparison,
    options: &Options,
) -> io::Result<()> {
    let mut grid = Grid::new("k", &COLUMNS.map(|column| column.heading));
    for candidate in &comparison.candidates {
        let cell = |column: &Column| {
            (column.value)(candidate).map_or("-".into(), |value| fixed(value, column.decimals))
        };
        grid.add(&candidate.factors.to_string(), COLUMNS.iter().map(cell));
    }
    writeln!(out, "Extraction: {}\n\n{grid}", options.method)?;

    let mut suggested = Grid::new("Rule", &["k"]);
    for (rule, pick, is_open) in suggestions(comparison) {
        let note = is_open.then(|| "or more".into());
        suggested.add(
            rule,
            [pick.map_or("-".into(), |factors| factors.to_string())].into_iter().chain(note),
        );
    }
    write!(out, "{suggested}")?;
    ordinal_caveat(out, options)
}

/// Each rule, the k that it picks, and whether that is the highest that was tried.
pub fn suggestions(comparison: &Comparison) -> [(&'static str, Option<usize>, bool); 5] {
    let (picks, top) =
        (comparison.suggestions, comparison.candidates.last().map(|candidate| candidate.factors));
    [
        ("Parallel analysis", Some(picks.parallel_analysis)),
        ("BIC", picks.bic),
        ("Cross-validation", picks.cross_validation),
        ("AIC", picks.aic),
        ("Test of fit, at 5%", picks.test_of_fit),
    ]
    .map(|(rule, pick)| (rule, pick, pick == top))
}

/// A column of the comparison, in print, in its file and in the report.
pub struct Column {
    pub heading: &'static str,
    pub decimals: usize,
    pub value: fn(&Candidate) -> Option<f64>,
}

pub const COLUMNS: [Column; 13] = {
    const fn column(
        heading: &'static str,
        decimals: usize,
        value: fn(&Candidate) -> Option<f64>,
    ) -> Column {
        Column { heading, decimals, value }
    }
    [
        column("eigenvalue", 3, |row| Some(row.eigenvalue)),
        column("chance", 3, |row| Some(row.chance_eigenvalue)),
        column("loglik", 4, |row| row.log_likelihood),
        column("held_out", 4, |row| row.cross_validated),
        column("AIC", 1, |row| row.aic),
        column("BIC", 1, |row| row.bic),
        column("chi2", 1, |row| Some(row.indices?.test.statistic)),
        column("df", 0, |row| Some(row.indices?.test.freedom)),
        column("p", 3, |row| Some(row.indices?.test.p_value)),
        column("p_gain", 3, |row| Some(row.improvement?.p_value)),
        column("RMSEA", 3, |row| Some(row.indices?.rmsea)),
        column("TLI", 3, |row| Some(row.indices?.tli)),
        column("RMSR", 3, |row| row.rmsr),
    ]
};

fn ordinal_caveat(out: &mut impl Write, options: &Options) -> io::Result<()> {
    if options.ordinal {
        writeln!(out, "{ORDINAL_CAVEAT}")?;
    }
    Ok(())
}

fn test(test: ChiSquare) -> String {
    format!("chi-square {:.3} on {} df, p {}", test.statistic, test.freedom, chance(test))
}

pub fn chance(test: ChiSquare) -> String {
    if test.p_value < 0.001 { "< 0.001".into() } else { format!("= {:.3}", test.p_value) }
}

/// Rounded, and never "-0.000".
fn fixed(value: f64, decimals: usize) -> String {
    let is_zero = value.abs() < 0.5 * 0.1f64.powi(decimals as i32);
    format!("{:.decimals$}", if is_zero { 0.0 } else { value })
}
