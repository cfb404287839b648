//! The list of starts, and the simplest of them.

use std::fmt;

use linalg_core::{Matrix, Real, Seed, Thin};
use serde::{Deserialize, Serialize};

use crate::spectral::{self, Zeros};
use crate::{Factors, InputError, NonNegative, check_size, samples, vertices};

/// A way to choose the first factors. Below, c = √(mean(X) / k).
///
/// Where a start gives only `H`, `W` is the non-negative least-squares fit to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Start {
    /// Uniform draws from (0, 2c).
    Random,
    /// c plus up to 10%.
    Mean,
    /// The absolute values of the right singular vectors.
    SvdAbs,
    /// The positive or negative part of each right singular vector, whichever is longer.
    SvdProjection,
    /// The mean sample, then the longer part of each principal axis.
    Pca,
    /// k samples drawn at random, weighted by their cosines to each sample.
    RandomConvex,
    /// The dominant non-negative part of each singular pair (Boutsidis and Gallopoulos, 2008).
    Nndsvd,
    /// NNDSVD with its zeros set to c.
    NndsvdA,
    /// NNDSVD with its zeros drawn from (0, c / 100).
    NndsvdAr,
    /// NNDSVD with its zeros drawn around c times the relative mean of their row or column of the
    /// data. A constant would swamp faint rows and columns, and keep equal components equal.
    NndsvdMargins,
    /// Successive projection (Araújo et al., 2001): the k most extreme samples. Exact when the
    /// weights sum to one and every component occurs pure.
    Spa,
    /// Successive projection on samples scaled to sum to one, for weights that do not.
    SpaNormalized,
    /// Vertex component analysis (Nascimento and Bioucas-Dias, 2005): extreme samples along random
    /// directions, with the noise outside the leading subspace removed.
    Vca,
}

impl Start {
    /// Every start.
    pub const ALL: [Self; 13] = [
        Self::Random,
        Self::Mean,
        Self::SvdAbs,
        Self::SvdProjection,
        Self::Pca,
        Self::RandomConvex,
        Self::Nndsvd,
        Self::NndsvdA,
        Self::NndsvdAr,
        Self::NndsvdMargins,
        Self::Spa,
        Self::SpaNormalized,
        Self::Vca,
    ];

    /// The name that the command line and serialised options use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Random => "random",
            Self::Mean => "mean",
            Self::SvdAbs => "svd-abs",
            Self::SvdProjection => "svd-projection",
            Self::Pca => "pca",
            Self::RandomConvex => "random-convex",
            Self::Nndsvd => "nndsvd",
            Self::NndsvdA => "nndsvd-a",
            Self::NndsvdAr => "nndsvd-ar",
            Self::NndsvdMargins => "nndsvd-margins",
            Self::Spa => "spa",
            Self::SpaNormalized => "spa-normalized",
            Self::Vca => "vca",
        }
    }

    /// Whether the factors can hold zeros, which multiplicative updates could never leave.
    pub fn has_zeros(self) -> bool {
        !matches!(
            self,
            Self::Random | Self::Mean | Self::NndsvdA | Self::NndsvdAr | Self::NndsvdMargins
        )
    }

    /// Factors of `component_count` components for `x`, in its units.
    pub fn factors<'a, T: Real>(
        self,
        x: impl Into<Matrix<'a, T>>,
        component_count: usize,
        seed: u64,
    ) -> Result<Factors<T>, InputError> {
        let x = x.into();
        check_size::<T>(x.shape(), component_count, 3)?;
        let data = NonNegative::new(x)?;
        let mut factors = self.scaled_factors(&data, component_count, Seed(seed))?;
        // Samples carry the whole unit, and singular vectors none of it.
        let of_components = match self {
            Self::RandomConvex | Self::Spa | Self::SpaNormalized | Self::Vca => data.data_scale(),
            Self::SvdAbs | Self::SvdProjection | Self::Pca => 1.0,
            _ => data.data_scale().sqrt(),
        };
        factors.scale(data.data_scale() / of_components, of_components);
        Ok(factors)
    }

    /// Factors for [`data.matrix()`](NonNegative::matrix): what a solver starts from.
    pub fn scaled_factors<T: Real>(
        self,
        data: &NonNegative<'_, T>,
        component_count: usize,
        seed: Seed,
    ) -> Result<Factors<T>, InputError> {
        let x = data.matrix();
        if data.summary().nonzeros == 0 {
            return Ok(Factors::zeros_for(x, component_count));
        }
        if let Some(ht) = self.sample_components(data, component_count, seed)? {
            return Ok(match self {
                Self::RandomConvex => samples::weighted_by_cosines(x, ht).fitted_in_scale(x),
                _ => Factors::from_components(x, ht),
            });
        }
        if !matches!(self, Self::Random | Self::Mean) {
            self.check_component_count(component_count, x.total_shape().0.min(x.total_shape().1))?;
        }

        let level = data.factor_level(component_count);
        let uniform = |low: f64, high: f64| Factors {
            w: seed.branch(0).fill(
                x.zeros_with_same_rows(component_count),
                low * level,
                high * level,
            ),
            ht: seed.branch(1).fill(
                x.transposed().zeros_with_same_rows(component_count),
                low * level,
                high * level,
            ),
        };
        let paired = |factors: Factors<T>| factors.fitted_in_scale(x);
        let completed = |components| Factors::from_components(x, components);
        Ok(match self {
            Self::Random => paired(uniform(0.0, 2.0)),
            Self::Mean => paired(uniform(1.0, 1.1)),
            Self::SvdAbs => completed(spectral::absolute_axes(x, component_count, seed)),
            Self::SvdProjection => completed(spectral::projected_axes(x, component_count, seed)),
            Self::Pca => completed(spectral::mean_and_principal_axes(x, component_count, seed)),
            Self::Nndsvd => paired(spectral::nndsvd(data, component_count, Zeros::Retained, seed)),
            Self::NndsvdA => paired(spectral::nndsvd(data, component_count, Zeros::Level, seed)),
            Self::NndsvdAr => paired(spectral::nndsvd(data, component_count, Zeros::Random, seed)),
            Self::NndsvdMargins => {
                paired(spectral::nndsvd(data, component_count, Zeros::Margins, seed))
            }
            Self::RandomConvex | Self::Spa | Self::SpaNormalized | Self::Vca => {
                unreachable!("they pick samples")
            }
        })
    }

    /// `Hᵀ` alone, if this start takes samples of [`data.matrix()`](NonNegative::matrix) for its components.
    pub fn sample_components<T: Real>(
        self,
        data: &NonNegative<'_, T>,
        component_count: usize,
        seed: Seed,
    ) -> Result<Option<Thin<T>>, InputError> {
        let x = data.matrix();
        Ok(Some(match self {
            Self::Vca => {
                self.check_component_count(component_count, x.total_shape().0.min(x.ncols()))?;
                vertices::vertex_components(data, component_count, seed)
            }
            Self::RandomConvex | Self::Spa | Self::SpaNormalized => {
                let sums = x.sum_rows(|value| value);
                let candidates: Vec<usize> =
                    (0..x.nrows()).filter(|&row| sums[row] > 0.0).collect();
                self.check_component_count(
                    component_count,
                    x.distribution().sum(candidates.len() as f64) as usize,
                )?;
                match self {
                    Self::RandomConvex => samples::at_random(x, &candidates, component_count, seed),
                    _ => samples::successive_projection(
                        x,
                        &candidates,
                        component_count,
                        (self == Self::SpaNormalized).then_some(&sums),
                    ),
                }
            }
            _ => return Ok(None),
        }))
    }

    fn check_component_count(
        self,
        component_count: usize,
        max_count: usize,
    ) -> Result<(), InputError> {
        if component_count <= max_count {
            Ok(())
        } else {
            Err(InputError::TooManyComponents { start: self, component_count, max_count })
        }
    }
}

impl fmt::Display for Start {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
