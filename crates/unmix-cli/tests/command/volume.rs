//! `unmix minvol` and `unmix maxvol` from files to files.

use crate::common::TestDirectory;
use linalg_core::faer::{Mat, mat};
use linalg_core::multiply;
use nmf_volume::{Solver, Start, VolumeNmf};

const BANDS: &str = "blue,green,red,infrared";

/// Blends of two of three spectra, with at most 80% of any: their shares, and the pixels.
fn scene() -> (Mat<f64>, Mat<f64>) {
    let spectra = mat![[0.9, 0.5, 0.2, 0.1], [0.2, 0.8, 0.7, 0.3], [0.1, 0.2, 0.5, 0.9]];
    let fractions = Mat::from_fn(93, 3, |i, j| {
        [0.0, 0.2 + 0.02 * (i / 3) as f64, 0.8 - 0.02 * (i / 3) as f64][(i + j) % 3]
    });
    let pixels = multiply(fractions.as_ref(), spectra.as_ref());
    (fractions, pixels)
}

fn create_directory(subcommand: &'static str) -> TestDirectory {
    let (directory, (fractions, pixels)) = (TestDirectory::new(subcommand), scene());
    directory.put_table("pixels.csv", BANDS, pixels.as_ref(), |v| v.to_string());
    directory.put_table("shares.csv", "water,grass,soil", fractions.as_ref(), |v| v.to_string());
    directory.put(
        "library.csv",
        format!(
            "name,{BANDS}\nwater,0.9,0.5,0.2,0.1\ngrass,0.2,0.8,0.7,0.3\nsoil,0.1,0.2,0.5,0.9\n"
        ),
    );
    directory
}

#[test]
fn options_give_the_librarys_result() {
    for (subcommand, options, estimator) in [
        (
            "minvol",
            "--lambda 2 --delta 0.5 --threads 7",
            VolumeNmf::min_vol(3).lambda(2.0).delta(0.5),
        ),
        (
            "maxvol",
            "--start vca --seed 2 --starts 2",
            VolumeNmf::max_vol(3).start(Start::Vca).seed(2).best_of(2),
        ),
        (
            "maxvol",
            "--solver admm --max-iterations 20",
            VolumeNmf::max_vol(3).solver(Solver::Admm).max_iterations(20),
        ),
        (
            "maxvol",
            "--normalize --tolerance 1e-3",
            VolumeNmf::normalized_max_vol(3).tolerance(1e-3),
        ),
    ] {
        let (directory, fit) = (create_directory(subcommand), estimator.fit(&scene().1).unwrap());
        let text = directory.run("pixels.csv", &format!("-k 3 -o out {options}")).unwrap();
        assert_eq!(
            text.contains("warning: the fit hit the iteration limit"),
            !fit.report.converged()
        );
        assert!(
            (directory.table("out/components.csv").1 - fit.model.components()).norm_max() < 1e-6,
            "{options}"
        );
        assert!(
            (directory.table("out/weights.csv").1 - &fit.weights).norm_max() < 1e-6,
            "{options}"
        );
    }
}

#[test]
fn a_reference_is_matched_and_scored() {
    let directory = create_directory("minvol");
    let text = directory
        .run("pixels.csv", "-k 3 -o out --reference library.csv --reference-weights shares.csv")
        .unwrap();
    assert!(
        text.contains("Mean spectral angle 0.0") && text.contains("scattering: not refuted"),
        "{text}"
    );
    assert!(directory.summary("out")["abundance_rmse"].as_f64().unwrap() < 1e-3);
    directory.run("pixels.csv", "-k 3 -o again --warm-start out --float f32").unwrap();
    assert!(
        directory
            .run("pixels.csv", "-k 2 -o two --reference library.csv")
            .unwrap()
            .contains("\ncomponent_2 ")
    );
    directory.run("pixels.csv", "-k 3 -o known --fixed library.csv").unwrap();
    let (table, weights) = directory.table("known/weights.csv");
    assert!(
        table.column_names.unwrap() == ["water", "grass", "soil"]
            && (weights - scene().0).norm_max() < 1e-9
    );
}

#[test]
fn one_new_pixel_gets_its_least_squares_weights() {
    for (subcommand, option) in [("minvol", ""), ("maxvol", ""), ("maxvol", "--normalize")] {
        let directory = create_directory(subcommand);
        directory.put("new.csv", format!("{BANDS}\n0.55,0.65,0.45,0.2\n"));
        directory.run("new.csv", &format!("-k 3 -o out --fixed library.csv {option}")).unwrap();
        assert!((directory.table("out/weights.csv").1 - mat![[0.5, 0.5, 0.0]]).norm_max() < 1e-9);
    }
}

#[test]
fn bad_input_is_explained_and_writes_nothing() {
    let directory = create_directory("maxvol");
    directory.put("infinite.csv", "a,b\n1.5,2\n3,inf\n5,1\n");
    for (input, options, cause) in [
        ("infinite.csv", "-k 2", r#"row 2, column 2 ("b")"#),
        ("pixels.csv", "-k 4", "at most 3"),
        ("pixels.csv", "-k 3 --normalize --solver admm", "MaxVol only"),
        ("pixels.csv", "-k 3 --lambda -1", "lambda"),
        (
            "pixels.csv",
            "-k 2 --reference library.csv --reference-weights shares.csv",
            "more than -k",
        ),
        (
            "pixels.csv",
            "-k 3 --reference library.csv --reference-weights pixels.csv",
            "does not match",
        ),
    ] {
        let error = directory.run(input, &format!("{options} -o out")).unwrap_err();
        assert!(error.contains(cause), "{error}");
        assert!(!directory.path("out").exists());
    }
}
