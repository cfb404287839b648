//! `unmix fa` from files to printed tables and files.

use crate::common::TestDirectory;
use latent_fa::{Criterion, FactorAnalysis, Method, Missing, Rotation, Scores, Target};
use linalg_core::Seed;
use linalg_core::faer::Mat;

const NAMES: &str = "calm,sociable,relaxed,talkative,steady,outgoing,patient,lively";

/// Answers from −3 to 3, with a few gaps. The items take turns between two traits.
fn answers() -> Mat<f64> {
    let draws = Seed(1).uniform::<f64>(400, 18, -1.0, 1.0);
    Mat::from_fn(400, 8, |i, j| {
        let value = (1.8 - 0.15 * j as f64) * draws[(i, 16 + j % 2)] + 1.3 * draws[(i, j)];
        if i > 5 && draws[(i, 8 + j)] > 0.95 { f64::NAN } else { value.round() }
    })
}

fn cell(value: f64) -> String {
    if value.is_nan() { String::new() } else { value.to_string() }
}

fn create_directory() -> TestDirectory {
    let directory = TestDirectory::new("fa");
    directory.put_table("answers.csv", NAMES, answers().as_ref(), cell);
    directory
}

#[test]
fn the_loadings_are_printed_sorted_and_by_name() {
    let text = create_directory().run("answers.csv", "-k 2").unwrap();
    assert!(text.contains("oblimin (gamma 0), without Kaiser normalisation"), "{text}");
    let rows: Vec<Vec<&str>> = text
        .lines()
        .skip_while(|line| !line.ends_with("u2"))
        .skip(1)
        .take(8)
        .map(|line| line.split_whitespace().collect())
        .collect();
    let traits: Vec<usize> = rows
        .iter()
        .map(|row| NAMES.split(',').position(|name| name == row[0]).unwrap() % 2)
        .collect();
    assert_eq!(traits, [0, 0, 0, 0, 1, 1, 1, 1]);
    // Small loadings are blank, so the second cell is the large one.
    assert!(
        rows.iter().all(|row| row.len() == 4)
            && rows.chunks(4).all(|group| group.is_sorted_by(|a, b| a[1] >= b[1]))
    );
    for part in ["Factor correlations", "on 13 df", "RMSEA", "TLI", "RMSR", "KMO"] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn options_give_the_librarys_result() {
    let (directory, x) = (create_directory(), answers());
    let two = |rotation| FactorAnalysis::new(2).rotation(rotation);
    let target = Mat::from_fn(8, 2, |i, j| if i % 2 == j { 0.0 } else { f64::NAN });
    let rows = NAMES
        .split(',')
        .zip([",0,\n", ",,0\n"].iter().cycle())
        .map(|(name, cells)| format!("{name}{cells}"));
    directory.put("target.csv", format!("item,first,second\n{}", String::from_iter(rows)));
    for (options, analysis) in [
        ("--threads 7", two(Rotation::oblimin())),
        (
            "--rotation target --target target.csv",
            FactorAnalysis::new(2).rotation_criterion(Target::oblique(target.as_ref())),
        ),
        (
            "--rotation orthogonal-target --target target.csv",
            FactorAnalysis::new(2).rotation_criterion(Target::orthogonal(target.as_ref())),
        ),
        (
            "--rotation none --method em --missing listwise",
            FactorAnalysis::new(2).method(Method::Em).missing(Missing::Listwise),
        ),
        (
            "--rotation varimax --kaiser no --method minres",
            two(Rotation::varimax().kaiser(false)).method(Method::MinimumResidual),
        ),
        (
            "--rotation promax --rotation-parameter 2 --ordinal",
            two(Rotation::new(Criterion::Promax { power: 2.0 })).ordinal(true),
        ),
        (
            "--rotation geomin --rotation-starts 2 --seed 4 --starts 2",
            two(Rotation::geomin().best_of(2)).seed(4).best_of(2),
        ),
        ("--rotation quartimax --method ppca", two(Rotation::quartimax()).method(Method::Ppca)),
        (
            "--method pa --missing pairwise --min-uniqueness 0.5",
            two(Rotation::oblimin())
                .method(Method::PrincipalAxis)
                .missing(Missing::Pairwise)
                .min_uniqueness(0.5),
        ),
    ] {
        directory
            .run(
                "answers.csv",
                &format!("-k 2 -o out --overwrite --scores bartlett --implied {options}"),
            )
            .unwrap();
        let fit = analysis.fit(&x).unwrap();
        assert_eq!(directory.table("out/loadings.csv").1, fit.model.loadings(), "{options}");
        assert_eq!(directory.table("out/structure.csv").1, fit.model.structure());
        assert_eq!(
            directory.table("out/variables.csv").1.col_as_slice(1),
            fit.model.uniquenesses()
        );
        assert_eq!(
            directory.table("out/scores.csv").1,
            fit.model.scores(&x, Scores::Bartlett).unwrap()
        );
        assert_eq!(
            directory.table("out/implied_precision.csv").1,
            fit.model.implied_precision().unwrap()
        );
        assert!((directory.summary("out")["bic"].as_f64().unwrap() - fit.bic()).abs() < 1e-9);
    }
}

#[test]
fn a_matrix_needs_its_sample_size_and_then_gives_the_same_solution() {
    let directory = create_directory();
    directory.run("answers.csv", "-k 2 -o data --missing pairwise").unwrap();
    assert!(directory.run("data/correlations.csv", "-k 2").unwrap_err().contains("--samples"));
    directory
        .run("data/correlations.csv", "-k 2 --samples 400 -o matrix --score answers.csv")
        .unwrap();
    for name in ["loadings.csv", "scores.csv"] {
        assert!(
            (directory.table(&format!("data/{name}")).1
                - directory.table(&format!("matrix/{name}")).1)
                .norm_max()
                < 1e-8
        );
    }
    for triangle in [
        ",a,b,c\na,1,,\nb,0.8,1,\nc,0.7,0.4,1\n",
        "a,b,c\n1,0,0\n0.8,1,0\n0.7,0.4,1\n",
        ",a,b,c\na,,,\nb,0.8,,\nc,0.7,0.4,\n",
    ] {
        directory.put("triangle.csv", triangle);
        assert!(directory.run("triangle.csv", "-k 1").unwrap_err().contains("--samples"));
        let text = directory.run("triangle.csv", "-k 1 --samples 100").unwrap();
        assert!(
            text.contains(r#"Heywood case: a communality of 0.995 or more for column 1 ("a")"#),
            "{text}"
        );
    }
    directory.put("typo.csv", "a,b,c\n1,0.5,0.3\n0.51,1,0.2\n0.3,0.2,1\n");
    assert!(directory.run("typo.csv", "-k 1").unwrap_err().contains("--samples"));
}

#[test]
fn a_code_for_missing_answers_is_never_taken_for_an_answer() {
    let directory = create_directory();
    directory.put_table("coded.csv", NAMES, answers().as_ref(), |v| {
        cell(if v.is_nan() { -99.0 } else { v })
    });
    assert!(directory.run("coded.csv", "-k 2").unwrap_err().contains("--missing-codes -99"));
    directory.run("coded.csv", "-k 2 --missing-codes none").unwrap();
    directory.run("coded.csv", "-k 2 --missing-codes -99,98 -o coded").unwrap();
    assert!(directory.run("answers.csv", "-k 2 -o clean").unwrap().contains("Missing values: "));
    assert!(directory.text("clean/report.html").contains("every other value was used"));
    assert_eq!(directory.text("coded/scores.csv"), directory.text("clean/scores.csv"));

    // An age reaches beyond the codes, and is 77 now and then.
    for (codes, advice) in [([9, 9], "9 "), ([99, 98], "98,99 "), ([-77, -77], "-77 ")] {
        let answer = |i: usize, j: usize| match (i, j) {
            (_, 0) => (18 + i * 7 % 85) as f64,
            (3 | 4, 1 | 2) => f64::from(codes[i - 3]),
            _ => (1 + (i * j + i / 5) % 6) as f64,
        };
        directory.put_table("aged.csv", "age,a,b,c", Mat::from_fn(200, 4, answer).as_ref(), cell);
        let error = directory.run("aged.csv", "-k 1").unwrap_err();
        assert!(error.contains(&format!("--missing-codes {advice}")), "{error}");
    }
}

#[test]
fn new_rows_are_scored_in_either_precision() {
    let directory = create_directory();
    directory.put_table("new.csv", NAMES, answers().subrows(10, 30), cell);
    directory.run("answers.csv", "-k 2 -o all").unwrap();
    directory.run("answers.csv", "-k 2 -o new --score new.csv --float f32").unwrap();
    for name in ["scores.csv", "likelihoods.csv"] {
        assert!(
            (directory.table(&format!("all/{name}")).1.subrows(10, 30)
                - directory.table(&format!("new/{name}")).1)
                .norm_max()
                < 1e-5
        );
    }
}

#[test]
fn without_one_k_the_numbers_of_factors_are_compared() {
    let directory = create_directory();
    let text = directory.run("answers.csv", "-o out").unwrap();
    assert_eq!(directory.table("out/comparison.csv").0.row_names.unwrap(), ["1", "2", "3", "4"]);
    for rule in ["Parallel analysis", "BIC", "Cross-validation"] {
        assert!(text.lines().any(|line| line.starts_with(rule) && line.ends_with(" 2")), "{text}");
    }
    assert!(directory.run("answers.csv", "-k 1-2").unwrap().contains("2  or more"));
}

#[test]
fn bad_input_is_explained_and_writes_nothing() {
    let (directory, x) = (create_directory(), answers());
    let changed = |name, last: &dyn Fn(usize) -> f64| {
        directory.put_table(
            name,
            NAMES,
            Mat::from_fn(400, 8, |i, j| if j == 7 { last(i) } else { x[(i, j)] }).as_ref(),
            cell,
        );
    };
    changed("constant.csv", &|_| 2.0);
    changed("copied.csv", &|i| x[(i, 0)]);
    changed("infinite.csv", &|i| 1.0 / (i as f64 - 9.0));
    directory.put("other.csv", "a,b\n1.5,2\n3,4\n");
    for (input, options, cause) in [
        ("constant.csv", "-k 2", r#"no variation in column 8 ("lively")"#),
        ("copied.csv", "-k 2", r#"column 1 ("calm") and column 8 ("lively") are copies"#),
        ("infinite.csv", "-k 2", r#"row 10, column 8 ("lively")"#),
        ("answers.csv", "-k 8", "between 1 and 7"),
        ("answers.csv", "-k 3-1", "empty"),
        ("answers.csv", "-k two", "a range such as"),
        ("answers.csv", "-k 2 --samples 100", "square"),
        ("answers.csv", "-k 2 --score other.csv", "columns cannot be found"),
        ("answers.csv", "--implied", "one number of factors"),
        ("answers.csv", "-k 2 --rotation varimax --rotation-parameter 1", "takes no"),
        ("answers.csv", "-k 2 --rotation none --kaiser yes", "takes no --kaiser"),
        ("answers.csv", "-k 2 --rotation target", "needs --target"),
        ("answers.csv", "-k 2 --target other.csv", "needs --rotation target"),
        ("answers.csv", "-k 2 --rotation target --target other.csv", "2 rows and the data have 8"),
    ] {
        let error = directory.run(input, &format!("{options} -o out")).unwrap_err();
        assert!(error.contains(cause), "{error}");
        assert!(!directory.path("out").exists());
    }
    assert!(
        directory
            .run("answers.csv", "-k 2 --max-iterations 0")
            .unwrap()
            .contains("hit the iteration limit")
    );
}
