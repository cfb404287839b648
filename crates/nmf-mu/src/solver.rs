//! The choice of algorithm.

use linalg_core::{DeviceError, OnDevice, Real, ThinMut, ThinRef};
use nmf_core::{
    Alternation, Factors, Loss, Method, NmfError, Options, Problem, Side, Style, Subproblem,
};
use serde::{Deserialize, Serialize};

use crate::backend::Steps;
use crate::divergence::divergence;
use crate::hals::Hals;
use crate::multiplicative::LeeSeung;
use crate::passes::HostPasses;

/// The algorithm of a plain NMF. None of them ever raises the objective.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Solver {
    /// The fastest here for the loss. For the squared error that is HALS with momentum. For the
    /// others it is Fisher scoring if most entries of the data are positive and its steps succeed,
    /// and otherwise multiplicative updates, both with momentum.
    #[default]
    Accelerated,
    /// Hierarchical alternating least squares without momentum. Squared error only.
    Hals,
    /// Lee and Seung's multiplicative updates, as published, for any loss.
    Multiplicative,
}

impl Method for Solver {
    fn style(&self, loss: Loss) -> Result<Style, NmfError> {
        if *self == Self::Hals && !loss.is_frobenius() {
            return Err(NmfError::UnsupportedLoss { loss });
        }
        Ok(Style {
            extrapolated: *self == Self::Accelerated,
            multiplicative: *self == Self::Multiplicative || !loss.is_frobenius(),
        })
    }

    fn handles_missing(&self) -> bool {
        true
    }

    fn handles_distributed(&self) -> bool {
        true
    }

    fn handles_device(&self) -> bool {
        true
    }

    fn check_device<T: Real>(
        &self,
        device: &OnDevice<T>,
        options: &Options,
    ) -> Result<(), DeviceError> {
        let steps = device.steps::<Steps<T>>().ok_or_else(|| DeviceError::unsupported("NMF"))?;
        (steps.check)(options)
    }

    fn begin<'a, T: Real>(
        &'a self,
        problem: &'a Problem<'a, T>,
        start: Factors<T>,
    ) -> Box<dyn Alternation<T> + 'a> {
        if let Some(steps) = problem.data().matrix().device().and_then(OnDevice::steps::<Steps<T>>)
        {
            return (steps.begin)(*self, problem, start);
        }
        match self {
            _ if !problem.loss().is_frobenius() => {
                divergence(problem, HostPasses::new(problem, start.component_count()), start, *self)
            }
            Self::Accelerated | Self::Hals => Hals.begin(problem, start),
            Self::Multiplicative => LeeSeung.begin(problem, start),
        }
    }

    fn update_online<T: Real>(
        &self,
        rows: ThinMut<'_, T>,
        cross: ThinRef<'_, T>,
        sub: &Subproblem<T>,
    ) {
        match (self, sub.side) {
            (Self::Multiplicative, _) => LeeSeung.update_online(rows, cross, sub),
            // They arrive from sweeps of HALS.
            (_, Side::Weights) => {}
            (_, Side::Components) => sub.quadratic.descend(rows, cross, 3),
        }
    }
}
