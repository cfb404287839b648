//! Whole fits, in one program because each must compile the solvers again.

mod checkpoints;
mod common;
mod defaults;
mod distributed;
mod hard_cases;
mod missing;
mod online;
mod options;
mod priors;
mod properties;
mod rejections;
mod uneven;
