//! The rows of the tables of whole fits.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use unmix_benches::data::Data;

use Input::{Counts, Dense, LogNormalized, Synthetic, TfIdf};

/// Fits that share a loss and are summarised together.
pub struct Group {
    pub title: &'static str,
    pub beta: f64,
    /// Inputs, each with its k.
    pub jobs: &'static [(Input, usize)],
}

#[derive(Clone, Copy)]
pub enum Input {
    /// A set, its file, and what its values are divided by.
    Dense(&'static str, &'static str, f64),
    Counts(&'static str),
    TfIdf(&'static str),
    LogNormalized(&'static str),
    /// Rows, columns and true rank.
    Synthetic(usize, usize, usize),
}

pub const ORL: Input = Dense("orl_faces", "images.npy", 255.0);
pub const CBCL: Input = Dense("cbcl_faces", "images.npy", 255.0);
pub const JASPER: Input = Dense("jasper_ridge", "pixels.npy", 5000.0);
const SAMSON: Input = Dense("samson", "pixels.npy", 1402.0);
const GOLUB: Input = Dense("golub", "expression.npy", 1000.0);

pub const TARGETS: [Group; 4] = [
    Group { title: "Frobenius, dense", beta: 2.0, jobs: &[(ORL, 40), (CBCL, 49), (JASPER, 4)] },
    Group {
        title: "Frobenius, sparse",
        beta: 2.0,
        jobs: &[
            (TfIdf("newsgroups20"), 20),
            (TfIdf("tdt2_top30"), 30),
            (LogNormalized("pbmc3k"), 15),
        ],
    },
    Group {
        title: "KL, sparse",
        beta: 1.0,
        jobs: &[(Counts("tdt2_top30"), 30), (Counts("pbmc3k"), 12)],
    },
    Group { title: "KL, dense", beta: 1.0, jobs: &[(ORL, 40)] },
];

pub const OTHERS: [Group; 3] = [
    Group {
        title: "Frobenius",
        beta: 2.0,
        jobs: &[
            (Synthetic(100, 20, 4), 4),
            (Synthetic(300_000, 24, 5), 5),
            (Synthetic(60, 100_000, 6), 6),
            (SAMSON, 1),
            (SAMSON, 3),
            (GOLUB, 3),
            (Dense("camera", "image.npy", 255.0), 17),
            (CBCL, 100),
            (TfIdf("cluto_classic"), 3),
            (TfIdf("reuters21578"), 17),
            (TfIdf("cluto_k1b"), 100),
        ],
    },
    Group {
        title: "KL",
        beta: 1.0,
        jobs: &[
            (Synthetic(100, 20, 4), 4),
            (GOLUB, 3),
            (JASPER, 4),
            (CBCL, 17),
            (Counts("cluto_classic"), 3),
            (Counts("cluto_tr41"), 17),
        ],
    },
    Group {
        title: "Itakura–Saito",
        beta: 0.0,
        jobs: &[(GOLUB, 3), (Synthetic(2000, 500, 10), 10)],
    },
];

impl Input {
    /// `None` if it is a real set and there is no directory of those.
    pub fn load(self, directory: Option<&Path>) -> Result<Option<Data>> {
        let read =
            |set: &str, file| directory.map(|f| Data::read(&f.join(set).join(file))).transpose();
        Ok(match self {
            Dense(set, file, scale) => read(set, file)?.map(|data| data.divided(scale)),
            Counts(set) => read(set, "counts.npz")?,
            TfIdf(set) => read(set, "counts.npz")?.map(Data::tf_idf),
            LogNormalized(set) => read(set, "counts.npz")?.map(Data::log_normalized),
            Synthetic(rows, cols, component_count) => {
                Some(Data::synthetic(rows, cols, component_count))
            }
        })
    }
}

impl fmt::Display for Input {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Dense(set, ..) | Counts(set) => write!(formatter, "{set}"),
            TfIdf(set) => write!(formatter, "tf-idf {set}"),
            LogNormalized(set) => write!(formatter, "log {set}"),
            Synthetic(rows, cols, _) => write!(formatter, "planted {rows} × {cols}"),
        }
    }
}
