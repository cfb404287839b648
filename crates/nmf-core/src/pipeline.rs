//! The steps of a fit that every NMF shares: validate, scale, solve, and check the result.

use fit_core::{Estimator, FitLoop};
use linalg_core::{Matrix, Observed, Real};
use nmf_init::{InputError, NonNegative, check_size};

use crate::rows::prepare_input;
use crate::{KnownFactors, NmfError, Sign, Signs};

/// A kind of NMF, such as plain, orthogonal or volume-regularized. Its
/// [`fit_validated`](Estimator::fit_validated) calls [`run_pipeline`].
pub trait Family: Estimator<Error: From<NmfError>> {
    /// Validates the options, and returns what they require of the input.
    fn requirements(&self) -> Result<Requirements<'_>, Self::Error>;

    /// Initializes the starts, iterates them in `fit_loop`, and puts the best in canonical form.
    fn solve<T: Real>(
        &self,
        input: &ValidatedInput<'_, T>,
        fit_loop: FitLoop<'_>,
    ) -> Result<Self::Fit<T>, Self::Error>;
}

/// What a [`Family`] requires of its input.
#[derive(Clone, Copy, Debug)]
pub struct Requirements<'a> {
    /// k.
    pub component_count: usize,
    /// The number of starts.
    pub starts: usize,
    /// The peak memory of one start, in pairs of factors.
    pub factor_pairs: usize,
    /// Whether the factors are `f64` whatever the precision of the data.
    pub has_f64_factors: bool,
    /// The signs of the data and the factors.
    pub signs: Signs,
    /// Whether negative data are set to zero first.
    pub clip_negative: bool,
    /// Whether non-negative data may have negative entries of the size of noise.
    pub allows_negative_noise: bool,
    /// The caller's factors.
    pub known: &'a KnownFactors,
}

impl Requirements<'_> {
    /// `x` scaled to be of order 1, if its entries have an allowed sign and magnitude.
    pub fn validate_data<'x, T: Real>(
        &self,
        x: Matrix<'x, T>,
    ) -> Result<NonNegative<'x, T>, InputError> {
        match self.signs.data {
            Sign::Any => NonNegative::allowing_any_sign(x),
            Sign::NonNegative if self.allows_negative_noise => NonNegative::up_to_noise(x),
            Sign::NonNegative => NonNegative::new(x),
        }
    }
}

/// Data that meet a family's [`Requirements`].
#[derive(Clone, Debug)]
pub struct ValidatedInput<'a, T: Real> {
    /// In the caller's units.
    pub original: Observed<'a, T>,
    /// Of order 1, with zeros for the missing values.
    pub data: NonNegative<'a, T>,
}

impl<'a, T: Real> ValidatedInput<'a, T> {
    /// The data of order 1, with their missing values.
    pub fn scaled(&self) -> Observed<'a, T> {
        self.original.with_values(self.data.matrix().clone())
    }
}

/// Fits `x` by `family`.
pub fn run_pipeline<T: Real, F: Family>(
    family: &F,
    x: &Observed<'_, T>,
    fit_loop: FitLoop<'_>,
) -> Result<F::Fit<T>, F::Error> {
    let requirements = family.requirements()?;
    let mut buffer = Vec::new();
    let input = validate_input(&requirements, x, &mut buffer)?;
    let fit = family.solve(&input, fit_loop);
    // A device's failure is the cause of any other error.
    input.original.zero_filled().check_device().map_err(NmfError::from)?;
    fit
}

/// The first steps of [`run_pipeline`]. `buffer` takes any clipped copy.
pub fn validate_input<'a, T: Real>(
    requirements: &Requirements<'_>,
    x: &'a Observed<'_, T>,
    buffer: &'a mut Vec<T>,
) -> Result<ValidatedInput<'a, T>, NmfError> {
    let Requirements { component_count, starts, factor_pairs, signs, clip_negative, known, .. } =
        *requirements;
    // The best start so far is kept beside the current one.
    let check_size = if requirements.has_f64_factors { check_size::<f64> } else { check_size::<T> };
    check_size(x.shape(), component_count, factor_pairs * starts.clamp(1, 2))?;
    let original = prepare_input(x, clip_negative, buffer);
    original.zero_filled().check_device()?;
    let data = requirements.validate_data(original.zero_filled().clone())?;
    if x.missing() as f64 == data.entries() {
        return Err(NmfError::NothingObserved);
    }
    known.validate(x.shape(), component_count, signs)?;
    Ok(ValidatedInput { original, data })
}
