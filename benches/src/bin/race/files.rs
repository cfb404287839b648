//! Reading large files of text, and the whole command from files to files.

use std::env;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use flate2::{Compression, write::GzEncoder};
use linalg_core::Seed;
use unmix_benches::peers::Peer;
use unmix_io::write_table;

use crate::Settings;
use crate::timing::{beside_peer, median, show, timed, with_peak_memory};

/// Writes about 200 MB of text.
type Contents = fn(&mut dyn Write) -> Result<()>;

const FILES: [(&str, &str, Contents); 5] = [
    ("CSV, 10,000 × 1,000 numbers in full", "full.csv", measurements),
    ("CSV, 20,000 × 5,000 counts", "counts.csv", counts),
    ("The first, gzipped", "full.csv.gz", measurements),
    ("Matrix Market, 6.6 million numbers in full", "full.mtx", |out| market(out, 660, false)),
    ("Matrix Market, 16 million counts", "counts.mtx", |out| market(out, 1600, true)),
];

pub fn reading_table(settings: &Settings) -> Result<()> {
    println!("| File | Size | unmix | Memory | Peer | Its time | Speed-up |");
    println!("|---|--:|--:|--:|---|--:|--:|");
    for (label, name, contents) in FILES.into_iter().filter(|row| row.0.contains(&settings.only)) {
        let directory = tempfile::tempdir()?;
        let path = directory.path().join(name);
        save(&path, contents)?;
        let read = || Ok(unmix_io::read(&path, &Default::default())?);
        let (megabytes, data) = with_peak_memory(read);
        let (shape, values) = data.map(|data| (data.shape(), data.values))?;
        let sum = values.into_storage::<f64>(shape)?.matrix(shape)?.summary().sum;

        let peer = if name.contains(".mtx") { Peer::SCIPY } else { Peer::PANDAS };
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..settings.runs {
            ours.push(timed(read)?.0);
            if peer.is_available() {
                let [their_sum, seconds] = peer.last_numbers([&path])?;
                ensure!((their_sum / sum - 1.0).abs() < 1e-9, "{} read other values", peer.name);
                theirs.push(seconds);
            }
        }
        let (seconds, size) = (median(ours), fs::metadata(&path)?.len() / 1_000_000);
        let (ours, theirs) = (show(seconds), beside_peer(seconds, theirs));
        println!("| {label} | {size} MB | {ours} | {megabytes:.0} MB | {} | {theirs} |", peer.name);
    }
    Ok(())
}

fn save(path: &Path, contents: Contents) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    if path.extension().is_some_and(|extension| extension == "gz") {
        let mut packed = GzEncoder::new(&mut file, Compression::fast());
        contents(&mut packed)?;
        packed.finish()?;
    } else {
        contents(&mut file)?;
    }
    Ok(file.flush()?)
}

fn names(stem: &str, count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{stem}{number}")).collect()
}

fn measurements(out: &mut dyn Write) -> Result<()> {
    let x = Seed(1).uniform::<f64>(10_000, 1000, 0.0, 1.0);
    Ok(write_table(out, "id", &names("r", 10_000), &names("c", 1000), |i, j| x[(i, j)])?)
}

fn counts(out: &mut dyn Write) -> Result<()> {
    let x = Seed(1).uniform::<f32>(20_000, 5000, 0.02, 1.0);
    let count = |i, j| (0.3 / x[(i, j)]) as i64;
    Ok(write_table(out, "id", &names("r", 20_000), &names("c", 5000), count)?)
}

/// 10,000 columns with this many entries each, column after column as Cell Ranger writes them.
fn market(out: &mut dyn Write, each: usize, is_counts: bool) -> Result<()> {
    let (field, draws) = (
        if is_counts { "integer" } else { "real" },
        Seed(1).uniform::<f64>(10_000, each, 0.02, 1.0),
    );
    writeln!(out, "%%MatrixMarket matrix coordinate {field} general")?;
    writeln!(out, "{} 10000 {}", 20 * each, 10_000 * each)?;
    for (column, entry) in
        (0..10_000).flat_map(|column| (0..each).map(move |index| (column, index)))
    {
        let draw = draws[(column, entry)];
        let (row, value) = (
            20 * entry + (19.0 * draw) as usize,
            if is_counts { draw.recip().floor() } else { draw },
        );
        writeln!(out, "{} {} {value}", row + 1, column + 1)?;
    }
    Ok(())
}

/// Each side is a process, timed from its start to its end. `UNMIX_COMMAND` is a release build.
pub fn command_table(settings: &Settings) -> Result<()> {
    let (Some(data), Some(program), true) =
        (&settings.data, env::var_os("UNMIX_COMMAND"), Peer::TOPICS.is_available())
    else {
        println!("Skipping the whole command: it needs --data, UNMIX_COMMAND and Python.");
        return Ok(());
    };
    println!(
        "| Data | k | Float | unmix | Of that, the fit | Error ÷ script's | The script | Speed-up |"
    );
    println!("|---|--:|---|--:|--:|--:|--:|--:|");
    let rows = [
        ("newsgroups20", "20", "f32"),
        ("newsgroups20", "20", "f64"),
        ("movie_reviews", "10", "f32"),
    ];
    for (name, component_count, float) in
        rows.into_iter().filter(|row| row.0.contains(&settings.only))
    {
        let [counts, words] =
            ["counts.npz", "vocabulary.txt"].map(|file| data.join(name).join(file));
        let (mut ours, mut fits, mut theirs, mut error_ratio) = (vec![], vec![], vec![], f64::NAN);
        for _ in 0..settings.runs {
            let (own, other) = (tempfile::tempdir()?, tempfile::tempdir()?);
            let mut command = Command::new(&program);
            command.args(["nmf", "--tf-idf", "-k", component_count, "--float", float]).arg(&counts);
            command.arg("--column-names").arg(&words).arg("-o").arg(own.path());
            let began = Instant::now();
            ensure!(command.output()?.status.success(), "{command:?} failed");
            ours.push(began.elapsed().as_secs_f64());

            let began = Instant::now();
            let arguments =
                [&*counts, &words, component_count.as_ref(), float.as_ref(), other.path()];
            let [their_error] = Peer::TOPICS.last_numbers(arguments)?;
            theirs.push(began.elapsed().as_secs_f64());

            let summary: serde_json::Value =
                serde_json::from_slice(&fs::read(own.path().join("summary.json"))?)?;
            let number = |field| summary[field].as_f64().context("the summary lacks a number");
            fits.push(number("seconds")?);
            error_ratio = number("relative_error")? / their_error;
        }
        let (seconds, fit) = (median(ours), show(median(fits)));
        let (ours, theirs) = (show(seconds), beside_peer(seconds, theirs));
        println!(
            "| {name} | {component_count} | {float} | {ours} | {fit} | {error_ratio:.4} | {theirs} |"
        );
    }
    Ok(())
}
