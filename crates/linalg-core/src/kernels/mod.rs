//! SIMD kernels, each written once over the float type and the vector width.
//!
//! They run on one thread and on data that are in cache. The rest of the crate decides which
//! blocks to hand them.

mod contrast;
mod descent;
mod dispatch;
mod divergence;
mod elementary;
mod gram;
mod inner_products;
mod lanes;
mod layout;
mod product;
mod sparse;
#[cfg(test)]
mod tests;

use faer::MatRef;
use fearless_simd::Simd;

pub use contrast::{ContrastSums, Nonlinearity};
pub use descent::Descent;
pub use dispatch::{InstructionSet, vectorized};
pub use divergence::{DivergenceTerms, TermSums};
pub use lanes::prefetch;
pub use product::{Output, depth_at_a_time};
pub use sparse::Pattern;

use crate::{Real, ThinMut, ThinRef};
use lanes::Lanes;

/// Declares each kernel as a method of [`Kernels`] and compiles it for an instruction set.
macro_rules! kernels {
    ($($(#[$doc:meta])* fn $module:ident::$name:ident($($arg:ident: $type:ty),*) $(-> $out:ty)?;)*) => {
        /// The kernels for one float type on one instruction set.
        pub trait Kernels<T>: Send + Sync {
            /// The number of floats in a vector.
            fn lanes(&self) -> usize;

            $($(#[$doc])* fn $name(&self, $($arg: $type),*) $(-> $out)?;)*
        }

        impl<T: Real, L: Lanes<T>> Kernels<T> for L {
            fn lanes(&self) -> usize {
                L::COUNT
            }

            $(fn $name(&self, $($arg: $type),*) $(-> $out)? {
                self.simd().vectorize(#[inline(always)] || $module::$name(*self, $($arg),*))
            })*
        }
    };
}

kernels! {
    /// `scale · left · right`, into `out`. A row's result does not depend on the other rows.
    fn product::product(out: ThinMut<'_, T>, output: Output, scale: T, left: MatRef<'_, T>, right: ThinRef<'_, T>);
    /// Adds `left · rightᵀ` to the first columns of `out`.
    fn inner_products::inner_products(out: ThinMut<'_, f64>, left: ThinRef<'_, T>, right: ThinRef<'_, T>);
    /// Sets `out` on and above the diagonal to the Gram matrix of these `rows` of `source`.
    fn gram::listed_gram(out: ThinMut<'_, T>, rows: &[u32], source: ThinRef<'_, T>);
    /// Replaces each entry y by g(y), and adds to the `sums` of its row.
    fn contrast::contrast(block: ThinMut<'_, T>, function: Nonlinearity, sums: &mut [ContrastSums], upcoming: &[T]);
    /// `out = scale · left · right`, where `left` has `values` at the positions of `pattern`.
    fn sparse::sparse_product(out: ThinMut<'_, T>, scale: T, pattern: Pattern<'_>, values: &[T], right: ThinRef<'_, T>);
    /// The entries of `left · rightᵀ` at the positions of `pattern`. `out` needs a vector of slack.
    fn sparse::sampled_product(out: &mut [T], pattern: Pattern<'_>, left: ThinRef<'_, T>, right: ThinRef<'_, T>);
    /// Coordinate descent on every row of `rows`.
    fn descent::descend(rows: ThinMut<'_, T>, cross: ThinRef<'_, T>, descent: Descent<'_, T>);
    /// The entrywise terms of a β-divergence and its derivative.
    fn divergence::divergence_terms(terms: DivergenceTerms<'_, T>) -> TermSums;
    /// `out = blockᵀ`, followed by zeros up to a whole vector.
    fn layout::transpose(out: ThinMut<'_, T>, block: ThinRef<'_, T>);
    /// Row `i` of `out` is row `rows[i]` of `source` times `scales[i]`.
    fn layout::gather_rows(out: ThinMut<'_, T>, rows: &[u32], scales: &[T], source: ThinRef<'_, T>);
    /// `out = block`, in `f64`.
    fn layout::widen(out: ThinMut<'_, f64>, block: ThinRef<'_, T>);
}
