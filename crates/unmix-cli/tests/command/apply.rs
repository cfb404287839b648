//! Saved models: through `unmix apply`, and opened from Rust.

use std::fs;

use linalg_core::Seed;
use linalg_core::faer::Mat;
use unmix_io::{ModelError, ModelFile};

use crate::common::TestDirectory;

const NAMES: &str = "a,b,c,d,e,f";

/// Counts of two parts, and some noise.
fn counts() -> Mat<f64> {
    let draw = |seed, rows, cols| Seed(seed).uniform::<f64>(rows, cols, 0.0, 4.0).to_mat();
    let parts = Mat::from_fn(2, 6, |i, j| f64::from(j % 2 == i) * (2 + j) as f64);
    (draw(1, 80, 2).map(|w| w * w) * parts + draw(2, 80, 6))
        .map(|value| (value - 2.0).max(0.0).round())
}

/// `x.csv`, and in `new.csv` its first rows with the columns reversed, one of text, and one more.
fn create_directory() -> TestDirectory {
    let (directory, x) = (TestDirectory::new("apply"), counts());
    directory.put_table("x.csv", NAMES, x.as_ref(), |value| value.to_string());
    let line = |i: usize| {
        let cells: Vec<String> = (0..6).rev().map(|j| x[(i, j)].to_string()).collect();
        format!("s{i},{},site {i},-7.5\n", cells.join(","))
    };
    directory.put(
        "new.csv",
        "who,f,e,d,c,b,a,site,extra\n".to_owned() + &(0..9).map(line).collect::<String>(),
    );
    directory
}

#[track_caller]
fn assert_starts_alike(
    directory: &TestDirectory,
    table: &str,
    [fitted, applied]: [&str; 2],
    tolerance: f64,
) {
    let (fitted, (new, applied)) = (
        directory.table(&format!("{fitted}/{table}.csv")),
        directory.table(&format!("{applied}/{table}.csv")),
    );
    let difference = (fitted.1.subrows(0, applied.nrows()) - &applied).norm_max();
    assert!(difference <= tolerance * fitted.1.norm_max(), "{table}: {difference}");
    assert_eq!(new.column_names, fitted.0.column_names);
}

#[test]
fn every_command_saves_a_model_that_finds_its_columns_by_name() {
    let directory = create_directory();
    for (run, (fit, table, tolerance)) in [
        ("nmf -k 2", "weights", 1e-9),
        ("nmf -k 2 --tf-idf --drop c", "weights", 1e-9),
        ("nmf -k 2 --log-normalize --loss kl --float f32", "weights", 1e-3),
        ("nmf -k 2 --consensus 3 --columns a..e", "weights", 1e-9),
        ("onmf -k 2 --tf-idf", "labels", 0.0),
        ("onmf -k 2 --log-normalize", "weights", 1e-9),
        ("minvol -k 2", "weights", 1e-6),
        ("maxvol -k 2 --lambda 1e-9", "weights", 1e-3),
        ("fa -k 2 --scores bartlett --missing-codes 3", "scores", 1e-9),
        ("fa -k 2 --log-normalize", "likelihoods", 1e-9),
        ("ica -k 2 --drop f", "sources", 1e-9),
    ]
    .into_iter()
    .enumerate()
    {
        let (fitted, applied) = (format!("fit{run}"), format!("new{run}"));
        directory.unmix(&format!("{fit} x.csv --seed 7 -o {fitted}")).unwrap();
        let said = directory
            .run(&format!("{fitted}/model.unmix"), &format!("new.csv -o {applied}"))
            .unwrap();
        assert!(
            said.contains("Read new.csv: 9 rows") && said.contains("the model lacks"),
            "{said}"
        );
        assert_starts_alike(&directory, table, [&fitted, &applied], tolerance);
        assert_eq!(
            directory.table(&format!("{applied}/{table}.csv")).0.row_names.unwrap()[8],
            "s8"
        );
        let options = open(&directory, &fitted).entry::<serde_json::Value>("options").unwrap();
        assert_eq!(options.unwrap()["seed"], 7, "{fit}");
    }
}

fn open(directory: &TestDirectory, run: &str) -> ModelFile {
    ModelFile::from_bytes(&fs::read(directory.path(run).join("model.unmix")).unwrap()).unwrap()
}

#[test]
fn rust_gets_a_preprocessed_model_only_with_its_steps() {
    let directory = create_directory();
    directory.unmix("nmf x.csv -k 2 --tf-idf --drop b -o fit").unwrap();
    let file = open(&directory, "fit");
    assert!(matches!(file.model::<nmf_mu::Model<f64>>(), Err(ModelError::NeedsPreprocessing)));
    let pipeline = file.pipeline::<nmf_mu::Model<f64>>().unwrap();
    let weights = pipeline.apply(directory.table("x.csv").0, |model, rows| model.transform(rows));
    assert!((weights.unwrap().unwrap() - directory.table("fit/weights.csv").1).norm_max() < 1e-9);

    directory.unmix("ica x.csv -k 2 -o plain").unwrap();
    let sources =
        open(&directory, "plain").model::<ica::Model>().unwrap().transform(&counts()).unwrap();
    assert!((sources - directory.table("plain/sources.csv").1).norm_max() < 1e-9);
}

#[test]
fn damaged_preprocessing_is_rejected() {
    let directory = create_directory();
    directory.unmix("nmf x.csv -k 2 --tf-idf --drop b -o fit").unwrap();
    let edits: [fn(&mut ModelFile); 4] = [
        |file| _ = file.arrays.0.remove("preprocessing/idf"),
        |file| {
            _ = file
                .arrays
                .0
                .insert("preprocessing/idf".into(), fit_core::Array::vector(&[-1.0; 5]))
        },
        |file| _ = file.metadata.insert("columns".into(), r#"["a"]"#.into()),
        |file| {
            _ = file
                .metadata
                .insert("input".into(), r#"{"picked":{"from":6,"places":[0,1,2,3,9]}}"#.into())
        },
    ];
    for edit in edits {
        let mut file = open(&directory, "fit");
        edit(&mut file);
        directory.put("bad.unmix", file.to_bytes().unwrap());
        assert!(directory.run("bad.unmix", "x.csv -o out").unwrap_err().contains("must be"));
    }
    assert!(directory.run("x.csv", "fit -o out").unwrap_err().contains("not a whole model file"));
}

#[test]
fn columns_that_cannot_be_matched_are_rejected_with_the_remedy() {
    let (directory, x) = (create_directory(), counts());
    directory.unmix("nmf x.csv -k 2 -o fit").unwrap();
    directory.put_table("renamed.csv", "A,b,c,d,e,f", x.as_ref(), |value| value.to_string());
    let said = directory.run("fit", "renamed.csv -o out").unwrap_err();
    assert!(said.contains("1 of the model's 6 columns") && said.contains("\"a\""), "{said}");
    directory.run("fit", "renamed.csv -o placed --by-position").unwrap();
    assert_starts_alike(&directory, "weights", ["fit", "placed"], 1e-9);

    let zeroed = Mat::from_fn(80, 6, |i, j| if j == 0 { 0.0 } else { x[(i, j)] });
    directory.put_table("zeroed.csv", NAMES, zeroed.as_ref(), |value| value.to_string());
    directory.run("fit", "zeroed.csv -o zeroed").unwrap();
    assert!(
        directory
            .run("fit", "renamed.csv -o absent --absent-as-zero")
            .unwrap()
            .contains("zeros: 1")
    );
    assert_starts_alike(&directory, "weights", ["zeroed", "absent"], 0.0);

    directory.put_array("narrow.npy", x.subcols(0, 5));
    assert!(
        directory
            .run("fit", "narrow.npy -o out")
            .unwrap_err()
            .contains("5 columns, and the model needs 6")
    );
    assert!(
        directory
            .run("fit", "x.csv -o out --remove 1")
            .unwrap_err()
            .contains("not for a model of kind nmf")
    );
    assert!(!directory.path("out").exists());
}

#[test]
fn a_transposition_and_a_choice_by_number_are_remembered() {
    let (directory, x) = (create_directory(), counts());
    directory.put_array("wide.npy", x.transpose());
    directory.put_array("tall.npy", x.as_ref());
    directory.unmix("nmf wide.npy -k 2 --transpose --drop 2 -o fit").unwrap();
    assert_eq!(
        directory.table("fit/components.csv").0.column_names.unwrap()[..2],
        ["column_1", "column_3"]
    );
    assert!(directory.run("fit", "tall.npy -o tall").unwrap_err().contains("--transpose=no"));
    for (options, output) in [("wide.npy", "wide"), ("tall.npy --transpose=no", "tall")] {
        directory.run("fit", &format!("{options} -o {output}")).unwrap();
        assert_starts_alike(&directory, "weights", ["fit", output], 1e-9);
    }
}

#[test]
fn the_options_for_new_data_of_each_command_take_the_same_steps() {
    let directory = create_directory();
    for (command, table) in [("onmf", "weights"), ("ica", "sources")] {
        directory.unmix(&format!("{command} x.csv -k 2 --tf-idf --drop b -o {command}")).unwrap();
        directory.unmix(&format!("apply {command} new.csv -o new-{command}")).unwrap();
        assert_starts_alike(&directory, table, [command, &format!("new-{command}")], 1e-9);
    }
    directory.unmix("fa x.csv -k 1 --log-normalize --drop b -o fa").unwrap();
    directory.unmix("fa x.csv -k 1 --log-normalize --drop b --score new.csv -o new-fa").unwrap();
    assert_starts_alike(&directory, "scores", ["fa", "new-fa"], 1e-9);
}

#[test]
fn a_recording_is_rebuilt_without_chosen_sources() {
    let directory = create_directory();
    directory.unmix("ica x.csv --remove 1,3 -o fit").unwrap();
    directory.run("fit", "new.csv --remove 3,1 -o clean").unwrap();
    assert_starts_alike(&directory, "cleaned", ["fit", "clean"], 1e-9);
    assert!(directory.run("fit", "x.csv --remove 7 -o out").unwrap_err().contains("only 6"));
}

#[test]
fn ratings_that_are_not_stored_stay_missing_in_the_fit_and_after() {
    let (directory, truth) =
        (TestDirectory::new("apply"), Mat::from_fn(12, 8, |i, j| ((1 + i % 3) * (2 + j)) as f64));
    let stored = (0..96).map(|index| (index / 8, index % 8)).filter(|(i, j)| (i + j) % 4 != 0);
    let lines: String =
        stored.map(|(i, j)| format!("{} {} {}\n", i + 1, j + 1, truth[(i, j)])).collect();
    directory
        .put("r.mtx", format!("%%MatrixMarket matrix coordinate real general\n12 8 72\n{lines}"));
    let said = directory.unmix("nmf r.mtx -k 1 --unstored-missing --impute -o fit").unwrap();
    assert!(said.contains("Missing values: 24 (25.000%)"), "{said}");
    directory.run("fit", "r.mtx --impute -o again").unwrap();
    for run in ["fit", "again"] {
        assert!(
            (directory.table(&format!("{run}/imputed.csv")).1 - &truth).norm_max() < 0.05,
            "{run}"
        );
    }
    assert!(
        directory
            .unmix("rank r.mtx -k 1..2 --unstored-missing")
            .unwrap()
            .contains("Missing values: 24")
    );
}

#[test]
fn the_stored_files_of_version_1_apply() {
    let directory = TestDirectory::new("apply");
    directory.put("row.csv", "0.9,0.4,0.7,1.1,0.6\n");
    let tables = ["weights", "weights", "weights", "sources", "scores"];
    for (bytes, table) in crate::stored_models::version_1::FILES.into_iter().zip(tables) {
        directory.put("model.unmix", bytes);
        directory.run("model.unmix", "row.csv -o out --overwrite").unwrap();
        let (file, actual) =
            (ModelFile::from_bytes(bytes).unwrap(), directory.table(&format!("out/{table}.csv")).1);
        let expected = file.arrays.shaped("test/expected", &[2]).unwrap();
        assert!((0..2).all(|j| (actual[(0, j)] - expected[j]).abs() < 1e-7), "{}", file.kind());
    }
}
