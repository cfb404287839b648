//! `unmix nmf`, `onmf`, `minvol` and `maxvol`: one pipeline, and a file for what each family adds.

pub mod arguments;
mod consensus;
mod family;
pub mod files;
pub mod messages;
pub mod orthogonal;
mod pipeline;
pub mod plain;
mod presentation;
mod reference;
pub mod volume;
