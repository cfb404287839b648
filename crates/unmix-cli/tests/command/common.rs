//! Running the command in a directory of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use linalg_core::faer::{Mat, MatRef};
use serde_json::Value;
use tempfile::TempDir;
use unmix_io::{ArrayWriter, Dataset, ReadOptions};

pub struct TestDirectory {
    root: TempDir,
    subcommand: &'static str,
}

impl TestDirectory {
    pub fn new(subcommand: &'static str) -> Self {
        Self { root: tempfile::tempdir().unwrap(), subcommand }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn put(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    /// Saves a table with these column `names`, each value as `format` writes it.
    pub fn put_table(
        &self,
        name: &str,
        names: &str,
        table: MatRef<'_, f64>,
        format: impl Fn(f64) -> String,
    ) {
        let lines = table
            .row_iter()
            .map(|row| row.iter().map(|&v| format(v)).collect::<Vec<_>>().join(",") + "\n");
        self.put(name, format!("{names}\n{}", lines.collect::<String>()));
    }

    pub fn put_array(&self, name: &str, array: MatRef<'_, f64>) {
        let mut file =
            ArrayWriter::new(fs::File::create(self.path(name)).unwrap(), array.shape()).unwrap();
        file.write(array.nrows(), |i, j| array[(i, j)]).unwrap();
        file.finish().unwrap();
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `unmix` with the words of `line`, in this directory.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_unmix"));
        command.current_dir(&self.root).args(line.split_whitespace());
        command
    }

    /// Runs the subcommand on `input`; returns standard error and then standard output, as `Ok` or
    /// `Err` by the exit status.
    pub fn run(&self, input: &str, options: &str) -> Result<String, String> {
        Self::finish(self.command(self.subcommand).arg(input).args(options.split_whitespace()))
    }

    /// The same for any command.
    pub fn unmix(&self, line: &str) -> Result<String, String> {
        Self::finish(&mut self.command(line))
    }

    pub fn finish(command: &mut Command) -> Result<String, String> {
        let output = command.output().unwrap();
        let messages = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        assert!(!messages.contains("panicked"), "{messages}");
        if output.status.success() { Ok(messages) } else { Err(messages) }
    }

    pub fn table(&self, name: &str) -> (Dataset, Mat<f64>) {
        read_table(&self.path(name))
    }

    pub fn summary(&self, output: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{output}/summary.json"))).unwrap()
    }
}

pub fn read_table(path: &Path) -> (Dataset, Mat<f64>) {
    let table = unmix_io::read(path, &ReadOptions::default()).unwrap();
    let matrix = matrix_of(&table);
    (table, matrix)
}

pub fn matrix_of(table: &Dataset) -> Mat<f64> {
    let storage = table.values.clone().into_storage::<f64>(table.shape()).unwrap();
    storage.matrix(table.shape()).unwrap().to_thin().unwrap().to_mat()
}

pub fn listing(directory: &Path) -> Vec<String> {
    let entries = fs::read_dir(directory).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

pub fn npy(element: &str, fortran_order: &str, shape: &str, bytes: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': '{element}', 'fortran_order': {fortran_order}, 'shape': {shape}, }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), bytes].concat()
}
