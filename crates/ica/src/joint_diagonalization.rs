//! Joint diagonalization by Jacobi's plane rotations (Cardoso and Souloumiac, 1996).

use fit_core::{State, Step};
use linalg_core::columns_mut;
use linalg_core::faer::{Mat, MatRef};

use crate::Separation;
use crate::jacobi_rounds::{Matrices, Round};

/// The rotation that makes several symmetric matrices as nearly diagonal as they can be together. Its
/// objective is the sum of squares off their diagonals, and its tolerance bounds the angles of a sweep.
pub struct JointDiagonalization {
    matrices: Matrices,
    rounds: Vec<Round>,
    /// The best angle for each pair of the first round.
    angles: Vec<f64>,
    unmixing: Mat<f64>,
    off_diagonal: f64,
    largest_angle: f64,
}

impl JointDiagonalization {
    /// For `matrix_count` symmetric matrices, whose entry (i, j) is `get_entry(matrix, i, j)`. They
    /// are statistics of the sources that the rows of the k × k matrix `unmixing` give.
    pub fn new(
        unmixing: Mat<f64>,
        matrix_count: usize,
        get_entry: impl Fn(usize, usize, usize) -> f64 + Sync,
    ) -> Self {
        let mut matrices = Matrices::new(unmixing.nrows(), matrix_count, get_entry);
        let rounds = Round::schedule(unmixing.nrows());
        let angles = matrices.rotate(&rounds[0], None, &rounds[0]);
        let off_diagonal = matrices.off_diagonal_energy();
        Self { matrices, rounds, angles, unmixing, off_diagonal, largest_angle: f64::INFINITY }
    }
}

impl fit_core::Solver for JointDiagonalization {
    fn objective(&self) -> f64 {
        self.off_diagonal
    }

    /// One sweep, in which every pair of sources is rotated once.
    fn step(&mut self) -> Step {
        self.largest_angle = 0.0;
        for (round, next) in self.rounds.iter().zip(self.rounds.iter().cycle().skip(1)) {
            for (&[i, j], angle) in round.pairs.iter().zip(&self.angles) {
                self.largest_angle = self.largest_angle.max(angle.abs());
                if j < self.unmixing.nrows() {
                    let (sin, cos) = angle.sin_cos();
                    for column in 0..self.unmixing.ncols() {
                        let (a, b) = (self.unmixing[(i, column)], self.unmixing[(j, column)]);
                        self.unmixing[(i, column)] = cos * a + sin * b;
                        self.unmixing[(j, column)] = cos * b - sin * a;
                    }
                }
            }
            self.angles = self.matrices.rotate(round, Some(&self.angles), next);
        }
        self.off_diagonal = self.matrices.off_diagonal_energy();
        Step::Moved
    }

    fn exchange(&mut self, state: &mut State<'_>) {
        self.matrices.exchange(state);
        state.each(columns_mut(&mut self.unmixing));
        state.values(&mut self.angles);
        state.value(&mut self.off_diagonal);
        state.value(&mut self.largest_angle);
    }

    fn has_converged(&self, _: &[f64], tolerance: f64) -> bool {
        self.largest_angle < tolerance
    }
}

impl Separation for JointDiagonalization {
    fn unmixing(&self) -> MatRef<'_, f64> {
        self.unmixing.as_ref()
    }
}
