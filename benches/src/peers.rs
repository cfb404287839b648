//! Running the peers. Each is a script in `peers/` that reads and writes raw arrays in a directory.

use std::env;
use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use linalg_core::Real;
use linalg_core::faer::{Mat, MatRef};
use tempfile::TempDir;

use crate::data::Data;
use crate::quality::PlainFactors;

/// Another implementation. Python scripts run under the interpreter that `UNMIX_PYTHON` names,
/// and R scripts under `UNMIX_RSCRIPT`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Peer {
    /// The name to print.
    pub name: &'static str,
    script: &'static str,
}

#[allow(missing_docs, reason = "each is its name and its script")]
impl Peer {
    pub const SCIKIT_LEARN: Self = Self { name: "scikit-learn", script: "scikit_learn.py" };
    pub const PACKAGE: Self = Self { name: "unmix", script: "unmix_package.py" };
    pub const STUDIES: Self = Self { name: "scikit-learn", script: "studies.py" };
    pub const BASELINES: Self = Self { name: "scikit-learn", script: "baselines.py" };
    pub const PANDAS: Self = Self { name: "pandas", script: "reading.py" };
    pub const SCIPY: Self = Self { name: "SciPy", script: "reading.py" };
    pub const TOPICS: Self = Self { name: "scikit-learn", script: "topics.py" };
    pub const NMF_TORCH: Self = Self { name: "nmf-torch", script: "nmf_torch.py" };
    pub const RCPPML: Self = Self { name: "RcppML", script: "rcppml.R" };
    pub const FASTICA: Self = Self { name: "scikit-learn", script: "separation.py" };
    pub const PICARD: Self = Self { name: "python-picard", script: "separation.py" };
    pub const MNE: Self = Self { name: "MNE", script: "separation.py" };
    pub const JADE: Self = Self { name: "R's JADE", script: "jade.R" };
    pub const FACTOR_ANALYSIS: Self = Self { name: "scikit-learn", script: "factor_analysis.py" };
    pub const FACTANAL: Self = Self { name: "factanal", script: "factanal.R" };
    pub const POLYCHORIC: Self = Self { name: "psych", script: "polychoric.R" };
    pub const REFERENCE_SOLUTIONS: Self = Self { name: "R", script: "reference_solutions.R" };
}

impl Peer {
    /// Whether its interpreter was named.
    pub fn is_available(self) -> bool {
        self.command().is_ok()
    }

    /// Runs its script once, and returns the numbers on the last `N` lines that it prints.
    pub fn last_numbers<const N: usize>(
        self,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<[f64; N]> {
        let output = self.command()?.args(arguments).output()?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{} failed: {complaint}", self.name);
        let text = String::from_utf8(output.stdout)?;
        let lines: Vec<&str> = text.lines().collect();
        let mut numbers = [0.0; N];
        let last = lines.last_chunk::<N>().context("it printed too little")?;
        for (number, line) in numbers.iter_mut().zip(last) {
            *number = line.parse()?;
        }
        Ok(numbers)
    }

    fn command(self) -> Result<Command> {
        let variable = if self.script.ends_with(".py") { "UNMIX_PYTHON" } else { "UNMIX_RSCRIPT" };
        let mut command =
            Command::new(env::var_os(variable).with_context(|| format!("{variable} is not set"))?);
        command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("peers")).arg(self.script);
        // These override OpenBLAS's choice of kernels, and can halve its speed.
        command.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE");
        command.env("OMP_NUM_THREADS", rayon::current_num_threads().to_string());
        if self.script == Self::PICARD.script {
            // Its idle threads would spin on the cores that numexpr needs, and nearly double the time.
            command.env("OPENBLAS_THREAD_TIMEOUT", "4");
        }
        Ok(command)
    }
}

/// A directory that holds one input for the peers.
pub struct Exchange {
    directory: TempDir,
    shape: (usize, usize),
}

impl Exchange {
    /// Writes `x` where the peers can read it. Those in R read only `f64`.
    pub fn new<T: Real>(x: &Data<T>) -> Result<Self> {
        let exchange = Self { directory: tempfile::tempdir()?, shape: x.shape };
        exchange.write(&format!("values.{}", T::NAME), &x.values)?;
        if let Some((offsets, indices)) = &x.pattern {
            let offsets: Result<Vec<i32>, _> =
                offsets.iter().map(|&offset| offset.try_into()).collect();
            exchange.write("offsets.i32", &offsets?)?;
            exchange.write("indices.i32", indices)?;
        }
        Ok(exchange)
    }

    /// Gives the peers factors to start from.
    pub fn set_start(&self, start: &PlainFactors) -> Result<()> {
        self.write("w0.f64", &start.w)?;
        self.write("ht0.f64", &start.ht)
    }

    /// Gives the peers a matrix under this `name`.
    pub fn put(&self, name: &str, matrix: MatRef<'_, f64>) -> Result<()> {
        self.write(&format!("{name}.f64"), &Data::from(matrix).values)
    }

    /// Runs `peer` once with the script's own `options`, and returns its seconds.
    pub fn time(
        &self,
        peer: Peer,
        component_count: usize,
        options: &[impl AsRef<str>],
    ) -> Result<f64> {
        let sizes = [self.shape.0, self.shape.1, component_count].map(|size| size.to_string());
        let words = sizes.iter().map(String::as_str).chain(options.iter().map(AsRef::as_ref));
        let [seconds] = peer.last_numbers(
            [self.directory.path().as_os_str()].into_iter().chain(words.map(OsStr::new)),
        )?;
        Ok(seconds)
    }

    /// The same for an NMF, with its factors.
    pub fn run(
        &self,
        peer: Peer,
        component_count: usize,
        options: &[String],
    ) -> Result<(f64, PlainFactors)> {
        let seconds = self.time(peer, component_count, options)?;
        Ok((
            seconds,
            PlainFactors { component_count, w: self.values("w")?, ht: self.values("ht")? },
        ))
    }

    /// What a peer wrote under this `name`.
    pub fn values(&self, name: &str) -> Result<Vec<f64>> {
        let bytes = fs::read(self.directory.path().join(format!("{name}.f64")))?;
        Ok(bytes.as_chunks().0.iter().map(|&bytes| f64::from_ne_bytes(bytes)).collect())
    }

    /// The same, as a matrix of this many `rows`.
    pub fn matrix(&self, name: &str, rows: usize) -> Result<Mat<f64>> {
        let values = self.values(name)?;
        Ok(MatRef::from_row_major_slice(&values, rows, values.len() / rows).to_owned())
    }

    fn write<T: bytemuck::Pod>(&self, name: &str, values: &[T]) -> Result<()> {
        Ok(fs::write(self.directory.path().join(name), bytemuck::cast_slice(values))?)
    }
}
