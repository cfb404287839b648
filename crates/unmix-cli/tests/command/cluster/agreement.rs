//! A job writes what one process would.

use std::fmt::Write;

use linalg_core::faer::Mat;

use super::mixtures;
use crate::common::{TestDirectory, listing};

/// Compares the results in the directories `one` and `job`.
fn assert_same_results(directory: &TestDirectory, job: &str) {
    let [mut names, mut actual] = ["one", job].map(|output| listing(&directory.path(output)));
    names.sort();
    actual.sort();
    assert_eq!(actual, names);
    for name in names.iter().filter(|name| name.ends_with(".csv") || name.ends_with(".npy")) {
        let [(one, expected), (all, actual)] =
            ["one", job].map(|output| directory.table(&format!("{output}/{name}")));
        assert_eq!((all.row_names, all.column_names), (one.row_names, one.column_names));
        assert!((actual - &expected).norm_l2() <= 1e-6 * expected.norm_l2(), "{job}/{name}");
    }
    let [expected, actual] = ["one", job].map(|output| {
        serde_json::from_value::<Vec<f64>>(directory.summary(output)["history"].clone()).unwrap()
    });
    assert_eq!(actual.len(), expected.len());
    for (actual, expected) in actual.iter().zip(expected) {
        assert!((actual / expected - 1.0).abs() < 1e-8, "{actual} and {expected} in {job}");
    }
}

/// Saves the rows of `x` from `first` to `last` as a sparse matrix.
fn put_sparse(directory: &TestDirectory, name: &str, x: &Mat<f64>, (first, last): (usize, usize)) {
    let mut lines = String::new();
    for (i, j) in (first..last).flat_map(|i| (0..x.ncols()).map(move |j| (i, j))) {
        if x[(i, j)] != 0.0 {
            writeln!(lines, "{} {} {}", i - first + 1, j + 1, x[(i, j)]).unwrap();
        }
    }
    let size = format!("{} {} {}", last - first, x.ncols(), lines.lines().count());
    directory.put(name, format!("%%MatrixMarket matrix coordinate real general\n{size}\n{lines}"));
}

const FITS: [&str; 6] = [
    "nmf -k 3 --tolerance 0 --max-iterations 20",
    "nmf -k 3 --tolerance 0 --max-iterations 20 --loss kl",
    "onmf -k 3 --tolerance 0 --max-iterations 3",
    "minvol -k 3 --tolerance 0 --max-iterations 20",
    "ica -k 3 --tolerance 0 --max-iterations 3 --remove 2",
    "fa -k 3 --tolerance 0 --max-iterations 5",
];

#[test]
fn one_to_four_ranks_with_uneven_files_match_one_process() {
    // With fewer files than ranks, the last rank has no rows.
    let cases = [(1, "a b c"), (2, "a b c"), (2, "whole"), (3, "a rest"), (4, "a b c")];
    let dense = mixtures(900, 24);
    let sparse = dense.map(|&value| if value > 0.2 { value } else { 0.0 });
    for (extension, fits) in [("npy", &FITS[..]), ("mtx", &FITS[..2])] {
        let directory = TestDirectory::new("nmf");
        let pieces = [("a", 0, 610), ("b", 610, 617), ("c", 617, 900), ("rest", 610, 900)];
        for (stem, first, last) in pieces.into_iter().chain([("whole", 0, 900)]) {
            directory.put_rows(&format!("{stem}.npy"), &dense, first..last);
            put_sparse(&directory, &format!("{stem}.mtx"), &sparse, (first, last));
        }
        for fit in fits {
            directory.unmix(&format!("{fit} whole.{extension} -o one")).unwrap();
            for (ranks, stems) in cases {
                let files = format!("{stems} ").replace(' ', &format!(".{extension} "));
                directory.on_ranks(ranks, &format!("{fit} {files} -o job")).unwrap();
                assert_same_results(&directory, "job");
                std::fs::remove_dir_all(directory.path("job")).unwrap();
            }
            std::fs::remove_dir_all(directory.path("one")).unwrap();
        }
    }
}

#[test]
fn ranges_of_one_array_give_the_same_messages_report_and_model() {
    let without_times = |text: String| -> Vec<String> {
        let parts = text.split(['\n', '<']).filter(|part| !part.contains("iterations and"));
        parts.map(|part| part.replace("in job", "in one")).collect()
    };
    for fit in ["nmf x.npy -k 3", "ica x.npy -k 3", "fa x.npy -k 3"] {
        let directory = TestDirectory::new("nmf");
        directory.put_array("x.npy", mixtures(1001, 12).as_ref());
        let expected = directory.unmix(&format!("{fit} -o one")).unwrap();
        let actual = directory.on_ranks(3, &format!("{fit} -o job")).unwrap();
        assert_eq!(without_times(actual), without_times(expected));
        let [one, job] = ["one", "job"].map(|output| {
            directory.unmix(&format!("apply {output} x.npy -o {output}-applied")).unwrap();
            without_times(directory.text(&format!("{output}/report.html")))
        });
        assert!(one == job, "{fit}: {:?}", one.iter().zip(&job).find(|(a, b)| a != b));
        let [expected, actual] = ["one-applied", "job-applied"].map(|output| {
            let tables =
                ["weights", "sources", "scores"].map(|name| format!("{output}/{name}.csv"));
            directory.table(tables.iter().find(|name| directory.path(name).exists()).unwrap()).1
        });
        assert!((actual - &expected).norm_l2() < 1e-6 * expected.norm_l2(), "{fit}");
    }
}

#[test]
fn ways_of_reading_and_writing_match() {
    let (directory, x) = (TestDirectory::new("nmf"), mixtures(300, 10));
    directory.put_array("x.npy", x.as_ref());
    directory.put_array("turned.npy", x.transpose());
    directory.put_rows("few.npy", &x, 0..3);
    directory.unmix("nmf x.npy -k 3 -o earlier --max-iterations 2").unwrap();
    for (case, options) in [
        "x.npy -k 3 --mmap yes --format npy",
        "turned.npy -k 3 --transpose --drop 2",
        "x.npy -k 3 --log-normalize",
        "x.npy -k 3 --warm-start earlier",
        "x.npy -k 4 --fixed earlier/components.csv",
        "few.npy -k 1 --start random",
    ]
    .into_iter()
    .enumerate()
    {
        let fit = format!("nmf {options} --max-iterations 2");
        directory.unmix(&format!("{fit} -o one")).unwrap();
        directory.on_ranks(4, &format!("{fit} -o job-{case}")).unwrap();
        assert_same_results(&directory, &format!("job-{case}"));
        std::fs::remove_dir_all(directory.path("one")).unwrap();
    }
}

#[test]
fn tables_keep_the_names_of_their_rows_and_columns() {
    let (directory, x) = (TestDirectory::new("nmf"), mixtures(60, 4));
    let line = |i: usize| format!("s{i},{},{},{},{}\n", x[(i, 0)], x[(i, 1)], x[(i, 2)], x[(i, 3)]);
    for (name, rows) in [("a.csv", 0..25), ("b.csv", 25..60), ("whole.csv", 0..60)] {
        directory.put(name, format!("id,w,x,y,z\n{}", rows.map(line).collect::<String>()));
    }
    directory.unmix("nmf whole.csv -k 2 -o one --max-iterations 5").unwrap();
    directory.on_ranks(3, "nmf a.csv b.csv -k 2 -o job --max-iterations 5").unwrap();
    assert_same_results(&directory, "job");
    assert_eq!(directory.table("job/weights.csv").0.row_names.unwrap()[59], "s59");
}
