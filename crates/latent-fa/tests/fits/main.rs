//! Whole fits, in one program because each must link the solvers again.

#[path = "../common/mod.rs"]
mod common;
mod criteria;
mod distributed;
mod hard_cases;
mod incomplete;
mod lenient;
mod properties;
mod rejections;
mod selection;
