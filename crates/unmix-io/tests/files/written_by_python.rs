//! Files that pandas, NumPy, SciPy, Spectral Python, pyEDFlib, edfio and Pillow write as the test runs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde::Deserialize;

use crate::common::entries;

/// What the script put in one file.
#[derive(Deserialize)]
struct Case {
    path: PathBuf,
    shape: (usize, usize),
    values: Vec<Option<f64>>,
    tolerance: f64,
    rows: Option<Vec<String>>,
    columns: Option<Vec<String>>,
    frequency: Option<f64>,
}

#[test]
#[ignore = "needs UNMIX_PYTHON; `cargo xtask verify python` runs it"]
fn they_are_read_as_they_were_written() {
    let directory = tempfile::tempdir().unwrap();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/write_files.py");
    let mut python = Command::new(env::var_os("UNMIX_PYTHON").unwrap());
    assert!(python.arg(script).arg(directory.path()).status().unwrap().success());
    let cases = fs::read(directory.path().join("cases.json")).unwrap();
    let cases: Vec<Case> = serde_json::from_slice(&cases).unwrap();
    assert!(cases.len() > 100);

    for case in cases {
        let (name, data) = (case.path.display(), unmix_io::read(&case.path, &Default::default()));
        let data = data.unwrap();
        assert_eq!(
            (data.shape(), data.description.frequency),
            (case.shape, case.frequency),
            "{name}"
        );
        for (actual, expected) in entries(&data).into_iter().zip(case.values) {
            let is_near = |expected: f64| (actual - expected).abs() <= case.tolerance;
            assert!(expected.map_or(actual.is_nan(), is_near), "{name}: {actual} for {expected:?}");
        }
        for (actual, expected) in [(data.row_names, case.rows), (data.column_names, case.columns)] {
            assert!(expected.is_none() || actual == expected, "{name}: {actual:?}");
        }
    }
}
