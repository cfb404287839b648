//! The vector type that a kernel is compiled for.

use std::marker::PhantomData;

use fearless_simd::{Simd, SimdBase, SimdFloat};

use crate::Real;

/// The most lanes of any vector: 512 bits of `f32`.
pub const MAX_LANES: usize = 16;

/// Proof that an instruction set is available, with its vector of `T`.
pub trait Lanes<T: Real>: Copy + Send + Sync + 'static {
    type Simd: Simd;
    type Vector: SimdFloat<Self::Simd, Element = T>;

    const COUNT: usize = Self::Vector::LEN;
    /// How many vectors fit in registers, which bounds the size of a tile.
    const REGISTERS: usize;

    fn simd(self) -> Self::Simd;

    #[inline(always)]
    fn splat(self, value: T) -> Self::Vector {
        Self::Vector::splat(self.simd(), value)
    }

    #[inline(always)]
    fn constant(self, value: f64) -> Self::Vector {
        self.splat(T::from_f64(value))
    }

    /// The vector that starts at `values[offset]`.
    #[inline(always)]
    fn load(self, values: &[T], offset: usize) -> Self::Vector {
        Self::Vector::from_slice(self.simd(), &values[offset..][..Self::COUNT])
    }

    #[inline(always)]
    fn store(self, values: &mut [T], offset: usize, vector: Self::Vector) {
        vector.store_slice(&mut values[offset..][..Self::COUNT]);
    }

    /// # Safety
    ///
    /// A whole vector must be readable at `start`.
    #[allow(unsafe_code)]
    #[inline(always)]
    unsafe fn read(self, start: *const T) -> Self::Vector {
        // SAFETY: the caller's promise.
        let values = unsafe { std::slice::from_raw_parts(start, Self::COUNT) };
        Self::Vector::from_slice(self.simd(), values)
    }
}

/// The instruction set `S` working on vectors `V`.
#[derive(Clone, Copy)]
pub struct Width<S, V, const REGISTERS: usize>(S, PhantomData<V>);

impl<S, V, const REGISTERS: usize> Width<S, V, REGISTERS> {
    pub fn new(simd: S) -> Self {
        Self(simd, PhantomData)
    }
}

impl<T: Real, S: Simd, V: SimdFloat<S, Element = T>, const REGISTERS: usize> Lanes<T>
    for Width<S, V, REGISTERS>
{
    type Simd = S;
    type Vector = V;

    const REGISTERS: usize = REGISTERS;

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }
}

/// Asks for the cache line at `address`, which need not be valid.
#[allow(unsafe_code)]
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
