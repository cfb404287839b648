//! The property harness that every solver on the processor passes.

use linalg_core::{Matrix, Real};
use nmf_core::testing::{Placement, check_on};
use nmf_mu::{Loss, Solver};

use super::common::GPU;

struct Uploaded;

impl Placement for Uploaded {
    fn upload<'a, T: Real>(&self, x: Matrix<'a, T>) -> Matrix<'a, T> {
        GPU.upload(x).unwrap().zero_filled().clone()
    }
}

fn check_invariants(solver: Solver, loss: Loss) {
    check_on(&Uploaded, &solver, loss).unwrap_or_else(|violation| panic!("{violation}"));
}

#[test]
fn accelerated_frobenius_keeps_the_invariants() {
    check_invariants(Solver::Accelerated, Loss::Frobenius);
}

#[test]
fn hals_keeps_the_invariants() {
    check_invariants(Solver::Hals, Loss::Frobenius);
}

#[test]
fn multiplicative_frobenius_keeps_the_invariants() {
    check_invariants(Solver::Multiplicative, Loss::Frobenius);
}

#[test]
fn accelerated_kullback_leibler_keeps_the_invariants() {
    check_invariants(Solver::Accelerated, Loss::KullbackLeibler);
}

#[test]
fn multiplicative_kullback_leibler_keeps_the_invariants() {
    check_invariants(Solver::Multiplicative, Loss::KullbackLeibler);
}
