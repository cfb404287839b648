//! Any NMF command: check, read, fit, write.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use fit_core::Feature;
use linalg_core::Observed;
use nmf_core::KnownFactors;
use nmf_ortho::Orthogonal;
use serde_json::json;
use unmix_io::{Float, Storage, Values};

use super::arguments::FitArgs;
use super::family::{Family, FitResult};
use super::files::{self, COMPONENTS, IMPUTED, LABELS, NAMES_ENTRY, WEIGHTS};
use super::messages::explain;
use super::presentation::Context;
use super::reference::ReferenceArgs;
use crate::dataset::DatasetMetadata;
use crate::device::OpenDevice;
use crate::progress::Bar;
use crate::results::{MODEL, REPORT, Results, SUMMARY};
use crate::{cluster, missing_values};

/// One run, with the options that only some families have.
pub struct Job<'a, F> {
    pub arguments: &'a FitArgs,
    pub estimator: F,
    pub fixed: Option<&'a Path>,
    /// For an online fit.
    pub batch_size: Option<usize>,
    pub reference: Option<&'a ReferenceArgs>,
}

impl<F: Family> Job<'_, F> {
    pub fn run(&self) -> Result<()> {
        let arguments = self.arguments;
        self.estimator.capabilities().require(self.list_features())?;
        let device = arguments.device.open()?;
        let labels = (F::HAS_LABELS || arguments.consensus.is_requested()).then_some(LABELS);
        let optional = labels.into_iter().chain(arguments.impute.then_some(IMPUTED));
        let names = Vec::from_iter(
            [WEIGHTS, COMPONENTS, SUMMARY, MODEL, REPORT].into_iter().chain(optional),
        );
        let mut results = arguments.output.open(&arguments.inputs, &names)?;
        results.could_write(&[LABELS, IMPUTED]);
        let (mut data, values) = arguments.reading.read(&arguments.inputs)?;
        arguments.missing_values.declare(&mut data)?;
        match &values {
            Values::F32(storage) => self.fit(&data, storage, &device, results),
            Values::F64(storage) => self.fit(&data, storage, &device, results),
        }
        .map_err(|error| explain(error, &data))?;
        arguments.output.say_where()
    }

    /// The features that the options ask for.
    fn list_features(&self) -> Vec<Feature> {
        let online = self.batch_size.map(|_| Feature::Online);
        let distributed = cluster::job().map(|_| Feature::Distributed);
        let FitArgs { checkpoints, device, .. } = self.arguments;
        [online, checkpoints.feature(), device.feature(), distributed]
            .into_iter()
            .flatten()
            .collect()
    }

    fn fit<T: Float>(
        &self,
        data: &DatasetMetadata,
        storage: &Storage<T>,
        device: &OpenDevice,
        results: Results,
    ) -> Result<()> {
        let arguments = self.arguments;
        let warm_start = arguments
            .warm_start
            .as_ref()
            .map(|directory| files::read_pair(directory, data))
            .transpose()?;
        let (fixed_file, fixed) =
            self.fixed.map(|path| files::read_components(path, data)).transpose()?.unzip();
        let estimator =
            self.estimator.clone().with_known_factors(KnownFactors { warm_start, fixed });
        let reference = self
            .reference
            .map_or(Ok(None), |reference| reference.read(data, arguments.component_count))?;
        let requirements = (&estimator.capabilities(), &self.list_features()[..]);
        let x =
            device.upload(missing_values::observe(data, data.matrix(storage)?, requirements)?)?;

        let fixed_names = fixed_file.and_then(|file| file.rows.names).unwrap_or_default();
        let names = &files::name_components(fixed_names, arguments.component_count);
        let context = Context { data, names, are_abundances: estimator.has_abundances() };
        let outcome = if arguments.consensus.is_requested() {
            arguments.consensus.fit(&estimator, arguments.search.seed, &x, &context)?
        } else {
            let mut bar =
                Bar::new(arguments.search.start_count(), estimator.stop_rule().max_iterations);
            let fit = match self.batch_size {
                Some(batch_rows) => estimator.run_online(&x, batch_rows, &mut bar)?,
                None => arguments.checkpoints.fit(&estimator, (&x, data), &mut bar)?,
            };
            estimator.present(fit, &context, reference.as_ref())?
        };
        self.write(outcome, &x, &context, results)
    }

    fn write<T: Float>(
        &self,
        FitResult { model, weights, labels, mut presentation }: FitResult<T, F::Model<T>>,
        x: &Observed<'_, T>,
        &Context { data, names, .. }: &Context<'_>,
        mut results: Results,
    ) -> Result<()> {
        results.per_sample((WEIGHTS, names), data, weights.as_ref())?;
        results.matrix(
            (COMPONENTS, "component"),
            names,
            &data.columns.names(),
            F::get_components(&model),
        )?;
        if let Some((factor, labels)) = labels {
            let axis = if factor == Orthogonal::Weights { &data.rows } else { &data.columns };
            files::write_labels(&mut results, axis, &labels)?;
        }
        if self.arguments.impute {
            files::write_imputed(&mut results, data, &F::impute(&model, x)?)?;
        }
        let options = self.estimator.serialize_options();
        presentation.summary["options"] = options.clone();
        presentation.summary["float"] = json!(T::NAME);
        let metadata = [
            ("options", options),
            ("converged", json!(presentation.converged)),
            (NAMES_ENTRY, json!(names)),
        ];
        results.model(&model, data, &metadata)?;
        results.summary(data, &presentation.summary)?;
        results.report(&presentation.page)?;
        results.commit()?;
        self.arguments.checkpoints.remove_if_converged(presentation.converged)?;
        if cluster::is_first() {
            presentation.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
            write!(io::stdout(), "{}", presentation.text)?;
        }
        Ok(())
    }
}
