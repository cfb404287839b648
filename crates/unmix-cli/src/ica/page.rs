//! The page of `unmix ica`.

use ica::{Fit, Matrix, Real, Solver};
use unmix_report::text::{count, counted};
use unmix_report::{Fact, Page, Separation};

use crate::dataset::DatasetMetadata;
use crate::output::numbered;
use crate::report::{add_course, drawn_with_rows, frame};

pub fn page<T: Real>(
    data: &DatasetMetadata,
    x: &Matrix<'_, T>,
    fit: &Fit,
    solver: Solver,
    warnings: &[String],
) -> Page {
    let model = &fit.model;
    let mut page = frame(format!("Independent component analysis, {solver}"), data, warnings);
    page.facts = vec![
        Fact::new("Sources", count(model.sources())),
        Fact::new("Rank", count(fit.rank))
            .remark(format!("of {}", counted(data.columns.count, "channel"))),
    ];
    add_course(&mut page, &fit.report, &[]);
    let sources = |rows: &[usize]| Ok(model.transform(x.select_rows(rows))?);
    page.sections.extend(drawn_with_rows(data, (model.sources(), &sources), |data, sources| {
        let separation = Separation {
            data,
            names: &numbered("source", model.sources()),
            patterns: &|source, channel| model.mixing()[(channel, source)],
            sources,
            variance: model.variance_explained(),
            kurtosis: model.kurtosis(),
            stability: fit.stability.as_deref(),
        };
        separation.sections()
    }));
    page
}
