//! Whatever ends one rank ends them all.

use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use super::mixtures;
use crate::common::{TestDirectory, listing};

/// A fit that would go on for hours, and saves after every iteration.
const ENDLESS: &str = "nmf x.npy -k 6 --solver multiplicative --tolerance 0";
const SAVING: &str = "--checkpoint saved --checkpoint-every 0";

fn with_data() -> TestDirectory {
    let directory = TestDirectory::new("nmf");
    directory.put_array("x.npy", mixtures(400, 30).as_ref());
    directory
}

fn assert_one_error(directory: &TestDirectory, line: &str, expected: &str) {
    let messages = directory.on_ranks(3, &format!("{line} -o out")).unwrap_err();
    assert!(messages.contains(expected), "{line}: {messages}");
    assert_eq!(messages.matches("error:").count(), 1, "{line}: {messages}");
    assert!(!directory.path("out").exists());
}

/// Starts the endless fit on two ranks, and sends `signal` to the second once it has saved twice.
fn signal_a_rank(directory: &TestDirectory, signal: &str) -> Child {
    let mut job =
        directory.mpirun(2, &format!("{ENDLESS} {SAVING} --max-iterations 99999999 -o out"));
    let mut job = job.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !["saved.0b", "saved.1b"].iter().all(|name| directory.path(name).exists()) {
        assert_eq!(job.try_wait().unwrap(), None);
        sleep(Duration::from_millis(5));
    }
    let kill = format!("kill -{signal} {}", directory.text("pid-1"));
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    job
}

#[test]
fn bad_input_on_one_rank_gives_one_message() {
    let (directory, mut x) = (with_data(), mixtures(20, 30));
    directory.put_array("narrow.npy", x.subcols(0, 29));
    for (name, value) in [("negative.npy", -1.0), ("gap.npy", f64::NAN)] {
        x[(6, 2)] = value;
        directory.put_array(name, x.as_ref());
    }
    directory.put("a.csv", "u,v\n1,2\n3,4\n");
    directory.put("b.csv", "v,u\n1,2\n3,4\n");
    for (line, expected) in [
        ("nmf x.npy x.npy absent.npy -k 2", "on rank 2: "),
        ("nmf x.npy narrow.npy -k 2", "narrow.npy has 29 columns, but x.npy has 30"),
        ("nmf a.csv b.csv -k 1", r#"b.csv has the column "v" where a.csv has "u""#),
        ("nmf x.npy negative.npy -k 2", "in row 407 (row 7 of negative.npy), column 3"),
        ("ica x.npy gap.npy", "in row 407 (row 7 of gap.npy), column 3"),
        ("nmf x.npy -k 0", "k must be between 1 and"),
        ("nmf x.npy -k 2 --checkpoint absent/saved", "the checkpoint cannot be read or written"),
    ] {
        assert_one_error(&directory, line, expected);
    }
    for (line, name) in [("nmf", "NMF with missing values"), ("fa", "with missing values")] {
        assert_one_error(&directory, &format!("{line} x.npy gap.npy -k 2"), name);
    }
}

#[test]
fn a_code_for_missing_answers_is_counted_over_all_the_ranks() {
    let (directory, mut x) = (TestDirectory::new("fa"), mixtures(90, 6));
    (x[(0, 0)], x[(89, 5)]) = (-99.0, -99.0);
    directory.put_array("x.npy", x.as_ref());
    assert_one_error(&directory, "fa x.npy -k 2", "has -99 in 2 cells");
}

#[test]
fn what_is_not_covered_is_rejected_by_name() {
    let directory = with_data();
    for (line, name) in [
        ("rank x.npy -k 2..3", "`unmix rank`"),
        ("nmf x.npy -k 2 --consensus 5", "a fit with --consensus"),
        ("nmf x.npy -k 2 --tf-idf", "a fit with --tf-idf"),
        ("fa x.npy -k 1-3", "a comparison of several k"),
        ("ica x.npy --transpose", "ICA with more columns than rows"),
    ] {
        assert_one_error(&directory, line, &format!("{name} cannot be spread"));
    }
    assert_one_error(
        &directory,
        "onmf x.npy -k 2 --solver lagrangian",
        "does not support distributed fits",
    );
}

#[test]
fn results_that_are_in_the_way_stop_every_rank() {
    let directory = with_data();
    directory.unmix("nmf x.npy -k 2 -o out").unwrap();
    let before = directory.text("out/weights.csv");
    assert!(directory.on_ranks(2, "nmf x.npy -k 3 -o out").unwrap_err().contains("--overwrite"));
    assert_eq!(directory.text("out/weights.csv"), before);
}

#[test]
fn the_time_limit_and_an_interrupt_of_one_rank_end_the_fit_and_keep_it() {
    let directory = with_data();
    let limited = format!("{ENDLESS} --max-iterations 99999999 --time-limit 0.01 -o limited");
    directory.on_ranks(3, &limited).unwrap();
    assert_eq!(directory.summary("limited")["stop"], "time_limit");

    signal_a_rank(&directory, "INT").wait().unwrap();
    assert_eq!(directory.summary("out")["stop"], "cancelled");
    assert_eq!(directory.table("out/weights.csv").1.nrows(), 400);
}

#[test]
fn a_killed_job_resumes_to_the_bits_of_an_unbroken_one() {
    let directory = with_data();
    assert!(!signal_a_rank(&directory, "KILL").wait().unwrap().success());
    let run = |ranks, saving: &str, iterations: u64, output: &str| {
        let line = format!("{ENDLESS} {saving} --max-iterations {iterations} -o {output}");
        directory.on_ranks(ranks, &line)
    };
    assert!(run(3, SAVING, 0, "other").unwrap_err().contains("another number of ranks"));
    assert!(run(2, SAVING, 0, "saved-state").unwrap().contains("Carrying on from saved"));
    let saved = directory.summary("saved-state")["iterations"].as_u64().unwrap();
    assert!(saved > 0);

    run(2, SAVING, saved + 10, "resumed").unwrap();
    run(2, "", saved + 10, "unbroken").unwrap();
    assert_eq!(directory.text("resumed/weights.csv"), directory.text("unbroken/weights.csv"));

    let to_the_end = ENDLESS.replace("--tolerance 0", "--tolerance 0.1");
    directory.on_ranks(2, &format!("{to_the_end} {SAVING} -o converged")).unwrap();
    assert!(!listing(&directory.path("")).iter().any(|name| name.contains("saved.")));
}
