//! `unmix nmf` from files to files.

use crate::common::{TestDirectory, npy, read_table};
use std::fs;
use std::path::Path;

use nmf_mu::faer::MatRef;
use nmf_mu::{Loss, Nmf, PenaltyUnits, Solver, Start};

const DIGITS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sample/digits.csv");
const SMALL: &str = "name,x,y,z\nann,1.5,0,3\nbo,0,2.5,1\ncy,3,5.5,8\ndi,4,1,0.5\n";

/// A directory holding `small.csv`.
fn create_directory() -> TestDirectory {
    let directory = TestDirectory::new("nmf");
    directory.put("small.csv", SMALL);
    directory
}

#[test]
fn the_sample_is_factorised_and_the_summary_is_true() {
    let directory = create_directory();
    let messages = directory.run(DIGITS, "-k 10 -o out").unwrap();
    assert!(messages.contains("1797 rows × 64 columns") && !messages.contains("warning"));
    let (data, x) = read_table(Path::new(DIGITS));
    let ((weights, w), (components, h)) =
        (directory.table("out/weights.csv"), directory.table("out/components.csv"));
    assert_eq!(
        (&weights.row_names, &components.column_names),
        (&data.row_names, &data.column_names)
    );
    assert_eq!(weights.column_names, components.row_names);
    assert_eq!(weights.column_names.unwrap()[9], "component_10");

    let (summary, residual) = (directory.summary("out"), (&x - w * h).norm_l2());
    let number = |key: &str| summary[key].as_f64().unwrap();
    assert!(
        (number("relative_error") - residual / x.norm_l2()).abs() < 1e-12
            && number("relative_error") < 0.33
    );
    assert!((number("objective") / (0.5 * residual * residual) - 1.0).abs() < 1e-10);
    assert_eq!(summary["converged"], true);
    assert_eq!(number("iterations") as usize + 1, summary["history"].as_array().unwrap().len());
    assert!(summary["seconds"].is_f64());
}

#[test]
fn options_give_the_librarys_result() {
    let directory = create_directory();
    let by_rows = read_table(Path::new(DIGITS)).1.transpose().to_owned();
    let nmf = || Nmf::new(3);
    let cases = [
        (
            "--loss kl --start vca --seed 4 --tolerance 0.01",
            nmf().loss(Loss::KullbackLeibler).start(Start::Vca).seed(4).tolerance(0.01),
        ),
        (
            "--loss 1.5 --solver multiplicative --max-iterations 4",
            nmf().loss(Loss::Beta(1.5)).solver(Solver::Multiplicative).max_iterations(4),
        ),
        (
            "--solver hals --starts 3 --factor-change 0.05",
            nmf().solver(Solver::Hals).best_of(3).factor_change(0.05),
        ),
        (
            "--l1-weights 0.1 --l2-components 0.2 --error-target 0.6",
            nmf().l1_weights(0.1).l2_components(0.2).error_target(0.6),
        ),
        (
            "--l2-weights 9 --l1-components 7 --absolute-penalties",
            nmf().l2_weights(9.0).l1_components(7.0).penalty_units(PenaltyUnits::Absolute),
        ),
    ];
    for (options, nmf) in cases {
        directory.run(DIGITS, &format!("-k 3 -o out --overwrite {options}")).unwrap();
        assert!(
            directory.table("out/weights.csv").1 == nmf.fit(by_rows.transpose()).unwrap().weights,
            "{options}"
        );
    }
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let directory = create_directory();
    let [one, seven] = [1, 7].map(|threads| {
        directory.run(DIGITS, &format!("-k 20 -o out --overwrite --threads {threads}")).unwrap();
        directory.text("out/weights.csv") + &directory.text("out/components.csv")
    });
    assert!(one == seven);
}

#[test]
fn every_format_and_unit_gives_the_same_components() {
    let directory = create_directory();
    let x = directory.table("small.csv").1;
    let floats = |matrix: MatRef<'_, f64>| -> Vec<u8> {
        matrix
            .row_iter()
            .flat_map(|row| row.iter().flat_map(|&v| (v as f32).to_le_bytes()))
            .collect()
    };
    directory.put("tiny.npy", npy("<f4", "False", "(4, 3)", &floats((&x * 1e-12).as_ref())));
    directory.put("fortran.npy", npy("<f4", "True", "(4, 3)", &floats(x.transpose())));
    directory.put(
        "excel.csv",
        format!("\u{feff}{}", SMALL.replace(',', ";").replace('.', ",").replace('\n', "\r\n")),
    );

    let integers =
        |values: &[i32]| values.iter().flat_map(|v| v.to_le_bytes()).collect::<Vec<u8>>();
    let mut archive = zip::ZipWriter::new(fs::File::create(directory.path("sparse.npz")).unwrap());
    for (name, bytes) in [
        ("format", npy("|S3", "False", "()", b"csc")),
        ("shape", npy("<i4", "False", "(2,)", &integers(&[4, 3]))),
        ("indptr", npy("<i4", "False", "(4,)", &integers(&[0, 4, 8, 12]))),
        ("indices", npy("<i4", "False", "(12,)", &integers(&[0, 1, 2, 3].repeat(3)))),
        ("data", npy("<f4", "False", "(12,)", &floats(x.transpose()))),
    ] {
        archive
            .start_file(format!("{name}.npy"), zip::write::SimpleFileOptions::default())
            .unwrap();
        std::io::Write::write_all(&mut archive, &bytes).unwrap();
    }
    archive.finish().unwrap();

    directory.run("small.csv", "-k 2 -o clean").unwrap();
    for input in ["tiny.npy", "fortran.npy", "excel.csv", "sparse.npz"] {
        directory.run(input, "-k 2 -o out --overwrite").unwrap();
        let difference =
            directory.table("out/components.csv").1 - directory.table("clean/components.csv").1;
        assert!(difference.norm_max() < 1e-3, "{input}");
    }
    assert!(
        directory
            .text("out/weights.csv")
            .starts_with("\"sample\",\"component_1\",\"component_2\"\n\"row_1\",")
    );
}

#[test]
fn fixed_components_give_the_weights_of_new_rows_in_either_precision() {
    let directory = create_directory();
    directory.run("small.csv", "-k 2 -o fit").unwrap();
    directory.put("new.csv", "name,x,y,z\ncy,3,5.5,8\nann,1.5,0,3\n");
    directory.run("new.csv", "-k 2 -o new --fixed fit/components.csv --float f32").unwrap();
    let (fitted, new) =
        (directory.table("fit/weights.csv").1, directory.table("new/weights.csv").1);
    assert!(
        (new.row(0) - fitted.row(2)).norm_max() < 1e-5
            && (new.row(1) - fitted.row(0)).norm_max() < 1e-5
    );
    assert_eq!(directory.summary("new")["float"], "f32");

    directory.put("known.csv", "name,x,y,z\nsoil,2.5,0,7\n");
    directory.run("small.csv", "-k 2 -o known --fixed known.csv").unwrap();
    let (labels, components) = directory.table("known/components.csv");
    assert_eq!(labels.row_names.unwrap(), ["soil", "component_2"]);
    assert_eq!(components.row(0), directory.table("known.csv").1.row(0));

    directory.put("swapped.csv", "name,y,x,z\ncy,5.5,3,8\n");
    let error = directory.run("swapped.csv", "-k 2 -o bad --fixed fit/components.csv").unwrap_err();
    assert!(error.contains("its column 1 (\"x\") is \"y\" in the data"), "{error}");
}

#[test]
fn a_fit_that_is_cut_short_warns_and_can_be_carried_on() {
    let directory = create_directory();
    let messages = directory.run(DIGITS, "-k 5 -o out --max-iterations 2").unwrap();
    assert!(messages.contains("warning: the fit hit the iteration limit before it converged"));
    let first = directory.summary("out");
    assert_eq!((&first["converged"], &first["iterations"]), (&false.into(), &2.into()));

    directory.run(DIGITS, "-k 5 -o out --overwrite --warm-start out").unwrap();
    let second = directory.summary("out");
    assert!(
        (second["history"][0].as_f64().unwrap() / first["objective"].as_f64().unwrap() - 1.0).abs()
            < 1e-10
    );
    assert_eq!(second["converged"], true);
    assert!(
        directory
            .run(DIGITS, "-k 5 -o timed --time-limit 0")
            .unwrap()
            .contains("hit the time limit")
    );
    assert!(
        directory
            .run("small.csv", "-k 1 -o dead --l1-weights 50")
            .unwrap()
            .contains("\"component_1\" explains nothing")
    );
}

#[test]
fn bad_input_is_explained_and_writes_nothing() {
    let directory = create_directory();
    directory.put("negative.csv", SMALL.replace("5.5", "-5.5"));
    directory.put("gap.csv", SMALL.replace("2.5", "inf"));
    directory.put("minute.csv", "x,y\n1e-60,2e-60\n3e-60,1e-60\n");
    for (input, options, words) in [
        (
            "negative.csv",
            "-k 1",
            "1 negative value, the first (-5.5) in row 3 (\"cy\"), column 2 (\"y\"); NMF needs values of zero or more: pass --clip-negative",
        ),
        (
            "gap.csv",
            "-k 1",
            "1 missing or infinite value, the first (inf) in row 2 (\"bo\"), column 2 (\"y\")",
        ),
        ("absent.csv", "-k 1", "absent.csv"),
        ("minute.csv", "-k 1 --float f32", "outside the range of f32"),
        ("small.csv", "-k 0", "k must be between 1 and 4096"),
        ("small.csv", "-k 1000000000000", "k must be between 1 and 4096"),
        ("small.csv", "-k 4 --start nndsvd", "allows k up to 3"),
        ("small.csv", "-k 1 --tolerance -1", "--tolerance must be"),
        ("small.csv", "-k 1 --loss squared", "expected frobenius, kl, is or a number"),
        ("small.csv", "-k 1 --threads 0", "--threads"),
        ("small.csv", "-k 4 --fixed negative.csv", "negative.csv has 1 negative"),
        ("small.csv", "-k 2 --fixed small.csv", "k must be at least 4"),
    ] {
        let error = directory.run(input, &format!("{options} -o out")).unwrap_err();
        assert!(error.contains(words), "{error}");
        assert!(!directory.path("out").exists());
    }
    directory.run("negative.csv", "-k 1 -o out --clip-negative").unwrap();
}

#[test]
fn an_earlier_result_is_not_replaced_unasked() {
    let directory = create_directory();
    directory.run("small.csv", "-k 1 -o out").unwrap();
    let earlier = directory.text("out/weights.csv");
    assert!(directory.run("small.csv", "-k 2 -o out").unwrap_err().contains("--overwrite"));
    directory.run("small.csv", "-k 0 -o out --overwrite").unwrap_err();
    assert_eq!(directory.text("out/weights.csv"), earlier);
}
