//! The algorithms to choose from.

use std::fmt;

use serde::{Deserialize, Serialize};

/// An ICA algorithm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Solver {
    /// Quasi-Newton steps between rotations (Ablin, Cardoso and Gramfort, 2018). It separates
    /// super-Gaussian and flat sources alike, and leaves them exactly uncorrelated.
    #[default]
    PicardO,
    /// The maximum of the likelihood, by quasi-Newton steps (the same authors, 2018).
    Picard(Density),
    /// The same maximum, by the natural gradient (Amari, Cichocki and Yang, 1996).
    Infomax(Density),
    /// The same again, by the plain gradient (Bell and Sejnowski, 1995).
    PlainInfomax(Density),
    /// The fixed-point iteration on all the sources at once (Hyvärinen, 1999).
    FastIca(Contrast),
    /// FastICA on one source after another.
    Deflation(Contrast),
    /// Joint diagonalisation of the fourth cumulants (Cardoso and Souloumiac, 1993).
    Jade,
    /// Joint diagonalisation of lagged covariances, for time series: [`Sobi`](crate::Sobi).
    Sobi {
        /// The number of lags.
        lag_count: usize,
    },
}

/// The distribution that a likelihood assumes for each source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Density {
    /// Peaked or flat, as each source turns out to be (Lee, Girolami and Sejnowski, 1999).
    #[default]
    Extended,
    /// The logistic density of the original Infomax. Peaked sources only.
    Logistic,
    /// 1/(π cosh y), whose score is tanh y. Peaked sources only.
    Sech,
}

/// FastICA's measure of distance from a Gaussian.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Contrast {
    /// ln cosh y: good for most sources.
    #[default]
    LogCosh,
    /// −exp(−y²/2): the least swayed by outliers.
    Exp,
    /// y⁴/4, the kurtosis: for flat sources without outliers.
    Cube,
}

impl Solver {
    /// The tolerance that holds unless another is set.
    pub fn default_tolerance(self) -> f64 {
        match self {
            Self::PicardO | Self::Picard(_) | Self::Infomax(_) | Self::PlainInfomax(_) => 1e-7,
            Self::FastIca(_) | Self::Deflation(_) | Self::Jade | Self::Sobi { .. } => 1e-8,
        }
    }

    /// The limit on iterations that holds unless another is set.
    pub(crate) fn default_max_iterations(self) -> usize {
        match self {
            Self::PicardO | Self::Picard(_) | Self::Jade | Self::Sobi { .. } => 500,
            Self::FastIca(_) | Self::Deflation(_) => 1000,
            Self::Infomax(_) | Self::PlainInfomax(_) => 2000,
        }
    }

    /// The density of a likelihood solver. The others search among rotations only.
    pub fn density(self) -> Option<Density> {
        match self {
            Self::Picard(density) | Self::Infomax(density) | Self::PlainInfomax(density) => {
                Some(density)
            }
            Self::PicardO
            | Self::FastIca(_)
            | Self::Deflation(_)
            | Self::Jade
            | Self::Sobi { .. } => None,
        }
    }
}

impl fmt::Display for Solver {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, kind) = match self {
            Self::PicardO => return formatter.write_str("Picard-O"),
            Self::Jade => return formatter.write_str("JADE"),
            Self::Sobi { lag_count } => return write!(formatter, "SOBI (up to {lag_count} lags)"),
            Self::Picard(density) => ("Picard", format!("{density:?}")),
            Self::Infomax(density) => ("Infomax", format!("{density:?}")),
            Self::PlainInfomax(density) => ("plain Infomax", format!("{density:?}")),
            Self::FastIca(contrast) => ("FastICA", format!("{contrast:?}")),
            Self::Deflation(contrast) => ("FastICA by deflation", format!("{contrast:?}")),
        };
        write!(formatter, "{name} ({})", kind.to_lowercase())
    }
}
