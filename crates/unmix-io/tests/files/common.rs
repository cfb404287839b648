//! Reads bytes through a real file, as users do.

use unmix_io::{Dataset, ReadError, ReadOptions};

pub fn read_as(
    name: &str,
    bytes: impl AsRef<[u8]>,
    options: ReadOptions,
) -> Result<Dataset, ReadError> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    unmix_io::read(&path, &options)
}

/// Asserts that a file is rejected with a message that contains every one of `parts`.
#[track_caller]
pub fn assert_rejected(name: &str, bytes: impl AsRef<[u8]>, parts: &[&str]) {
    let error = read_as(name, bytes, ReadOptions::default()).unwrap_err();
    let message = error.to_string();
    assert!(message.contains(name), "{message}");
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in: {message}");
    }
}

/// The same cases on every run.
pub fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Every entry, row after row.
pub fn entries(data: &Dataset) -> Vec<f64> {
    let storage = data.values.clone().into_storage::<f64>(data.shape()).unwrap();
    let (x, mut all) = (storage.matrix(data.shape()).unwrap(), vec![0.0; data.rows * data.columns]);
    (0..data.rows).for_each(|i| x.visit_row(i, |j, value| all[i * data.columns + j] = value));
    all
}
