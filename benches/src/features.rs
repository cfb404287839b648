//! Ways to describe each sample by k numbers, to be compared with orthogonal NMF.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use linalg_core::faer::{Mat, MatRef};
use linalg_core::{Matrix, Seed, Svd};
use nmf_mu::Nmf;
use nmf_ortho::{Loss, OrthoNmf, Orthogonal};

use crate::data::Data;
use crate::labelled::Labelled;

/// A factorisation, with default options otherwise.
#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    /// Hard orthogonal NMF.
    Hard(Orthogonal),
    /// Soft orthogonal NMF of strength 0.1.
    Soft(Orthogonal),
    /// Orthogonal weights under the Kullback–Leibler divergence.
    Counts,
    /// Plain NMF.
    Plain,
    /// The truncated SVD.
    Svd,
}

type Transform = Box<dyn Fn(Matrix<'_, f32>) -> Result<Mat<f32>>>;

/// What a [`Method`] found.
pub struct Learned {
    /// `W`.
    pub weights: Mat<f64>,
    /// `H`.
    pub components: Mat<f64>,
    transform: Transform,
}

impl Method {
    /// Those whose weights are compared as features for a classifier.
    pub const FEATURES: [Self; 5] = [
        Self::Hard(Orthogonal::Components),
        Self::Soft(Orthogonal::Components),
        Self::Hard(Orthogonal::Weights),
        Self::Plain,
        Self::Svd,
    ];

    /// Fits `x` in `f32`.
    pub fn fit(self, x: &Data, component_count: usize) -> Result<Learned> {
        let (x, estimator) = (x.cast::<f32>(), OrthoNmf::new(component_count));
        let x = x.matrix()?;
        let estimator = match self {
            Self::Hard(side) => estimator.orthogonal(side),
            Self::Soft(side) => estimator.orthogonal(side).soft(0.1),
            Self::Counts => estimator.loss(Loss::KullbackLeibler),
            Self::Plain => {
                let nmf_mu::Fit { model, weights, .. } = Nmf::new(component_count).fit(x)?;
                let factors = widened(weights.as_ref(), model.components());
                return Ok(Learned::new(factors, Box::new(move |x| Ok(model.transform(x)?))));
            }
            Self::Svd => {
                let axes = Svd::truncated(&x, component_count, 8, Seed(0)).right;
                let factors = widened(x.times(&axes).as_mat(), axes.as_mat().transpose());
                return Ok(Learned::new(factors, Box::new(move |x| Ok(x.times(&axes).to_mat()))));
            }
        };
        let nmf_ortho::Fit { model, weights, .. } = estimator.fit(x)?;
        let factors = widened(weights.as_ref(), model.components());
        Ok(Learned::new(factors, Box::new(move |x| Ok(model.transform(x)?))))
    }
}

fn widened(weights: MatRef<'_, f32>, components: MatRef<'_, f32>) -> [Mat<f64>; 2] {
    [weights, components].map(|factor| factor.map(|&value| f64::from(value)))
}

impl Learned {
    fn new([weights, components]: [Mat<f64>; 2], transform: Transform) -> Self {
        Self { weights, components, transform }
    }

    /// The samples of `set` as their weights.
    pub fn describe(&self, set: &Labelled) -> Result<Labelled> {
        let weights = (self.transform)(set.x.cast().matrix()?)?.map(|&value| f64::from(value));
        Ok(Labelled { x: weights.as_ref().into(), classes: set.classes.clone() })
    }
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hard(side) => write!(formatter, "Orthogonal {side}"),
            Self::Soft(side) => write!(formatter, "Soft orthogonal {side}"),
            Self::Counts => write!(formatter, "Orthogonal weights, KL on counts"),
            Self::Plain => write!(formatter, "Plain NMF"),
            Self::Svd => write!(formatter, "SVD"),
        }
    }
}

/// Pairs of training and test samples.
pub struct Task {
    splits: Vec<[Labelled; 2]>,
    ridge: f64,
}

impl Task {
    /// Documents by tf-idf.
    pub fn text(splits: Vec<[Labelled; 2]>) -> Self {
        Self { splits, ridge: 1.0 }
    }

    /// Five images of each person to learn from and five to recognise, in five ways.
    pub fn faces(directory: &Path) -> Result<Self> {
        let faces = Labelled::read(&directory.join("orl_faces"), "images.npy")?;
        let splits = (0..5).map(|turn| faces.split(|image| (image + 2 * turn) % 10 < 5)).collect();
        // Faces are far more alike than texts are, so what tells them apart must be shrunk less.
        Ok(Self { splits, ridge: 0.01 })
    }

    /// The mean accuracy from `component_count` features learnt on the training samples alone. Without a
    /// `method` the features are all the columns.
    pub fn accuracy(&self, method: Option<Method>, component_count: usize) -> Result<f64> {
        let of_split = |[training, test]: &[Labelled; 2]| {
            let Some(method) = method else { return training.classify(test, self.ridge) };
            let learned = method.fit(&training.x, component_count)?;
            learned.describe(training)?.classify(&learned.describe(test)?, self.ridge)
        };
        Ok(self.splits.iter().map(of_split).sum::<Result<f64>>()? / self.splits.len() as f64)
    }
}
