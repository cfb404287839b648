//! Has no code. Cargo compiles a dependency, and all that is built on it, once for each set of
//! features. Every check selects this crate too, so that they all use the same sets.
