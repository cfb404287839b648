//! The two float types, behind one trait.

use std::sync::OnceLock;

use fearless_simd::SimdFloatElement;

use crate::Matrix;
use crate::kernels::{InstructionSet, Kernels};

/// `f32` or `f64`. The trait is sealed.
pub trait Real: SimdFloatElement + bytemuck::Pod + Send + Sync + 'static {
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// The difference between 1 and the next number, from which every threshold is derived.
    const EPSILON: f64;
    /// The smallest positive number that is not subnormal.
    const MIN_POSITIVE: f64;
    /// `"f32"` or `"f64"`.
    const NAME: &'static str;

    /// The nearest value of this type.
    fn from_f64(value: f64) -> Self;

    /// The same value as an `f64`.
    fn to_f64(self) -> f64;

    /// The square root.
    fn sqrt(self) -> Self;

    /// `self`, or `floor` if that is larger or `self` is NaN. Compiles to one instruction.
    #[inline(always)]
    fn at_least(self, floor: Self) -> Self {
        if self > floor { self } else { floor }
    }

    /// The same matrix, if this type is `f64`.
    #[doc(hidden)]
    fn as_f64<'m, 'a>(matrix: &'m Matrix<'a, Self>) -> Option<&'m Matrix<'a, f64>>;

    /// Not generic, so the kernels are compiled once, here, and not in every dependent crate.
    #[doc(hidden)]
    fn kernels() -> &'static dyn Kernels<Self>;
}

macro_rules! impl_real {
    ($float:ident, $as_f64:expr) => {
        impl Real for $float {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const EPSILON: f64 = $float::EPSILON as f64;
            const MIN_POSITIVE: f64 = $float::MIN_POSITIVE as f64;
            const NAME: &'static str = stringify!($float);

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn sqrt(self) -> Self {
                $float::sqrt(self)
            }

            fn as_f64<'m, 'a>(matrix: &'m Matrix<'a, Self>) -> Option<&'m Matrix<'a, f64>> {
                $as_f64(matrix)
            }

            #[inline(never)]
            fn kernels() -> &'static dyn Kernels<Self> {
                static KERNELS: OnceLock<Box<dyn Kernels<$float>>> = OnceLock::new();
                &**KERNELS.get_or_init(|| InstructionSet::active().kernels())
            }
        }
    };
}

impl_real!(f32, |_| None);
impl_real!(f64, Some);

/// The inner product, in `f64`. Four independent sums let it vectorise.
#[inline]
pub fn dot<A: Real, B: Real>(a: &[A], b: &[B]) -> f64 {
    assert_eq!(a.len(), b.len());
    let ((a, a_tail), (b, b_tail)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        for way in 0..4 {
            sums[way] += a[way].to_f64() * b[way].to_f64();
        }
    }
    let tail = a_tail.iter().zip(b_tail).map(|(a, b)| a.to_f64() * b.to_f64());
    sums.into_iter().chain(tail).sum()
}
