//! `unmix onmf` from files to files.

use crate::common::{TestDirectory, read_table};
use linalg_core::faer::Mat;
use nmf_ortho::{Loss, OrthoNmf, Orthogonal, Solver, Start};

const DIGITS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sample/digits.csv");
const WORDS: &str = "text,goal,match,vote,=law\n";

fn create_directory() -> TestDirectory {
    let directory = TestDirectory::new("onmf");
    let rows = "a,9,4,0,0\nb,0,1,3,2\nblank,0,0,0,0\nc,5,2,1,0\nd,0,0,4,3\n";
    directory.put("words.csv", format!("{WORDS}{rows}"));
    directory
}

fn clusters(directory: &TestDirectory, output: &str) -> Vec<f64> {
    directory.table(&format!("{output}/labels.csv")).1.col(0).iter().copied().collect()
}

#[test]
fn rows_or_columns_are_clustered_under_their_names() {
    let directory = create_directory();
    let printed = directory.run("words.csv", "-k 2 -o rows").unwrap();
    assert!(printed.contains("goal, match, vote"));
    assert!(printed.contains("Orthogonality error"));
    assert_eq!(clusters(&directory, "rows"), [1.0, 2.0, 0.0, 1.0, 2.0]);
    assert!(directory.text("rows/labels.csv").starts_with("\"sample\",\"cluster\"\n\"a\""));
    let weights = directory.table("rows/weights.csv").1;
    assert!((weights.transpose() * &weights - Mat::<f64>::identity(2, 2)).norm_l2() < 1e-12);
    assert!(directory.summary("rows")["orthogonality_error"].as_f64().unwrap() < 1e-12);

    directory.run("words.csv", "-k 2 -o columns --orthogonal components --float f32").unwrap();
    assert_eq!(clusters(&directory, "columns"), [1.0, 1.0, 2.0, 2.0]);
    assert!(directory.text("columns/labels.csv").contains("\"'=law\""));
}

#[test]
fn options_give_the_librarys_result() {
    let digits = read_table(DIGITS.as_ref()).1;
    let create_estimator = || OrthoNmf::new(4);
    for (options, estimator) in [
        ("--threads 7 --starts 2 --seed 5", create_estimator().best_of(2).seed(5)),
        ("--loss kl --start spa", create_estimator().loss(Loss::KullbackLeibler).start(Start::Spa)),
        (
            "--soft 0.2 --l2 0.1 --tolerance 0.01",
            create_estimator().soft(0.2).l2(0.1).tolerance(0.01),
        ),
        ("--solver multiplicative", create_estimator().solver(Solver::Multiplicative)),
        (
            "--orthogonal components --batch-size 16 --max-iterations 25",
            create_estimator().orthogonal(Orthogonal::Components).batch_size(16).max_iterations(25),
        ),
    ] {
        let (directory, fit) = (TestDirectory::new("onmf"), estimator.fit(&digits).unwrap());
        let printed = directory.run(DIGITS, &format!("-k 4 -o out {options}")).unwrap();
        assert!(
            (directory.table("out/weights.csv").1 - &fit.weights).norm_max() < 1e-8,
            "{options}"
        );
        assert_eq!(directory.summary("out")["options"], serde_json::json!(estimator.options()));
        assert_eq!(printed.contains("raise --max-iterations"), options.contains("iterations"));
    }
}

#[test]
fn an_earlier_fit_is_applied_or_carried_on() {
    for form in ["", "--loss kl", "--orthogonal components --l2 0.5"] {
        let directory = create_directory();
        directory.run("words.csv", &format!("-k 2 -o first {form}")).unwrap();
        directory.unmix("apply first words.csv -o again --float f32").unwrap();
        let [first, again] =
            ["first", "again"].map(|o| directory.table(&format!("{o}/weights.csv")).1);
        assert!((first - again).norm_max() < 1e-5, "{form}");

        directory.put("new.csv", format!("{WORDS}e,0,0,1,5\nf,3,3,0,0\n"));
        directory.unmix("apply first new.csv -o new").unwrap();
        assert_eq!(clusters(&directory, "new"), [2.0, 1.0]);

        directory.run("words.csv", &format!("-k 2 -o on --warm-start first {form}")).unwrap();
        assert_eq!(clusters(&directory, "on"), clusters(&directory, "first"));
    }
}

#[test]
fn bad_input_is_explained_and_nothing_is_lost() {
    let directory = create_directory();
    directory.run("words.csv", "-k 2 -o kept").unwrap();
    let retained = directory.text("kept/labels.csv");
    directory.put("negative.csv", format!("{WORDS}a,1,2,3,4\nb,1,-2,3,4\n"));
    for (input, options, expected) in [
        ("words.csv", "-k 3 -o kept", "--overwrite"),
        ("words.csv", "-k 6 -o kept --overwrite", "k can be at most 5"),
        ("words.csv", "-o out", "--components"),
        ("words.csv", "-k 2 -o out --soft 0.1 --loss kl", "the soft form"),
        ("negative.csv", "-k 2 -o out", "row 2 (\"b\"), column 2 (\"match\")"),
    ] {
        let message = directory.run(input, options).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
    assert!(directory.text("kept/labels.csv") == retained && !directory.path("out").exists());
    directory.run("negative.csv", "-k 2 -o out --clip-negative").unwrap();
    let printed = directory.run("words.csv", "-k 5 -o many").unwrap();
    assert!(printed.contains("warning: \"component_5\" explains nothing"));
}
