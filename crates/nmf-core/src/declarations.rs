//! How a method's problem differs from plain NMF's. Everything around its update obeys this.

use linalg_core::faer::MatRef;
use linalg_core::{Matrix, Real, Summary};
use nmf_init::{InputError, MatrixRole, check_entries, check_magnitude};

use crate::{NmfError, OptionError, Options, Side};

/// The values that a matrix may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    /// Zero or more.
    NonNegative,
    /// Any finite value.
    Any,
}

impl Sign {
    /// Returns the totals of `matrix`, or an error if it has an entry that is not allowed.
    pub fn validate_entries<T: Real>(
        self,
        matrix: &Matrix<'_, T>,
        role: MatrixRole,
    ) -> Result<Summary, InputError> {
        match self {
            Self::NonNegative => check_entries(matrix, role),
            Self::Any => check_magnitude(matrix, role),
        }
    }

    /// Rejects a factor of the caller's that does not have the `expected` shape, or has such an entry.
    pub fn validate_factor(
        self,
        factor: MatRef<'_, f64>,
        role: MatrixRole,
        expected: (usize, usize),
    ) -> Result<(), InputError> {
        if factor.shape() != expected {
            return Err(InputError::Shape { role, expected, actual: factor.shape() });
        }
        self.validate_entries(&factor.into(), role).map(drop)
    }
}

/// The signs that a model allows in `X`, `W` and `H`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signs {
    /// In `X`.
    pub data: Sign,
    /// In `W`.
    pub weights: Sign,
    /// In `H`.
    pub components: Sign,
}

impl Signs {
    /// Those of plain NMF.
    pub const NON_NEGATIVE: Self =
        Self { data: Sign::NonNegative, weights: Sign::NonNegative, components: Sign::NonNegative };

    /// Those of semi-NMF, in which only the weights are non-negative.
    pub const SEMI: Self = Self { data: Sign::Any, components: Sign::Any, ..Self::NON_NEGATIVE };

    /// The sign of the factor on `side`.
    pub fn of_factor(self, side: Side) -> Sign {
        if side == Side::Weights { self.weights } else { self.components }
    }
}

/// What a [`Rule`](crate::Rule) or a [`Method`](crate::Method) declares about its problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Declarations {
    /// The signs of the data and the factors.
    pub signs: Signs,
    /// Whether it adds a penalty of its own to the objective.
    pub has_penalty: bool,
    /// Whether the update of a row depends on the other rows of the same factor.
    pub couples_rows: bool,
}

impl Declarations {
    /// Non-negative matrices, no penalty of its own, and independent rows.
    pub const PLAIN: Self =
        Self { signs: Signs::NON_NEGATIVE, has_penalty: false, couples_rows: false };

    /// Allows these `signs`.
    pub const fn with_signs(self, signs: Signs) -> Self {
        Self { signs, ..self }
    }

    /// Declares the penalty that the method's `penalty` computes.
    pub const fn with_penalty(self) -> Self {
        Self { has_penalty: true, ..self }
    }

    /// Declares that the update of a row reads other rows.
    pub const fn with_coupled_rows(self) -> Self {
        Self { couples_rows: true, ..self }
    }

    /// Whether the loss and the built-in penalties alone determine a row's weights. If not, only the
    /// method's own iterations can find them.
    pub fn has_plain_rows(self) -> bool {
        !self.has_penalty && !self.couples_rows
    }

    pub(crate) fn validate_options(self, options: &Options) -> Result<(), NmfError> {
        if self.signs != Signs::NON_NEGATIVE && !options.loss.is_frobenius() {
            return Err(NmfError::UnsupportedLoss { loss: options.loss });
        }
        // The rules see an L1 penalty as a linear cost, which it is only on one side of zero.
        let strengths = [
            ("l1_weights", options.penalty.weights),
            ("l1_components", options.penalty.components),
        ];
        let signs = [self.signs.weights, self.signs.components];
        match strengths
            .iter()
            .zip(signs)
            .find(|((_, strength), sign)| strength.l1 > 0.0 && *sign == Sign::Any)
        {
            Some((&(name, strength), _)) => {
                Err(OptionError { name, requirement: "0 for a signed factor", value: strength.l1 }
                    .into())
            }
            None => Ok(()),
        }
    }
}
