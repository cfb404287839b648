//! Whole comparisons, in one program because each must compile the solvers again.

mod choice;
mod consensus;
mod defaults;
mod synthetic;
mod variants;
