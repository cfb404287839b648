//! The factors of a fit, on the device.

use std::cell::OnceCell;
use std::rc::Rc;

use linalg_core::{DeviceView, Real, inner_product};
use nmf_core::{Factor, Factors, Pair, Problem, Side};

use crate::factor::{ColumnSum, DeviceFactor};
use crate::matrix::DeviceMatrix;
use crate::stream::Stream;

/// The data as one fit sees them.
#[derive(Clone, Copy)]
pub struct FitData<'a> {
    pub matrix: &'a DeviceMatrix,
    pub view: DeviceView,
}

impl FitData<'_> {
    /// The view that has a row for each row of the factor on `side`.
    pub fn get_view(self, side: Side) -> DeviceView {
        if side == Side::Weights { self.view } else { self.view.transposed() }
    }
}

impl Factor for DeviceFactor {
    fn shape(&self) -> (usize, usize) {
        (self.row_count, self.column_count)
    }

    fn column_sums(&self) -> Vec<f64> {
        self.read_moments(ColumnSum::Values).to_vec()
    }

    fn column_norms(&self) -> Vec<f64> {
        self.read_moments(ColumnSum::Products).iter().map(|square| square.sqrt()).collect()
    }
}

pub struct DevicePair<'a, T: Real> {
    pub data: FitData<'a>,
    w: DeviceFactor,
    ht: DeviceFactor,
    /// Downloaded on request, and discarded when the factors may change.
    on_host: OnceCell<Factors<T>>,
}

impl<'a, T: Real> DevicePair<'a, T> {
    pub fn upload(data: FitData<'a>, stream: &Rc<Stream>, factors: &Factors<T>) -> Self {
        let [w, ht] = [&factors.w, &factors.ht].map(|factor| DeviceFactor::upload(stream, factor));
        Self { data, w, ht, on_host: OnceCell::new() }
    }

    /// A factor of zeros for each [`Side`].
    pub fn create_zeros(&self) -> [DeviceFactor; 2] {
        [self.w.zeros_like(), self.ht.zeros_like()]
    }

    fn download(&self) -> Factors<T> {
        Factors { w: self.w.download(), ht: self.ht.download() }
    }
}

impl<T: Real> Pair<T> for DevicePair<'_, T> {
    type Factor = DeviceFactor;

    fn parts(&self) -> (&DeviceFactor, &DeviceFactor) {
        (&self.w, &self.ht)
    }

    fn parts_mut(&mut self) -> (&mut DeviceFactor, &mut DeviceFactor) {
        self.on_host.take();
        (&mut self.w, &mut self.ht)
    }

    fn zeros_like(&self) -> Self {
        let [w, ht] = self.create_zeros();
        Self { data: self.data, w, ht, on_host: OnceCell::new() }
    }

    fn on_host(&self) -> &Factors<T> {
        self.on_host.get_or_init(|| self.download())
    }

    fn into_host(self) -> Factors<T> {
        self.download()
    }

    fn edit(&mut self, change: impl FnOnce(&mut Factors<T>)) {
        let mut factors = self.download();
        change(&mut factors);
        *self = Self::upload(self.data, &self.w.stream, &factors);
    }

    fn relative_change(&self, before: &Self) -> f64 {
        // Both are requested before either is read, so that they share a download.
        let requests = [(&self.w, &before.w), (&self.ht, &before.ht)].map(|(factor, before)| {
            factor.request_moments();
            (factor, factor.compare_columns(before))
        });
        let [w, ht] = requests.map(|(factor, sums)| {
            let change: f64 =
                factor.read_column_sums(&sums, ColumnSum::SquaredDifferences).iter().sum();
            let size: f64 = factor.read_moments(ColumnSum::Products).iter().sum();
            (change / size.max(f64::MIN_POSITIVE)).sqrt()
        });
        w.max(ht)
    }

    fn overlap(&self, _: &Problem<'_, T>) -> (f64, f64) {
        let mut product = self.w.zeros_like();
        self.data.matrix.multiply(self.data.view, &mut product, &self.ht);
        let sums = self.w.compare_columns(&product);
        let square = inner_product(self.w.compute_gram().as_ref(), self.ht.compute_gram().as_ref());
        (self.w.read_column_sums(&sums, ColumnSum::Products).iter().sum(), square)
    }

    fn squared_distance(&self, problem: &Problem<'_, T>) -> f64 {
        if !problem.data().matrix().affords_every_residual() {
            // The formula for very sparse data cancels, and needs f64 whatever the adapter has.
            return self.on_host().squared_distance(problem);
        }
        self.data.matrix.compute_squared_error(self.data.view, &self.w, &self.ht)
    }
}
