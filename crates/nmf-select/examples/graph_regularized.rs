//! Graph-regularized NMF (Cai et al., 2011): the penalty is ½λ Σⱼ ‖hⱼ‖² Σ_edges (wₐⱼ − w_bⱼ)².

use nmf_core::linalg::{Real, Seed, ThinMut, ThinRef, dot};
use nmf_core::{Costs, Declarations, FactorViews, Factorization, Loss, Rule, Side, Subproblem};

/// λ, and the neighbours of each row of the data. Each edge is listed at both ends.
#[derive(Clone)]
pub struct Graph(pub f64, pub Vec<Vec<usize>>);

impl Graph {
    fn compute_l2_cost<T: Real>(&self, factors: FactorViews<'_, T>, j: usize) -> f64 {
        let get = |row| Some(factors.weights.get_row(row)?[j].to_f64());
        let edges = (0..self.1.len()).flat_map(|a| self.1[a].iter().map(move |&b| (a, b)));
        0.5 * self.0 * edges.filter_map(|(a, b)| Some((get(a)? - get(b)?).powi(2))).sum::<f64>()
    }
}

impl Rule for Graph {
    const DECLARATIONS: Declarations = Declarations::PLAIN.with_penalty().with_coupled_rows();

    fn penalty<T: Real>(&self, factors: FactorViews<'_, T>) -> f64 {
        let norms = factors.components.values.column_norms().into_iter().enumerate();
        norms.map(|(j, norm)| 0.5 * self.compute_l2_cost(factors, j) * norm * norm).sum()
    }

    fn add_costs<T: Real>(&self, costs: &mut Costs, side: Side, factors: FactorViews<'_, T>) {
        for (j, l2) in costs.l2.iter_mut().enumerate().filter(|_| side == Side::Components) {
            *l2 += self.compute_l2_cost(factors, j);
        }
    }

    /// Bounds (a − b)² by 2(a − m)² + 2(b − m)² at the previous midpoint m, which decouples the rows.
    fn update<T: Real>(&self, mut w: ThinMut<'_, T>, cross: ThinRef<'_, T>, sub: &Subproblem<T>) {
        if sub.side == Side::Components {
            return sub.quadratic.descend(w, cross, 3);
        }
        let (gram, previous) = (sub.quadratic.thin_gram(), sub.previous());
        for (i, j) in (0..w.nrows()).flat_map(|i| (0..gram.nrows()).map(move |j| (i, j))) {
            let row = w.row_mut(i);
            let mut slope =
                dot(gram.row(j), row) - cross.row(i)[j].to_f64() + sub.quadratic.cost()[j];
            let mut curvature = gram.row(j)[j].to_f64().max(f64::MIN_POSITIVE);
            for other in self.1[sub.get_index(i)].iter().filter_map(|&b| previous.get_row(b)) {
                slope += self.0 * sub.fixed_squared_norms[j] * (row[j] - other[j]).to_f64();
                curvature += 2.0 * self.0 * sub.fixed_squared_norms[j];
            }
            row[j] = T::from_f64((row[j].to_f64() - slope / curvature).max(0.0));
        }
    }
}

/// Checks the rule, and fits random data on a ring.
pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let ring = Graph(0.5, Vec::from_iter((0..30).map(|a| vec![(a + 29) % 30, (a + 1) % 30])));
    nmf_core::testing::check(&ring, Loss::Frobenius)?;
    let x = Seed(1).uniform::<f64>(30, 12, 0.0, 1.0);
    println!("{:.2?}", Factorization::with_method(2, ring).best_of(3).fit(x.as_mat())?.weights);
    Ok(())
}
