//! The uploaded data as the shared code sees them: products with factors on the host, for the
//! initialization and the final solve, and the iterations on factors that stay on the device.

use std::any::Any;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use linalg_core::{DeviceCopy, DeviceError, DeviceFailure, DeviceView, Real, Thin};
use nmf_core::support::least_squares;
use nmf_core::{Alternation, Factors, Options, Problem};
use nmf_mu::Solver;
use nmf_mu::backend::{Steps, divergence};

use super::MAX_COMPONENT_COUNT;
use super::divergence::KullbackLeiblerPasses;
use super::least_squares::SquaredErrorPasses;
use super::pair::{DevicePair, FitData};
use crate::factor::DeviceFactor;
use crate::matrix::DeviceMatrix;
use crate::stream::Stream;

/// The most columns of a product. The initialization's SVD needs a few more than k, and the partial
/// sums of a wider product could exceed a binding.
const MAX_PRODUCT_COLUMNS: usize = 2 * MAX_COMPONENT_COUNT;

pub struct NmfData<T: Real> {
    matrix: DeviceMatrix,
    steps: Steps<T>,
}

impl<T: Real> NmfData<T> {
    pub fn new(matrix: DeviceMatrix) -> Self {
        Self { matrix, steps: Steps { check: validate_options, begin: begin_iterations } }
    }

    /// Runs `job` on a new stream, with the `factors` uploaded to it.
    fn run_job<const N: usize, R>(
        &self,
        factors: [&Thin<T>; N],
        job: impl FnOnce(&Rc<Stream>, [DeviceFactor; N]) -> R,
    ) -> Result<R, DeviceError> {
        let column_count = factors[0].ncols();
        if !(1..=MAX_PRODUCT_COLUMNS).contains(&column_count) {
            return Err(DeviceError::unsupported(format!("a product with {column_count} columns")));
        }
        let failure = DeviceFailure::default();
        let stream = self.matrix.create_stream(&failure);
        let result = job(&stream, factors.map(|factor| DeviceFactor::upload(&stream, factor)));
        failure.check().map(|()| result)
    }
}

impl<T: Real> DeviceCopy<T> for NmfData<T> {
    fn times(&self, view: DeviceView, basis: &Thin<T>) -> Result<Thin<T>, DeviceError> {
        let row_count = self.matrix.count_rows(view);
        if basis.ncols() == 0 {
            return Ok(Thin::zeros(row_count, 0));
        }
        self.run_job([basis], |stream, [basis]| {
            let mut product = DeviceFactor::zeros(stream, row_count, basis.column_count);
            self.matrix.multiply(view, &mut product, &basis);
            product.download()
        })
    }

    fn kullback_leibler(
        &self,
        view: DeviceView,
        left: &Thin<T>,
        right: &Thin<T>,
    ) -> Result<(f64, Thin<T>), DeviceError> {
        self.run_job([left, right], |_, [left, right]| {
            let mut product = left.zeros_like();
            let loss = self.matrix.compute_divergence(view, &mut product, &left, &right);
            (loss, product.download())
        })
    }

    fn squared_distance(
        &self,
        view: DeviceView,
        left: &Thin<T>,
        right: &Thin<T>,
    ) -> Result<f64, DeviceError> {
        self.run_job([left, right], |_, [left, right]| {
            self.matrix.compute_squared_error(view, &left, &right)
        })
    }

    fn select_rows(
        &self,
        view: DeviceView,
        rows: &[usize],
    ) -> Result<Arc<dyn DeviceCopy<T>>, DeviceError> {
        Ok(Arc::new(Self::new(self.matrix.select_rows(view, rows)?)))
    }

    fn check_status(&self) -> Result<(), DeviceError> {
        self.matrix.context.failure.check()
    }

    fn steps(&self) -> &dyn Any {
        &self.steps
    }
}

impl<T: Real> fmt::Debug for NmfData<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a copy on {}", self.matrix.context.adapter)
    }
}

fn validate_options(options: &Options) -> Result<(), DeviceError> {
    if options.rank > MAX_COMPONENT_COUNT {
        let what = format!("k = {}, which is above {MAX_COMPONENT_COUNT},", options.rank);
        return Err(DeviceError::unsupported(what));
    }
    Ok(())
}

fn begin_iterations<'a, T: Real>(
    solver: Solver,
    problem: &'a Problem<'a, T>,
    initial: Factors<T>,
) -> Box<dyn Alternation<T> + 'a> {
    let device = problem.data().matrix().device().expect("these steps come from its device");
    let copy: &dyn Any = device.copy();
    let NmfData::<T> { matrix, .. } = copy.downcast_ref().expect("only `NmfData` has these steps");
    let data = FitData { matrix, view: device.view() };
    let initial = DevicePair::upload(data, &matrix.create_stream(device.failure()), &initial);
    if problem.loss().is_frobenius() {
        let objective = problem.with_penalty(problem.squared_error_loss(&initial), &initial);
        let passes = SquaredErrorPasses::new(&initial, solver, problem.is_penalized());
        least_squares(problem, passes, initial, objective)
    } else {
        divergence(problem, KullbackLeiblerPasses::new(&initial), initial, solver)
    }
}
