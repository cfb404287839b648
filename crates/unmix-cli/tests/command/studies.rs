//! Missing values, consensus, the choice of k, batches, mapped files and checkpoints, from files to files.

use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use crate::common::{TestDirectory, npy};
use fit_core::CheckpointError;
use linalg_core::faer::Mat;
use linalg_core::{Seed, multiply};

/// Three parts, each with columns of its own. A sample is mostly of the part `row % 3`.
fn three_parts(rows: usize, noise: f64) -> Mat<f64> {
    let draws = Seed(1).uniform::<f64>(rows, 3, -0.3, 0.3);
    let weights = Mat::from_fn(rows, 3, |i, j| f64::from(i % 3 == j) + draws[(i, j)].max(0.0));
    let components =
        Mat::from_fn(3, 24, |i, j| if j % 3 == i { (100 + 5 * j) as f64 } else { 0.0 });
    multiply(weights.as_ref(), components.as_ref())
        + Seed(2).uniform::<f64>(rows, 24, 0.0, noise).as_mat()
}

fn create_directory_with(subcommand: &'static str, x: &Mat<f64>) -> TestDirectory {
    let (directory, names) = (
        TestDirectory::new(subcommand),
        (0..x.ncols()).map(|j| format!("v{j}")).collect::<Vec<_>>(),
    );
    directory.put_table("x.csv", &names.join(","), x.as_ref(), |value| {
        if value.is_nan() { String::new() } else { format!("{value:.6}") }
    });
    directory
}

#[test]
fn rank_chooses_its_own_range_and_thins_counts() {
    let directory =
        create_directory_with("rank", &three_parts(30, 0.0).map(|value| (value / 10.0).round()));
    let printed = directory.run("x.csv", "--loss kl --folds 1 -o out").unwrap();
    assert!(printed.contains("Dispersion of the counts"), "{printed}");
    assert!(printed.ends_with("Recommended: k = 3\n"), "{printed}");
    assert_eq!(directory.table("out/comparison.csv").1.nrows(), 10);
}

#[test]
fn orthogonal_and_volume_fits_impute_empty_cells() {
    let expected = three_parts(60, 0.0);
    let x = Mat::from_fn(
        60,
        24,
        |i, j| if (i + 2 * j) % 10 == 0 { f64::NAN } else { expected[(i, j)] },
    );
    for (subcommand, options) in [("onmf", "--orthogonal components"), ("maxvol", "--normalize")] {
        let directory = create_directory_with(subcommand, &x);
        directory.run("x.csv", &format!("-k 3 -o out --impute {options}")).unwrap();
        let error = (directory.table("out/imputed.csv").1 - &expected).norm_l2();
        assert!(error < 0.03 * expected.norm_l2(), "{subcommand}: {error}");
    }
}

#[test]
fn empty_cells_are_counted_and_filled() {
    let truth = three_parts(60, 0.0);
    let x =
        Mat::from_fn(60, 24, |i, j| if (i + 2 * j) % 10 == 0 { f64::NAN } else { truth[(i, j)] });
    let directory = create_directory_with("nmf", &x);
    for (output, options) in [("a", ""), ("b", "--loss kl"), ("c", "--consensus 4")] {
        let said = directory.run("x.csv", &format!("-k 3 -o {output} --impute {options}")).unwrap();
        assert!(said.contains("Missing values: 144 (10.000%)"), "{said}");
        let (table, filled) = directory.table(&format!("{output}/imputed.csv"));
        assert!(
            (filled - &truth).norm_max() < 2e-3 * truth.norm_max()
                && table.column_names.unwrap()[5] == "v5",
            "{options}"
        );
    }
    for (options, cause) in [
        ("--batch-size 9", "with missing values does not support online"),
        ("--loss is", "Itakura–Saito loss does not support missing values"),
        ("--unstored-missing", "for sparse"),
    ] {
        assert!(
            directory
                .run("x.csv", &format!("-k 3 -o rejected {options}"))
                .unwrap_err()
                .contains(cause)
        );
    }
}

#[test]
fn rank_prints_a_table_and_recommends() {
    let directory = create_directory_with("rank", &three_parts(90, 10.0));
    let said = directory.run("x.csv", "-k 1..5 --stability 4 -o choice").unwrap();
    assert!(
        said.ends_with("Recommended: k = 3\n")
            && said.contains("cophenetic")
            && !said.contains("highest"),
        "{said}"
    );
    let (table, values) = directory.table("choice/comparison.csv");
    assert_eq!(
        table.column_names.unwrap(),
        ["held_out_loss", "standard_error", "silhouette", "cophenetic"]
    );
    assert!(values[(2, 0)] < 0.01 * values[(1, 0)] && values[(2, 2)] > 0.99);
    assert_eq!(directory.summary("choice")["recommended_k"], 3);

    assert!(directory.run("x.csv", "-k 1..2").unwrap().contains("the highest k did best"));
    for (options, expected) in [
        ("-k 3 --penalty l2-weights --strengths 0,5", "k = 3 with --l2-weights 0\n"),
        (
            "-k 2..4 --method normalized-maxvol --penalty lambda --strengths 0.1,900",
            "k = 3 with --lambda 0.1\n",
        ),
        ("-k 2..4 --method onmf-components", "k = 3\n"),
        ("-k 2..3 --method onmf --loss kl", "k = 3\n"),
    ] {
        let said = directory.run("x.csv", options).unwrap();
        assert!(said.ends_with(expected), "{options}: {said}");
    }
    for (options, cause) in [
        ("-k 5..2", "must rise"),
        ("-k 1..99999999999", "must rise"),
        ("-k 2 --penalty lambda --strengths 1", "not for --method nmf"),
        ("-k 2 --method minvol --loss kl", "not for --method minvol"),
        ("-k 2 --folds 0", "folds"),
        ("-k 2 -o choice", "already exists"),
    ] {
        assert!(directory.run("x.csv", options).unwrap_err().contains(cause), "{options}");
    }
}

#[test]
fn every_nmf_has_a_consensus() {
    for subcommand in ["nmf", "onmf", "minvol"] {
        let directory = create_directory_with(subcommand, &three_parts(60, 5.0));
        let said = directory.run("x.csv", "-k 3 -o out --consensus 6").unwrap();
        assert!(
            said.contains("The consensus of 6 starts") && said.contains("Results are in"),
            "{said}"
        );
        let (labels, summary) = (directory.table("out/labels.csv").1, directory.summary("out"));
        assert!((0..60).all(|i| labels[(i, 0)] == (i % 3 + 1) as f64), "{subcommand}");
        let rebuilt = multiply(
            directory.table("out/weights.csv").1.as_ref(),
            directory.table("out/components.csv").1.as_ref(),
        );
        let x = directory.table("x.csv").1;
        assert!(
            ((rebuilt - &x).norm_l2() / x.norm_l2() - summary["relative_error"].as_f64().unwrap())
                .abs()
                < 1e-9
        );
        assert!(
            directory
                .run("x.csv", "-k 3 -o other --consensus 1")
                .unwrap_err()
                .contains("at least 2")
        );
    }
}

#[test]
fn batches_come_close_to_the_whole_fit() {
    for subcommand in ["nmf", "minvol"] {
        let directory = create_directory_with(subcommand, &three_parts(2400, 10.0));
        directory.run("x.csv", "-k 3 -o whole").unwrap();
        directory.run("x.csv", "-k 3 -o online --batch-size 200").unwrap();
        let [full, online] = ["whole", "online"]
            .map(|output| directory.summary(output)["objective"].as_f64().unwrap());
        assert!(
            online != full && (online / full - 1.0).abs() < 0.05,
            "{subcommand}: {online} and {full}"
        );
    }
}

#[test]
fn a_file_left_on_the_disk_gives_the_same_bytes() {
    let x = three_parts(300, 20.0);
    let by_rows = || x.row_iter().flat_map(|row| row.iter().copied());
    let files = [
        npy(
            "<f4",
            "False",
            "(300, 24)",
            &by_rows().flat_map(|v| (v as f32).to_le_bytes()).collect::<Vec<_>>(),
        ),
        npy(
            ">u2",
            "False",
            "(300, 24)",
            &by_rows().flat_map(|v| (v as u16).to_be_bytes()).collect::<Vec<_>>(),
        ),
        npy(
            "<i4",
            "True",
            "(24, 300)",
            &by_rows().flat_map(|v| (v as i32).to_le_bytes()).collect::<Vec<_>>(),
        ),
    ];
    for (subcommand, result) in
        [("nmf", "weights.csv"), ("ica", "sources.csv"), ("fa", "scores.csv")]
    {
        let directory = TestDirectory::new(subcommand);
        for (index, file) in files.iter().enumerate() {
            directory.put("x.npy", file);
            let results = ["yes", "no"].map(|answer| {
                let said = directory
                    .run(
                        "x.npy",
                        &format!("-k 2 -o out --overwrite --max-iterations 9 --mmap {answer}"),
                    )
                    .unwrap();
                assert_eq!(said.contains("left on the disk"), answer == "yes");
                directory.text(&format!("out/{result}"))
            });
            assert!(results[0] == results[1], "{subcommand}, file {index}");
        }
    }
}

#[test]
fn a_fit_that_was_cut_short_carries_on() {
    for (subcommand, result) in [
        ("nmf", "weights.csv"),
        ("onmf", "weights.csv"),
        ("maxvol", "weights.csv"),
        ("ica", "sources.csv"),
    ] {
        let directory = create_directory_with(subcommand, &three_parts(90, 10.0));
        directory.run("x.csv", "-k 3 -o whole").unwrap();
        // Orthogonal NMF converges on these data in one iteration.
        let limit = usize::from(subcommand != "onmf");
        directory
            .run("x.csv", &format!("-k 3 -o out --checkpoint state --max-iterations {limit}"))
            .unwrap();
        assert!(
            directory
                .run("x.csv", "-k 2 -o other --checkpoint state")
                .unwrap_err()
                .contains("other data, options")
        );
        let said = directory.run("x.csv", "-k 3 -o out --overwrite --checkpoint state").unwrap();
        assert!(said.contains("Carrying on") && !directory.path("state").exists(), "{said}");
        assert!(
            directory.text(&format!("out/{result}")) == directory.text(&format!("whole/{result}")),
            "{subcommand}"
        );

        let before = directory.text("x.csv");
        assert!(
            directory
                .run("x.csv", "-k 3 -o other --checkpoint x.csv")
                .unwrap_err()
                .contains("damaged, or is none")
        );
        assert_eq!(directory.text("x.csv"), before);
    }
}

#[test]
fn a_run_killed_at_any_moment_leaves_its_checkpoint_whole() {
    let directory = create_directory_with("nmf", &three_parts(3000, 10.0));
    let options =
        "-k 8 --solver multiplicative --tolerance 0 --checkpoint state --checkpoint-every 0 -o out";
    let (state, mut last) = (directory.path("state"), Vec::new());
    for pause in 0..12 {
        let mut command =
            directory.command(&format!("nmf x.csv --max-iterations 1000000 {options}"));
        let mut run = command.stderr(Stdio::null()).spawn().unwrap();
        // Most of its time goes to writing checkpoints, so that is where most kills land.
        while fs::read(&state).unwrap_or_default() == last {
            assert!(run.try_wait().unwrap().is_none(), "it rejected the checkpoint");
            thread::sleep(Duration::from_millis(1));
        }
        thread::sleep(Duration::from_micros(370 * pause));
        run.kill().unwrap();
        run.wait().unwrap();
        last = fs::read(&state).unwrap();
        assert_ne!(fit_core::State::load(&last, |_| ()), Err(CheckpointError::Damaged));
    }
    directory.run("x.csv", &format!("{options} --max-iterations 0")).unwrap();
    let iterations = &directory.summary("out")["iterations"];
    directory
        .run(
            "x.csv",
            &format!(
                "-k 8 --solver multiplicative --tolerance 0 -o whole --max-iterations {iterations}"
            ),
        )
        .unwrap();
    assert!(
        iterations.as_u64() >= Some(11)
            && directory.text("out/weights.csv") == directory.text("whole/weights.csv")
    );
}
