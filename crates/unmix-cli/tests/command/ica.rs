//! `unmix ica` from files to files.

use std::fs::File;

use crate::common::TestDirectory;
use ica::{Contrast, Density, Ica, Solver};
use linalg_core::faer::Mat;
use linalg_core::{Seed, dot, multiply};
use unmix_io::{Storage, Values, write_wav};

const SAMPLES: usize = 3000;
const NAMES: &str = "Fz,Cz,Pz";

/// Two super-Gaussian sources and a flat one, and their mixture.
fn signals() -> (Mat<f64>, Mat<f64>) {
    let draws = Seed(1).uniform::<f64>(SAMPLES, 3, -1.0, 1.0);
    let sources = Mat::from_fn(SAMPLES, 3, |t, j| draws[(t, j)].powi([5, 7, 1][j]));
    let mixed = multiply(sources.as_ref(), Seed(2).uniform::<f64>(3, 3, -50.0, 50.0).as_mat());
    (sources, mixed)
}

/// A directory holding the mixture as `eeg.csv`.
fn create_directory() -> TestDirectory {
    let directory = TestDirectory::new("ica");
    directory.put_table("eeg.csv", NAMES, signals().1.as_ref(), |v| v.to_string());
    directory
}

fn audio(directory: &TestDirectory, name: &str) -> Vec<f32> {
    let audio = unmix_io::read(&directory.path(name), &Default::default()).unwrap();
    assert_eq!((audio.rows, audio.sample_rate), (SAMPLES, Some(8000)));
    let Values::F32(Storage::Dense { values, .. }) = audio.values else { panic!("not sound") };
    values
}

#[test]
fn options_give_the_librarys_result() {
    let (directory, x, ica) = (create_directory(), signals().1, Ica::new);
    for (options, ica) in [
        ("", ica()),
        ("-k 2 --seed 3 --starts 3", ica().components(2).seed(3).best_of(3)),
        ("--rank 2 --tolerance 1e-3", ica().rank(2).tolerance(1e-3)),
        ("--solver picard --density sech", ica().solver(Solver::Picard(Density::Sech))),
        ("--solver infomax", ica().solver(Solver::Infomax(Density::Extended))),
        (
            "--solver plain-infomax --density logistic",
            ica().solver(Solver::PlainInfomax(Density::Logistic)),
        ),
        ("--solver fastica --contrast exp", ica().solver(Solver::FastIca(Contrast::Exp))),
        ("--solver deflation --contrast cube", ica().solver(Solver::Deflation(Contrast::Cube))),
        ("--solver sobi --lags 5", ica().solver(Solver::Sobi { lag_count: 5 })),
        ("--solver jade --threads 7", ica().solver(Solver::Jade)),
    ] {
        directory.run("eeg.csv", &format!("-o out --overwrite {options}")).unwrap();
        let fit = ica.fit(&x).unwrap();
        assert_eq!(directory.table("out/mixing.csv").1, fit.model.mixing(), "{options}");
        assert_eq!(directory.table("out/unmixing.csv").1, fit.model.unmixing(), "{options}");
        assert_eq!(
            directory.table("out/sources.csv").1,
            fit.model.transform(&x).unwrap(),
            "{options}"
        );
        let (table, components) = directory.table("out/components.csv");
        assert_eq!(components.col_as_slice(1), fit.model.kurtosis());
        assert_eq!(table.columns, 2 + usize::from(fit.stability.is_some()));
        assert_eq!(directory.summary("out")["iterations"], fit.report.iterations);
    }
}

#[test]
fn sound_files_come_apart_into_sound_files() {
    let (directory, (sources, mixed)) = (create_directory(), signals());
    for (name, first, count) in [("desk.wav", 0, 1), ("pair.wav", 1, 2)] {
        let sample = |t, j| (mixed[(t, first + j)] / 200.0) as f32;
        write_wav(File::create(directory.path(name)).unwrap(), 8000, (SAMPLES, count), sample)
            .unwrap();
    }
    directory.run("desk.wav", "pair.wav -o out --remove 1,2,3").unwrap();
    assert_eq!(
        directory.table("out/mixing.csv").0.row_names.unwrap(),
        ["desk", "pair_1", "pair_2"]
    );
    let actual = [1, 2, 3].map(|number| audio(&directory, &format!("out/source_{number}.wav")));
    for truth in (0..3).map(|j| sources.col_as_slice(j)) {
        let cosine = |actual: &Vec<f32>| {
            dot(truth, actual).abs() / (dot(truth, truth) * dot(actual, actual)).sqrt()
        };
        assert!(actual.iter().any(|actual| cosine(actual) > 0.99));
    }
    // Only the means are left.
    assert!(audio(&directory, "out/cleaned.wav").iter().all(|value| value.abs() < 0.01));

    let messages = directory.run("desk.wav", "pair.wav -o out --overwrite -k 2").unwrap();
    assert!(messages.contains("earlier run in out: cleaned.wav, source_3.wav"), "{messages}");
}

#[test]
fn a_separation_applies_to_other_data_in_either_precision() {
    let (directory, x) = (create_directory(), signals().1);
    directory.run("eeg.csv", "-o fit --remove 2").unwrap();
    directory.put_table("later.csv", NAMES, x.subrows(100, 50), |v| v.to_string());
    let messages = directory
        .unmix("apply fit later.csv -o new --remove 2 --float f32 --compare fit/mixing.csv")
        .unwrap();
    for name in ["sources.csv", "cleaned.csv"] {
        let (all, later) =
            (directory.table(&format!("fit/{name}")).1, directory.table(&format!("new/{name}")).1);
        assert!((all.subrows(100, 50) - later).norm_max() < 1e-4, "{name}");
    }
    let index = messages.lines().find_map(|line| line.strip_prefix("Amari index: ")).unwrap();
    assert!(index.parse::<f64>().unwrap() < 1e-12);
}

#[test]
fn a_referenced_recording_with_few_decimals_is_reduced_to_its_rank() {
    let (directory, x) = (create_directory(), signals().1);
    let referenced =
        Mat::from_fn(
            SAMPLES,
            4,
            |t, j| if j == 3 { 7.5 } else { x[(t, j)] - x.row(t).sum() / 3.0 },
        );
    directory
        .put_table("referenced.csv", "Fz,Cz,Pz,dead", referenced.as_ref(), |v| format!("{v:.2}"));
    let messages = directory.run("referenced.csv", "-o out").unwrap();
    assert!(
        messages.contains("have rank 2") && messages.contains(r#"no signal in column 4 ("dead")"#),
        "{messages}"
    );
    assert_eq!(directory.summary("out")["components"], 2);
}

#[test]
fn a_fit_that_is_cut_short_warns_and_can_be_carried_on() {
    let directory = create_directory();
    let messages = directory.run("eeg.csv", "-o out --solver infomax --max-iterations 2").unwrap();
    assert!(messages.contains("warning: the fit hit the iteration limit"), "{messages}");
    assert_eq!(directory.summary("out")["converged"], false);
    directory.run("eeg.csv", "-o out --overwrite").unwrap();
    directory.run("eeg.csv", "-o again --warm-start out").unwrap();
    assert_eq!(directory.summary("again")["iterations"], 0);
}

#[test]
fn bad_input_is_explained_and_writes_nothing() {
    let directory = create_directory();
    directory.put("gap.csv", "a,b\n1.5,2\n3,\n5,1\n");
    directory.put("flat.csv", "a,b\n1.5,2.5\n1.5,2.5\n");
    directory.put("noise.wav", "This is not sound at all.");
    for (input, options, cause) in [
        ("gap.csv", "", r#"row 2, column 2 ("b")"#),
        ("flat.csv", "", "constant"),
        ("noise.wav", "", "cannot be read as sound"),
        ("eeg.csv", "eeg.csv", "only .wav"),
        ("eeg.csv", "-k 4", "between 1 and 3"),
        ("eeg.csv", "-k 0", "between 1 and 3"),
        ("eeg.csv", "--remove 4", "only 3"),
        ("eeg.csv", "--rank 2 --remove 3", "only 2"),
        ("eeg.csv", "--remove 0", "--remove"),
        ("eeg.csv", "--density sech", "--solver picard"),
        ("eeg.csv", "--solver jade --contrast exp", "--solver fastica"),
        ("eeg.csv", "--lags 5", "--solver sobi"),
        ("eeg.csv", "--solver jade -k 300", "Picard-O"),
        ("eeg.csv", "--tolerance -1", "tolerance"),
    ] {
        let error = directory.run(input, &format!("{options} -o out")).unwrap_err();
        assert!(error.contains(cause), "{error}");
        assert!(!directory.path("out").exists());
    }
    directory.run("eeg.csv", "-o out").unwrap();
    assert!(directory.run("eeg.csv", "-o out").unwrap_err().contains("--overwrite"));
}
