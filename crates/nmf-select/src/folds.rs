//! Holding entries out, and scoring a fit on them.
//!
//! Rows and columns are dealt at random into ten groups each, and a fold tests on ten of the hundred
//! blocks that these make. Scattered entries would give every row a Gram matrix of its own and make
//! sparse data dense. With blocks there are ten, and a fit costs about what it does on all the data.

use fit_core::Observer;
use linalg_core::{Observed, OwnedMatrix, Real, Seed, Thin};
use nmf_core::{Factors, NmfError, Refit, Solved};

use crate::HeldOut;
use crate::loss::compute_loss;
use crate::thinning::TEST_FRACTION;

const GROUPS: usize = 10;

/// The groups of the rows and of the columns.
pub(crate) struct FoldAssignment {
    groups: usize,
    of_rows: Vec<u8>,
    of_columns: Vec<u8>,
}

impl FoldAssignment {
    pub fn new((rows, cols): (usize, usize), seed: Seed) -> Self {
        let groups = GROUPS.min(rows).min(cols);
        let assignment = |count, branch| {
            seed.branch(branch)
                .permutation(count)
                .iter()
                .map(|index| (index % groups) as u8)
                .collect()
        };
        Self { groups, of_rows: assignment(rows, 0), of_columns: assignment(cols, 1) }
    }

    /// The most folds. Together they test every entry once.
    pub fn folds(&self) -> usize {
        self.groups
    }

    pub fn fold<'a, T: Real>(
        &self,
        x: &Observed<'a, T>,
        scheme: HeldOut,
        index: usize,
    ) -> Result<Fold<'a, T>, NmfError> {
        let of_columns: Vec<u8> = self
            .of_columns
            .iter()
            .map(|&group| ((usize::from(group) + index) % self.groups) as u8)
            .collect();
        let mut blocks = Vec::new();
        for group in 0..self.groups {
            let row_group = if scheme == HeldOut::Entries { group } else { index };
            let ((rows, _), (columns, other_columns)) =
                (split(&self.of_rows, row_group), split(&of_columns, group));
            let rest_of_rows = (scheme == HeldOut::RowsByColumns)
                .then(|| x.select(&rows, &other_columns))
                .transpose()?;
            blocks.push(Block {
                values: x.select(&rows, &columns)?,
                rows,
                columns,
                rest: rest_of_rows.map(|rest| (rest, other_columns)),
            });
        }
        let training_rows =
            (scheme == HeldOut::RowsByColumns).then(|| split(&self.of_rows, index).1);
        let training = match &training_rows {
            None => x.without_blocks(&self.of_rows, &of_columns)?,
            Some(rows) => {
                let part = x.select(rows, &Vec::from_iter(0..of_columns.len()))?;
                let values = part.zero_filled().clone();
                part.with_values(values.with_device_rows_of(x.zero_filled(), rows)?)
            }
        };
        Ok(Fold { training, training_rows, blocks, test_scale: 1.0 })
    }

    /// The fold of two `parts` into which the counts `x` were split. Its blocks are groups of rows.
    pub fn thinned_fold<'a, T: Real>(
        &self,
        x: &Observed<'_, T>,
        parts: &'a [OwnedMatrix<T>; 2],
    ) -> Result<Fold<'a, T>, NmfError> {
        let [training, test] = parts.each_ref().map(|part| x.with_values(part.view()));
        let create_block = |group| {
            let (rows, columns) =
                (split(&self.of_rows, group).0, Vec::from_iter(0..self.of_columns.len()));
            Ok(Block { values: test.select(&rows, &columns)?, rows, columns, rest: None })
        };
        let blocks = (0..self.groups).map(create_block).collect::<Result<_, NmfError>>()?;
        Ok(Fold {
            training,
            training_rows: None,
            blocks,
            test_scale: TEST_FRACTION / (1.0 - TEST_FRACTION),
        })
    }
}

/// The positions that are in `group`, and the others.
fn split(groups: &[u8], group: usize) -> (Vec<usize>, Vec<usize>) {
    (0..groups.len()).partition(|&index| usize::from(groups[index]) == group)
}

pub(crate) struct Fold<'a, T: Real> {
    pub training: Observed<'a, T>,
    /// `None` if it has every row.
    training_rows: Option<Vec<usize>>,
    blocks: Vec<Block<'a, T>>,
    /// What takes a prediction of the training data to one of the blocks.
    test_scale: f64,
}

/// Entries that the fit does not see.
struct Block<'a, T: Real> {
    rows: Vec<usize>,
    columns: Vec<usize>,
    values: Observed<'a, T>,
    /// If the fit sees nothing of these rows: their other columns, which give their weights.
    rest: Option<(Observed<'a, T>, Vec<usize>)>,
}

/// How a fit did on one fold.
pub(crate) struct Trial {
    /// The loss on each block, for the data divided by their unit.
    pub losses: Vec<f64>,
    pub converged: bool,
}

impl<T: Real> Fold<'_, T> {
    /// How many entries are tested.
    pub fn entries(&self) -> f64 {
        self.blocks
            .iter()
            .map(|block| {
                (block.rows.len() * block.columns.len()) as f64 - block.values.missing() as f64
            })
            .sum()
    }

    pub fn trial<P: Refit>(
        &self,
        estimator: &P,
        data_scale: f64,
        observer: &mut dyn Observer,
    ) -> Result<Trial, P::Error> {
        let on_training_rows =
            self.training_rows.as_ref().map(|rows| estimator.with_row_indices(rows));
        let Solved { factors: Factors { w, ht }, stop, .. } = P::get_solution(
            &on_training_rows.as_ref().unwrap_or(estimator).run(&self.training, observer, None)?,
        );
        let loss = |block: &Block<'_, T>| {
            let mut w = match &block.rest {
                None => w.select_rows(&block.rows),
                Some((rest, columns)) => {
                    let (_, weights) = estimator
                        .with_row_indices(&block.rows)
                        .fit_weights(rest, ht.select_rows(columns).as_mat().transpose())?;
                    Thin::from_mat(weights.as_ref())
                }
            };
            w.scale_columns(&vec![self.test_scale; w.ncols()]);
            let loss = compute_loss(
                &block.values,
                estimator.loss_function(),
                data_scale,
                Factors { w, ht: ht.select_rows(&block.columns) },
            );
            if loss.is_finite() {
                Ok(loss)
            } else {
                Err(NmfError::Overflow { float: T::NAME }.into())
            }
        };
        Ok(Trial {
            losses: self.blocks.iter().map(loss).collect::<Result<_, P::Error>>()?,
            converged: stop.is_converged(),
        })
    }
}
