//! `--mpi` under Open MPI's `mpirun`, with every rank on this machine.

mod agreement;
mod endings;

use std::ops::Range;
use std::process::{Command, Stdio};

use linalg_core::Seed;
use linalg_core::faer::Mat;

use crate::common::TestDirectory;

/// Shared memory and loopback only, any number of ranks, and a time limit so that a hang fails.
const LOCAL: &str = "--mca plm isolated --mca pml ob1 --mca btl self,vader \
    --mca oob_tcp_if_include lo --oversubscribe --bind-to none --mca mpi_yield_when_idle 1 \
    --allow-run-as-root --quiet --timeout 120";

impl TestDirectory {
    /// `unmix` with the words of `line`, on some `ranks`. Each leaves its process number in `pid-RANK`.
    fn mpirun(&self, ranks: usize, line: &str) -> Command {
        let mut command = Command::new("mpirun");
        command.current_dir(self.path("")).stdin(Stdio::null()).args(LOCAL.split_whitespace());
        command.args(["-n", &ranks.to_string(), "sh", "-c"]);
        command.arg(r#"echo $$ > "pid-$OMPI_COMM_WORLD_RANK" && exec "$0" "$@" --mpi --threads 1"#);
        command.arg(env!("CARGO_BIN_EXE_unmix")).args(line.split_whitespace());
        command
    }

    /// As [`TestDirectory::unmix`].
    fn on_ranks(&self, ranks: usize, line: &str) -> Result<String, String> {
        Self::finish(&mut self.mpirun(ranks, line))
    }

    fn put_rows(&self, name: &str, x: &Mat<f64>, rows: Range<usize>) {
        self.put_array(name, x.subrows(rows.start, rows.len()));
    }
}

/// Noisy non-negative mixtures of three super-Gaussian sources, which suit all three methods.
fn mixtures(rows: usize, cols: usize) -> Mat<f64> {
    let draws = |seed, rows, cols| Seed(seed).uniform::<f64>(rows, cols, 0.0, 1.0).to_mat();
    let [sources, patterns] = [draws(1, rows, 3), draws(2, 3, cols)].map(|m| m.map(|v| v.powi(3)));
    sources * patterns + draws(3, rows, cols) * 0.1
}
