//! `report.html` of every command that fits.

mod browser;

use linalg_core::faer::Mat;

use crate::common::TestDirectory;

/// Markup, and too long for a narrow screen.
const NAME: &str = "<img/src=x/onerror=alert(1)>&a_name_that_goes_on_and_on_without_a_break_";

/// The directory of each run, its command, and some of what its page says.
const RUNS: [(&str, &str, &[&str]); 15] = [
    (
        "table",
        "nmf few.csv -k 3 --starts 3 --max-iterations 2",
        &["Not converged", "hit the iteration limit", "each start", "class=\"heat\""],
    ),
    ("images", "nmf few.csv -k 3 --image-shape 3x4", &["Converged", "an image of 3 × 4 pixels"]),
    (
        "words",
        "nmf many.csv -k 3 --tf-idf --loss kl",
        &["Kullback–Leibler", "The ten largest words"],
    ),
    ("one", "nmf few.csv -k 1 --batch-size 50", &["Share of the sum"]),
    (
        "consensus",
        "nmf many.csv -k 3 --consensus 4",
        &["Consensus of 4", "Agreement on each", "Cluster sizes"],
    ),
    ("clusters", "onmf few.csv -k 3", &["Orthogonality error", "120 rows</span>"]),
    (
        "scene",
        "minvol few.csv -k 3 --scene-shape 10x12",
        &["Map of component_3", "Share of the abundances"],
    ),
    (
        "spectra",
        "maxvol bands.csv -k 3 --reference library.npy",
        &["All together", "Against the reference"],
    ),
    ("rank", "rank few.csv -k 2..4 --stability 3", &["Held-out loss", "Silhouette"]),
    (
        "penalty",
        "rank few.csv -k 2..3 --penalty l1-weights --strengths 0,0.1",
        &["</i>l1-weights 0.1<", "</i>l1-weights 0<"],
    ),
    (
        "strength",
        "rank few.csv -k 3..3 --penalty l1-weights --strengths 0.001,0.01,0.1",
        &["class=\"x\">l1-weights<"],
    ),
    ("factors", "fa few.csv -k 3", &["RMSEA", "communality", "Scree plot", "Factor correlations"]),
    ("count", "fa few.csv -k 1-4", &["Parallel analysis</dt><dd>k = 3<", "by chance", "Held-out"]),
    (
        "sources",
        "ica few.csv -k 3 --sample-rate 60 --starts 2",
        &["all 2.00 seconds", ">Hz<", "stability", "Mixing patterns"],
    ),
    ("maps", "ica bands.csv -k 3 --scene-shape 12x10", &["Map of source_3", "(red)"]),
];

/// A directory with the results of all of those, on mixtures of three parts.
fn reports() -> TestDirectory {
    let noise = |i: usize, j: usize| (((i * 1000 + j) as f64).sin() * 43758.5453).rem_euclid(1.0);
    let part = |part: usize, j: usize| if j % 3 == part { 1.0 + noise(500, j) } else { 0.05 };
    let mixture = |i: usize, j: usize| {
        (0..3).map(|k| noise(i, 900 + k).powi(3) * part(k, j)).sum::<f64>() + 0.05 * noise(i, j)
    };
    let directory = TestDirectory::new("nmf");
    for (file, columns, stem) in
        [("few.csv", 12, NAME), ("many.csv", 90, NAME), ("bands.csv", 12, "0.")]
    {
        let line = |first: String, cell: &dyn Fn(usize) -> String| {
            format!("{first},{}\n", Vec::from_iter((0..columns).map(cell)).join(","))
        };
        let rows = (0..120).map(|i| line(format!("{NAME}{i}"), &|j| mixture(i, j).to_string()));
        let header = line("name".into(), &|j| format!("{stem}{}", 101 + j));
        directory.put(file, header + &String::from_iter(rows));
    }
    directory.put_array("library.npy", Mat::from_fn(3, 12, part).as_ref());
    for (name, command, _) in RUNS {
        directory.unmix(&format!("{command} -o {name}")).unwrap();
    }
    directory
}

#[test]
fn each_command_has_the_page_that_suits_it() {
    let directory = reports();
    for (name, _, expected) in RUNS {
        let page = directory.text(&format!("{name}/report.html"));
        expected.iter().for_each(|text| assert!(page.contains(text), "{name} lacks {text}"));
        assert!(!page.contains("<img/") && !page.contains("Nothing to draw"), "{name}");
    }
    let (k, page) =
        (&directory.summary("rank")["recommended_k"], directory.text("rank/report.html"));
    assert!(page.contains(&format!("Recommended</dt><dd>k = {k}<")));
    assert!(page.contains(&format!("<tr class=\"chosen\"><th title=\"{k}\">")));
    assert!(directory.text("table/report.html").contains("&#60;img/src=x"));
}

#[test]
fn it_names_the_file_but_not_its_directory_and_is_never_replaced_unasked() {
    let directory = TestDirectory::new("nmf");
    std::fs::create_dir(directory.path("private")).unwrap();
    directory.put("private/x.csv", "a,b\n1,2\n3,1\n");
    directory.put("private/report.html", "mine");
    assert!(directory.run("private/x.csv", "-k 1 -o private").unwrap_err().contains("report.html"));
    assert_eq!(directory.text("private/report.html"), "mine");

    directory.run("private/x.csv", "-k 1 -o private --overwrite").unwrap();
    let page = directory.text("private/report.html");
    assert!(page.contains("<h1>x.csv</h1>") && page.contains("2 rows × 2 columns"));
    assert!(!page.contains("private"));
}
