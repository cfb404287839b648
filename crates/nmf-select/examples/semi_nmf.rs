//! Semi-NMF (Ding, Li and Jordan, 2010): non-negative weights on signed components, for signed data.

use nmf_core::linalg::{Real, Seed, ThinMut, ThinRef, dot};
use nmf_core::{Declarations, Factorization, Loss, Rule, Side, Signs, Subproblem};

/// Coordinate descent, which clips only the weights at zero.
#[derive(Clone, Default)]
pub struct SemiNmf;

impl Rule for SemiNmf {
    const DECLARATIONS: Declarations = Declarations::PLAIN.with_signs(Signs::SEMI);

    fn update<T: Real>(
        &self,
        mut rows: ThinMut<'_, T>,
        cross: ThinRef<'_, T>,
        sub: &Subproblem<T>,
    ) {
        if sub.side == Side::Weights {
            return sub.quadratic.descend(rows, cross, 3);
        }
        let gram = sub.quadratic.thin_gram();
        let free_columns =
            (sub.held..rows.ncols()).filter(|&j| gram.row(j)[j] > sub.floor * sub.floor);
        for j in (0..3).flat_map(|_| free_columns.clone()) {
            for i in 0..rows.nrows() {
                let row = rows.row_mut(i);
                let slope = T::from_f64(dot(gram.row(j), row)) - cross.row(i)[j];
                row[j] -= slope / gram.row(j)[j];
            }
        }
    }
}

/// Checks the rule, and fits signed data of rank 3.
pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    nmf_core::testing::check(&SemiNmf, Loss::Frobenius)?;
    let weights = Seed(1).uniform::<f64>(200, 3, 0.0, 1.0);
    let x = weights.as_mat() * Seed(2).uniform::<f64>(3, 20, -1.0, 1.0).as_mat();
    let fit = Factorization::<SemiNmf>::new(3).best_of(3).fit(&x)?;
    println!("{:.2?}, error {:.1e}", fit.model.components(), fit.relative_error);
    Ok(())
}
