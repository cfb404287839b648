//! The choice of instruction set, made once when the program runs.

use std::fmt;
use std::sync::OnceLock;

#[cfg(target_arch = "aarch64")]
use fearless_simd::Neon;
#[cfg(target_arch = "x86_64")]
use fearless_simd::{Avx2, Avx512};
use fearless_simd::{Fallback, Simd};

use super::Kernels;
use super::lanes::Width;
use crate::Real;

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(Token);

#[derive(Clone, Copy, Debug)]
enum Token {
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(target_arch = "aarch64")]
    Neon(Neon),
    Scalar(Fallback),
}

impl InstructionSet {
    /// Every set that this processor can run, widest first. The last is `scalar`.
    pub fn available() -> Vec<Self> {
        let tokens = [
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::new().as_avx512().map(Token::Avx512),
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::new().as_avx2().map(Token::Avx2),
            #[cfg(target_arch = "aarch64")]
            fearless_simd::Level::new().as_neon().map(Token::Neon),
            Some(Token::Scalar(Fallback::new())),
        ];
        tokens.into_iter().flatten().map(Self).collect()
    }

    /// The set in use: the available one that the environment variable `UNMIX_SIMD` names
    /// (`avx512`, `avx2`, `neon` or `scalar`), or else the widest.
    pub fn active() -> Self {
        static ACTIVE: OnceLock<InstructionSet> = OnceLock::new();
        *ACTIVE.get_or_init(|| {
            let (available, expected) = (Self::available(), std::env::var("UNMIX_SIMD"));
            let named = available.iter().find(|set| expected.as_ref() == Ok(&set.to_string()));
            *named.unwrap_or(&available[0])
        })
    }

    pub(crate) fn kernels<T: Real>(self) -> Box<dyn Kernels<T>> {
        fn native<T: Real, S: Simd, const REGISTERS: usize>(simd: S) -> Box<dyn Kernels<T>> {
            Box::new(Width::<S, T::Native<S>, REGISTERS>::new(simd))
        }
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(simd) => native::<T, _, 32>(simd),
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(simd) => native::<T, _, 16>(simd),
            #[cfg(target_arch = "aarch64")]
            Token::Neon(simd) => native::<T, _, 32>(simd),
            Token::Scalar(simd) => native::<T, _, 16>(simd),
        }
    }
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self.0 {
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(_) => "avx2",
            #[cfg(target_arch = "aarch64")]
            Token::Neon(_) => "neon",
            Token::Scalar(_) => "scalar",
        })
    }
}

/// Runs `work` compiled for the active instruction set, so that its plain loops use wide vectors.
///
/// Mark the closure `#[inline(always)]`: only inlined code takes on the instruction set.
#[inline]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    match InstructionSet::active().0 {
        #[cfg(target_arch = "x86_64")]
        Token::Avx512(simd) => simd.vectorize(work),
        #[cfg(target_arch = "x86_64")]
        Token::Avx2(simd) => simd.vectorize(work),
        #[cfg(target_arch = "aarch64")]
        Token::Neon(simd) => simd.vectorize(work),
        Token::Scalar(simd) => simd.vectorize(work),
    }
}
