//! Any sum as one flat list of numbers, which is what the ranks add up.

use crate::cluster::Cluster;

use crate::Real;

/// The numbers of a sum, on their way to the other ranks or back. They travel as `f64`.
///
/// [`Merge::list_terms`](crate::Merge::list_terms) lists them for both directions, so the two cannot disagree.
pub struct ReductionTerms {
    values: Vec<f64>,
    /// How many of the totals have been put back, once there are totals.
    returned: Option<usize>,
}

impl ReductionTerms {
    pub(super) fn add_up(cluster: &Cluster, mut list: impl FnMut(&mut Self)) {
        let mut terms = Self { values: Vec::new(), returned: None };
        list(&mut terms);
        if !terms.values.is_empty() {
            cluster.sum(&mut terms.values);
            terms.returned = Some(0);
            list(&mut terms);
        }
    }

    /// Takes in some `values`, or on the way back replaces them by their totals.
    pub fn list<T: Real>(&mut self, values: &mut [T]) {
        let Some(returned) = &mut self.returned else {
            return self.values.extend(values.iter().map(|value| value.to_f64()));
        };
        for (value, &total) in values.iter_mut().zip(&self.values[*returned..]) {
            *value = T::from_f64(total);
        }
        *returned += values.len();
    }
}
