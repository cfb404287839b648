//! What every command shares: the options for input and output, help, and Ctrl-C.

use std::fs;

use linalg_core::Seed;
use linalg_core::faer::Mat;
use serde_json::{Value, json};

use crate::common::{TestDirectory, listing};

const COMMANDS: [&str; 9] =
    ["nmf", "onmf", "minvol", "maxvol", "rank", "fa", "ica", "apply", "completions"];

fn data() -> Mat<f64> {
    let draw = |seed, rows, cols| Seed(seed).uniform::<f64>(rows, cols, 0.05, 1.0).to_mat();
    draw(1, 40, 2) * draw(2, 2, 6) + draw(3, 40, 6) * 0.2
}

fn create_directory() -> TestDirectory {
    let directory = TestDirectory::new("nmf");
    directory.put_table("x.csv", "a,b,c,d,e,f", data().as_ref(), |value| value.to_string());
    directory.put_array("x.npy", data().as_ref());
    directory
}

#[test]
fn arrays_hold_what_the_tables_do_and_their_names_are_kept() {
    let directory = create_directory();
    for command in [
        "nmf -k 2 --impute",
        "onmf -k 2",
        "minvol -k 2",
        "rank -k 1..2",
        "fa -k 2 --implied",
        "fa",
        "ica --remove 1",
    ] {
        for format in ["csv", "npy"] {
            _ = fs::remove_dir_all(directory.path(format));
            directory.unmix(&format!("{command} x.csv --format {format} -o {format}")).unwrap();
        }
        let names: Value = serde_json::from_str(&directory.text("npy/names.json")).unwrap();
        let files = listing(&directory.path("csv"));
        let stems: Vec<_> = files.iter().filter_map(|name| name.strip_suffix(".csv")).collect();
        assert_eq!(stems.len(), names.as_object().unwrap().len(), "{command}");
        for stem in stems {
            let options = unmix_io::ReadOptions { row_names: Some(true), ..Default::default() };
            let table =
                unmix_io::read(&directory.path(&format!("csv/{stem}.csv")), &options).unwrap();
            let array = directory.table(&format!("npy/{stem}.npy")).1;
            assert_eq!(
                format!("{:?}", crate::common::matrix_of(&table)),
                format!("{array:?}"),
                "{stem}"
            );
            assert_eq!(names[stem]["columns"], json!(table.column_names));
            assert!(names[stem]["rows"] == json!(table.row_names) || table.rows == 40);
        }
    }
    directory.run("x.csv", "-k 2 -o first --format npy").unwrap();
    directory.run("x.csv", "-k 2 -o second --warm-start first --max-iterations 0").unwrap();
    assert!(directory.summary("second")["relative_error"].as_f64() < Some(0.2));
    let said = directory.run("x.csv", "-k 2 -o first --overwrite").unwrap();
    assert!(
        said.contains("left from an earlier run in first: components.npy, names.json, weights.npy")
    );
    assert!(
        directory
            .run("x.csv", "-k 2 -o third --warm-start first")
            .unwrap_err()
            .contains("has both")
    );
}

#[test]
fn names_from_files_and_a_choice_among_them_reach_the_results() {
    let directory = create_directory();
    directory.put("genes.txt", "A\nB\n=C\nD\nE\nF\n");
    directory.put("wanted.txt", "F\n=C\nA\nB\n");
    directory.put("cells.txt", (0..40).map(|i| format!("c{i}\n")).collect::<String>());
    let options = "-k 2 --column-names genes.txt --sample-names cells.txt --columns-from wanted.txt --drop B --drop-rows c0..c2";
    let said = directory.run("x.npy", &format!("{options} -o out")).unwrap();
    let line = "x.npy: 37 rows × 3 columns; rows named from cells.txt; rows left out: 3; columns named from genes.txt; columns left out: 3";
    assert!(
        said.starts_with(&format!("Read {line}\n")) && directory.summary("out")["input"] == line,
        "{said}"
    );
    assert!(
        directory.text("out/components.csv").starts_with("\"component\",\"A\",\"'=C\",\"F\"\n")
    );
    assert_eq!(directory.table("out/weights.csv").0.row_names.unwrap()[0], "c3");

    directory
        .put_array("cut.npy", Mat::from_fn(37, 3, |i, j| data()[(i + 3, [0, 2, 5][j])]).as_ref());
    directory.run("cut.npy", "-k 2 -o cut").unwrap();
    assert_eq!(directory.table("cut/weights.csv").1, directory.table("out/weights.csv").1);
}

#[test]
fn a_table_of_genes_by_samples_is_transposed_without_its_column_of_text() {
    let directory = TestDirectory::new("nmf");
    directory.put(
        "g.tsv",
        "gene\tabout\ts1\ts2\ts3\nCD4\ta receptor\t1\t2\t4\nLYZ\tan enzyme\t3\t6\t12\n",
    );
    assert!(directory.run("g.tsv", "-k 1 --transpose -o out").unwrap_err().contains("--drop-rows"));
    directory.run("g.tsv", "-k 1 --transpose --id-column about -o long").unwrap();
    assert_eq!(directory.table("long/components.csv").0.column_names.unwrap()[1], "an enzyme");
    directory.run("g.tsv", "-k 1 --transpose --drop-rows about -o out").unwrap();
    let (weights, components) =
        (directory.table("out/weights.csv"), directory.table("out/components.csv"));
    assert_eq!(weights.0.row_names.unwrap(), ["s1", "s2", "s3"]);
    assert_eq!(components.0.column_names.unwrap(), ["CD4", "LYZ"]);
    assert!(((weights.1 * components.1)[(2, 1)] - 12.0).abs() < 1e-6);
}

#[test]
fn known_components_may_have_the_columns_that_are_dropped() {
    let directory = create_directory();
    directory.put("known.csv", "name,a,b,c,d,e,f\nflat,1,9,2,3,4,5\n");
    for input in ["x.csv --drop b", "x.npy --drop 2"] {
        directory.unmix(&format!("nmf {input} -k 2 --fixed known.csv -o out --overwrite")).unwrap();
        assert!(directory.text("out/components.csv").contains("\"flat\",1.0,2.0,3.0,4.0,5.0\n"));
    }
    directory.unmix("apply out x.npy -o new").unwrap();
    assert_eq!(directory.table("new/weights.csv").0.column_names.unwrap(), ["flat", "component_2"]);
}

#[test]
fn the_same_fit_gives_the_same_model_file() {
    let directory = create_directory();
    let files = [1, 2, 7].map(|threads| {
        directory
            .run("x.csv", &format!("-k 2 --tf-idf --drop a --threads {threads} -o {threads}"))
            .unwrap();
        fs::read(directory.path(&format!("{threads}/model.unmix"))).unwrap()
    });
    assert!(files[0] == files[1] && files[0] == files[2]);
}

#[test]
fn options_that_do_not_suit_the_file_are_rejected() {
    let directory = create_directory();
    directory.put("gap.csv", "name,a,b,c\nx,1,2,3\ny,4,5,\n");
    directory.put("seven.txt", "gene\nA\nB\nC\nD\nE\nF\n");
    for (input, options, cause) in [
        (
            "x.npy",
            "--column-names seven.txt",
            "6 columns, but seven.txt has 7 names; remove its heading",
        ),
        ("x.npy", "--sample-names none.txt", "none.txt"),
        ("x.csv", "--drop z", "x.csv: there is no column \"z\""),
        ("x.npy", "--id-column 2", "not a column of a table"),
        ("gap.csv", "--drop a --tf-idf", "row \"y\", column \"c\" holds NaN"),
        ("x.csv", "--drop-rows 41", "a number from 1 to 40"),
        ("x.csv", "--image-shape 2x2", "calls for 4 columns, but there are 6"),
        ("x.csv", "--scene-shape 6x6", "its 40 rows"),
        ("x.npy", "--header yes", "x.npy: --header applies only to .csv, .tsv, .txt files"),
        ("x.csv", "--mmap yes", "--mmap yes applies only to .npy files"),
        ("x.npy", "--mmap yes --tf-idf", "need the data in memory"),
        ("x.npy", "--mmap yes --drop 1", "need the data in memory"),
        ("x.csv", "--tf-idf --log-normalize", "cannot be used with"),
    ] {
        let said = directory.run(input, &format!("-k 2 -o out {options}")).unwrap_err();
        assert!(said.contains(cause) && !directory.path("out").exists(), "{said}");
    }
}

/// An example may fail for want of its file, but not in its options.
#[test]
fn every_command_has_examples_that_parse() {
    let directory = TestDirectory::new("help");
    for command in COMMANDS.into_iter().chain([""]) {
        let help = directory.unmix(&format!("{command} --help")).unwrap();
        let examples = help.split_once("Examples:\n").unwrap().1.lines();
        let examples: Vec<_> = examples.filter_map(|line| line.strip_prefix("  unmix ")).collect();
        assert!(examples.len() > 1, "{command}");
        for example in examples {
            let words = example.split("  ").next().unwrap().split(" >").next().unwrap();
            let said = directory.unmix(words).err().unwrap_or_default();
            assert!(!said.contains("--help"), "{example}: {said}");
        }
    }
}

#[test]
fn completions_know_the_commands_and_their_options() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = TestDirectory::new("completions").run(shell, "").unwrap();
        assert!(COMMANDS.iter().chain(&["absent-as-zero"]).all(|word| script.contains(word)));
    }
}

#[test]
fn results_go_to_standard_output_and_messages_to_standard_error() {
    let output =
        create_directory().command("nmf x.csv -k 2 -o out --max-iterations 1").output().unwrap();
    let [results, messages] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(results.starts_with("The fit hit") && results.lines().count() == 2, "{results}");
    // There is no progress bar, since this is no terminal.
    let starts: Vec<_> = messages.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(starts, ["Read", "warning:"]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_keeps_the_fit_so_far() {
    use std::process::{Command, Stdio};

    let directory = create_directory();
    for fit in ["nmf -k 3 --solver multiplicative", "minvol -k 3", "ica --solver fastica"] {
        // Each start ends, but there is no end to the starts.
        let line = format!("{fit} x.csv --starts 100000 --checkpoint state -o out --overwrite");
        let mut run =
            directory.command(&line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while !directory.path("state").exists() {
            assert!(run.try_wait().unwrap().is_none(), "{fit} ended by itself");
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        Command::new("sh").args(["-c", &format!("kill -INT {}", run.id())]).status().unwrap();
        assert_eq!(run.wait().unwrap().code(), Some(130), "{fit}");
        let summary = directory.summary("out");
        assert!(summary["stop"] == "cancelled" && summary["converged"] == false, "{fit}");
        let said = directory.unmix("apply out x.csv -o applied --overwrite").unwrap();
        assert!(said.contains("ended before it converged"), "{said}");
        fs::remove_file(directory.path("state")).unwrap();
    }
}

#[cfg(not(feature = "mpi"))]
#[test]
fn a_build_without_mpi_says_how_to_get_it() {
    let rejection = TestDirectory::new("nmf").run("x.npy", "-k 2 -o out --mpi").unwrap_err();
    assert!(rejection.contains("built with `--features mpi`"), "{rejection}");
}

#[test]
fn a_result_never_replaces_an_input() {
    let directory = create_directory();
    let text = directory.text("x.csv");
    for (command, name) in [("fa", "scores"), ("nmf", "weights"), ("ica", "sources")] {
        directory.put(&format!("{name}.csv"), &text);
        let error = directory.unmix(&format!("{command} {name}.csv -k 2 -o . --overwrite"));
        assert!(error.unwrap_err().contains("is an input"), "{command}");
        assert_eq!(directory.text(&format!("{name}.csv")), text);
    }
}

#[test]
fn a_model_of_images_rejects_another_shape_and_its_report_is_not_left_unmentioned() {
    let directory = create_directory();
    directory.run("x.csv", "-k 2 --image-shape 2x3 -o out").unwrap();
    let apply = |shape| {
        directory.unmix(&format!("apply out x.csv --image-shape {shape} -o out --overwrite"))
    };
    assert!(apply("3x2").unwrap_err().contains("the model's are 3 wide, 2 high"));
    assert!(
        apply("2x3").unwrap().contains("left from an earlier run in out: model.unmix, report.html")
    );
}
