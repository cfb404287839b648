//! The way in for data that are spread.

use crate::cluster::{Cluster, ClusterError};

use super::RowDistribution;
use crate::{InstructionSet, Matrix, Real};

/// One rank's rows of a matrix that is distributed over a cluster.
///
/// It does not convert to a [`Matrix`], which is what every `fit` takes. So only `fit_share` can be
/// given one, and no other function can mistake a rank's rows for all of them.
///
/// ```
/// use linalg_core::{Share, cluster::testing::on_threads};
///
/// let sums = on_threads(2, |cluster| {
///     let own = [[1.0, cluster.rank() as f64]];
///     Share::new(&own, cluster)?.with_matrix(|x| Ok(x.column_sums()))
/// });
/// assert_eq!(sums[0], Ok::<_, linalg_core::cluster::ClusterError>(vec![2.0, 1.0]));
/// ```
#[derive(Clone, Debug)]
pub struct Share<'a, T: Real>(Matrix<'a, T>);

impl<'a, T: Real> Share<'a, T> {
    /// Joins the `rows` of every rank, in the order of the ranks. All must call this. A rank may
    /// have any number of rows or none, and they may be dense on one and sparse on another.
    pub fn new(rows: impl Into<Matrix<'a, T>>, cluster: &Cluster) -> Result<Self, ClusterError> {
        let rows = rows.into();
        cluster.together(|| {
            cluster.require_same("their number of columns", rows.ncols())?;
            cluster.require_same("their precision", T::NAME)?;
            // Each rank does the small steps for itself, and must round them as the others do.
            // faer's use the widest set whatever is active.
            let sets = [InstructionSet::active(), InstructionSet::available()[0]];
            cluster.require_same(
                "their instruction set or release; use nodes of one kind and one build",
                (sets.map(|set| set.to_string()), env!("CARGO_PKG_VERSION")),
            )?;
            let distribution = RowDistribution::new(cluster, rows.nrows());
            Ok(Self(rows.with_distribution(&distribution)))
        })
    }

    /// Where these rows stand in the whole.
    pub fn distribution(&self) -> &RowDistribution {
        self.0.distribution()
    }

    /// For writing a `fit_share`: runs `work` on the whole matrix, [`together`](Cluster::together)
    /// with the other ranks. It must combine rows only through the sums of [`Matrix`],
    /// [`Thin`](crate::Thin) and [`RowDistribution`].
    pub fn with_matrix<R, E: std::fmt::Display + From<ClusterError>>(
        &self,
        work: impl FnOnce(&Matrix<'a, T>) -> Result<R, E>,
    ) -> Result<R, E> {
        self.distribution().cluster().together(|| work(&self.0))
    }
}
