//! The data as the extractions see them: standardised, and reduced to what a fit needs.

use linalg_core::{Centred, DataError, Matrix, Real, Thin};

use crate::correlation::{MAX_VARIABLES, saturated};
use crate::extraction::squared_row_norms;
use crate::incomplete::Table;
use crate::units::Units;
use crate::{Correlations, FaError, Method, Missing, Options, SuspectedCodes};

/// The most variables whose correlations are estimated by full information. An iteration of that
/// costs the cube of each row's missing values.
const MAX_SATURATED: usize = 500;

/// The deviation that a lenient fit allows a constant variable, beside the least of the others.
const CONSTANT_SCALE: f64 = 1e-6;

pub(crate) struct Sample {
    pub moments: Moments,
    /// The rows themselves, if the likelihood must be taken over their missing values.
    pub incomplete: Option<Table>,
    /// The variables that never vary, in a lenient fit.
    pub constants: Vec<usize>,
    /// The caller's first uniquenesses.
    pub start: Option<Vec<f64>>,
    /// In a lenient fit.
    pub suspected_codes: Option<SuspectedCodes>,
}

/// The correlation matrix R, stored or implied.
pub(crate) enum Moments {
    Square(Correlations),
    /// R = FFᵀ, where F is the transposed standardised data over √n: nothing p × p is formed.
    Wide {
        factor: Thin<f64>,
        units: Units,
        dropped: usize,
    },
}

impl From<Correlations> for Sample {
    fn from(correlations: Correlations) -> Self {
        Moments::Square(correlations).into()
    }
}

impl From<Moments> for Sample {
    fn from(moments: Moments) -> Self {
        Self {
            moments,
            incomplete: None,
            constants: Vec::new(),
            start: None,
            suspected_codes: None,
        }
    }
}

impl Sample {
    pub fn new<T: Real>(x: &Matrix<'_, T>, options: &Options) -> Result<Self, FaError> {
        if options.ordinal {
            return Ok(Correlations::polychoric(x, options.missing)?.into());
        }
        let data = match Centred::new(x.clone()) {
            // Distributed data have no NaN by now, so theirs is an infinity.
            Err(DataError::NotFinite { .. }) if x.distribution().is_local() => {
                return Self::with_missing(Table::new(x, options.missing)?, options);
            }
            other => other?,
        };
        let (mut units, mut constants) = (Units::of(&data), Vec::new());
        let largest = units.scales.iter().copied().fold(0.0, f64::max);
        if options.method == Method::Ppca && largest > 0.0 {
            // It has no trouble with a constant variable, which any scale leaves at zero.
            units
                .scales
                .iter_mut()
                .filter(|scale| **scale == 0.0)
                .for_each(|scale| *scale = largest);
        } else if options.lenient && largest > 0.0 {
            constants.extend((0..x.ncols()).filter(|&j| units.scales[j] == 0.0));
            constants.iter().for_each(|&j| units.scales[j] = f64::INFINITY);
            units.require_variation::<T>()?;
            let minimum = units.scales.iter().copied().fold(largest, f64::min);
            constants.iter().for_each(|&j| units.scales[j] = CONSTANT_SCALE * minimum);
        } else {
            units.require_variation::<T>()?;
        }
        Ok(Self { constants, ..Moments::new(&data, &units.scales.clone(), units, 0)?.into() })
    }

    /// With the first start at any `noise` variances of the caller's.
    pub fn starting_from(self, noise: Option<&[f64]>) -> Result<Self, FaError> {
        let (Some(noise), scales) = (noise, &self.moments.units().scales) else { return Ok(self) };
        if noise.len() != scales.len() || !noise.iter().all(|&variance| variance > 0.0) {
            return Err(FaError::Start { variables: scales.len() });
        }
        let start = noise.iter().zip(scales).map(|(noise, scale)| noise / scale / scale).collect();
        Ok(Self { start: Some(start), ..self })
    }

    /// The correlations, if there are any to report.
    pub fn correlations(&self) -> Option<&Correlations> {
        match &self.moments {
            Moments::Square(correlations) if !correlations.is_start => Some(correlations),
            _ => None,
        }
    }

    fn with_missing(table: Table, options: &Options) -> Result<Self, FaError> {
        let (rows, cols) = (table.values.nrows(), table.values.ncols());
        let has_missing = table.values.view().padded().iter().any(|value| value.is_nan());
        if has_missing && options.missing == Missing::Pairwise {
            return Ok(Correlations::pairwise(&table)?.into());
        }
        let is_exact = has_missing && options.method.is_maximum_likelihood();
        let moments = if has_missing && cols < rows && cols <= MAX_SATURATED {
            Moments::Square(saturated::estimate(&table, is_exact)?)
        } else if has_missing && !is_exact {
            return Err(FaError::NeedsLikelihood { method: options.method });
        } else {
            // Any missing values are put at the mean. That gives a start, and nothing that is reported.
            let filled = Thin::from_fn(rows, cols, |i, j| {
                if table.values[(i, j)].is_nan() { 0.0 } else { table.values[(i, j)] }
            });
            let data = Centred::new(filled.as_mat().into())?;
            let mut moments =
                Moments::new(&data, &Units::of(&data).scales, table.units.clone(), table.dropped)?;
            if let (true, Moments::Square(correlations)) = (has_missing, &mut moments) {
                correlations.mark_as_start();
            }
            moments
        };
        Ok(Self { incomplete: is_exact.then_some(table), ..moments.into() })
    }
}

impl Moments {
    /// The moments of `data` divided by `scales`, which are in `units` of the caller's.
    fn new<T: Real>(
        data: &Centred<'_, T>,
        scales: &[f64],
        units: Units,
        dropped: usize,
    ) -> Result<Self, FaError> {
        let (rows, cols) = data.matrix().total_shape();
        if rows >= cols && cols <= MAX_VARIABLES {
            return Ok(Self::Square(Correlations::complete(data, scales, units, dropped)?));
        }
        let wide = format!("factor analysis with more columns than rows or than {MAX_VARIABLES}");
        data.matrix().distribution().require_local(&wide)?;
        let scales: Vec<f64> =
            scales.iter().map(|scale| (scale * (rows as f64).sqrt()).recip()).collect();
        Ok(Self::Wide { factor: data.transposed_copy(&scales)?, units, dropped })
    }

    /// n and p.
    pub fn shape(&self) -> (usize, usize) {
        match self {
            Self::Square(correlations) => (correlations.samples(), correlations.matrix().nrows()),
            Self::Wide { factor, .. } => (factor.ncols(), factor.nrows()),
        }
    }

    pub fn units(&self) -> &Units {
        match self {
            Self::Square(correlations) => &correlations.units,
            Self::Wide { units, .. } => units,
        }
    }

    /// The diagonal of R: 1, or 0 for a constant variable.
    pub fn diagonal(&self) -> Vec<f64> {
        match self {
            Self::Square(correlations) => {
                correlations.matrix().diagonal().column_vector().iter().copied().collect()
            }
            Self::Wide { factor, .. } => squared_row_norms(factor),
        }
    }

    /// ‖R‖².
    pub fn squared_norm(&self) -> f64 {
        match self {
            Self::Square(correlations) => correlations.matrix().squared_norm_l2(),
            Self::Wide { factor, .. } => factor.gram().squared_norm_l2(),
        }
    }

    /// `R · block`.
    pub fn times(&self, block: &Thin<f64>) -> Thin<f64> {
        match self {
            // It is symmetric, and the transpose is the view that is stored by rows.
            Self::Square(correlations) => {
                Matrix::from(correlations.matrix().transpose()).times(block)
            }
            Self::Wide { factor, .. } => {
                let factor = Matrix::from(factor.as_mat());
                factor.times(&factor.transposed().times(block))
            }
        }
    }
}
