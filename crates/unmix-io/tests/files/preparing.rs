//! Choosing, matching and weighting columns, and tables in which only some columns are requested.

use proptest::{collection::vec, prelude::*, sample::subsequence};
use unmix_io::{
    ArrayWriter, Choice, Dataset, Matching, Order, Picked, Preprocessing, ReadOptions,
    RequestedColumns, Scaling, Storage, Values, read_columns, read_names,
};

use crate::common::{assert_rejected, entries, read_as, seeded};

fn words(list: &str) -> Vec<String> {
    list.split_whitespace().map(str::to_owned).collect()
}

fn choice(keep: &str, drop: &str) -> Choice {
    Choice { keep: words(keep), drop: words(drop), names: None }
}

/// The same 4 × 5 matrix in every storage. The sparse ones hold each entry as two halves.
fn in_every_storage(values: &[f64]) -> Vec<Dataset> {
    let mut bytes = Vec::new();
    let mut array = ArrayWriter::new(&mut bytes, (4, 5)).unwrap();
    array.write(4, |i, j| values[5 * i + j]).unwrap();
    array.finish().unwrap();
    let mapped = ReadOptions { mapped: Some(true), ..Default::default() };
    let mut all = vec![read_as("x.npy", bytes, mapped).unwrap()];
    for (order, lines, width) in [(Order::RowMajor, 4, 5), (Order::ColumnMajor, 5, 4)] {
        let entry = |line: usize, index: usize| {
            values[if lines == 4 { 5 * line + index } else { 5 * index + line }]
        };
        let (mut dense, mut offsets, mut indices, mut halves) = (vec![], vec![0], vec![], vec![]);
        for line in 0..lines {
            dense.extend((0..width).map(|index| entry(line, index)));
            for index in (0..width).chain(0..width).filter(|&index| entry(line, index) != 0.0) {
                indices.push(index as u32);
                halves.push(entry(line, index) / 2.0);
            }
            offsets.push(indices.len());
        }
        let sparse = Storage::Sparse { order, offsets, indices, values: halves };
        let storages = [Storage::Dense { order, values: dense }, sparse];
        all.extend(storages.map(|storage| Dataset::unnamed(4, 5, Values::F64(storage))));
    }
    all
}

fn counts() -> impl Strategy<Value = Vec<f64>> {
    vec((-6..9).prop_map(|count: i32| f64::from(count.max(0))), 20)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, ..seeded() })]

    #[test]
    fn rows_and_columns_are_taken_alike_from_every_storage(
        values in counts(),
        rows in subsequence(vec![0, 1, 2, 3], 1..=4),
        columns in subsequence(vec![0, 1, 2, 3, 4], 1..=5).prop_shuffle(),
    ) {
        let expected = columns.iter().flat_map(|j| rows.iter().map(move |i| 5 * i + j));
        let expected: Vec<f64> = expected.map(|index| values[index]).collect();
        for mut data in in_every_storage(&values) {
            data.select_columns(&columns).unwrap();
            data.select_rows(&rows).unwrap();
            data.transpose();
            prop_assert_eq!(&entries(&data), &expected);
        }
    }

    #[test]
    fn weightings_follow_their_formulas_at_any_scale(values in counts(), power in -200..200) {
        let idf = |j: usize| {
            let users = (0..4).filter(|i| values[5 * i + j] > 0.0).count();
            (5.0 / (1.0 + users as f64)).ln() + 1.0
        };
        let (mut tf_idf, mut logs) = (Vec::new(), Vec::new());
        for row in values.chunks(5) {
            let norm = (0..5).map(|j| (row[j] * idf(j)).powi(2)).sum::<f64>().sqrt().max(1e-9);
            tf_idf.extend((0..5).map(|j| row[j] * idf(j) / norm));
            logs.extend(row.iter().map(|count| (1e4 * count / row.iter().sum::<f64>().max(1e-9)).ln_1p()));
        }
        let scaled: Vec<f64> = values.iter().map(|value| value * 10_f64.powi(power)).collect();
        for data in in_every_storage(&scaled) {
            for (scaling, expected) in [(Scaling::tf_idf(&data).unwrap(), &tf_idf), (Scaling::LOG_NORMALIZE, &logs)] {
                let mut data = data.clone();
                scaling.apply(&mut data).unwrap();
                prop_assert!(entries(&data).iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12));
            }
        }
    }
}

#[test]
fn what_is_no_count_is_rejected_with_its_place() {
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        let mut values = [1.0; 20];
        (values[8], values[10]) = (bad, bad);
        for mut data in in_every_storage(&values) {
            let message = Scaling::LOG_NORMALIZE.apply(&mut data).unwrap_err().to_string();
            assert!(message.contains(&format!("row 2, column 4 holds {bad}")), "{message}");
        }
    }
}

#[test]
fn columns_are_chosen_by_name_number_or_range() {
    let indices = |names: &str, keep, drop| {
        let names = Some(words(names)).filter(|names| !names.is_empty());
        choice(keep, drop).indices("column", 5, names.as_deref()).map_err(|e| e.to_string())
    };
    assert_eq!(indices("a b c d e", "e b..c", ""), Ok(vec![1, 2, 4]));
    assert_eq!(indices("a b c b 1", "", "b 1"), Ok(vec![0, 2]));
    assert_eq!(indices("", "2..5", "3"), Ok(vec![1, 3, 4]));
    assert_eq!(indices("400.0 410,5 420 430 440", "", "400 405..425"), Ok(vec![3, 4]));
    // Among wavelengths, 2 could as well be a band that is not there.
    assert!(indices("400 410 420 430 440", "", "2").unwrap_err().contains("no column \"2\""));
    assert!(indices("a b c d e", "A", "").unwrap_err().contains("a name such as \"a\""));
    assert!(indices("", "", "6").unwrap_err().contains("a number from 1 to 5"));
    assert!(indices("", "", "1..5").unwrap_err().contains("no column is left"));
}

#[test]
fn a_models_columns_are_found_by_name_or_else_by_place() {
    let picked = Some(Picked { from: 3, places: vec![0, 2] });
    let steps = Preprocessing { columns: Some(words("a c")), picked, ..Default::default() };
    let locate = |width, names: &str, by_position, absent_as_zero| {
        let names = Some(words(names)).filter(|names| !names.is_empty());
        let how = Matching { by_position, absent_as_zero };
        steps.locate(width, names.as_deref(), how).map_err(|error| error.to_string())
    };
    assert_eq!(locate(3, "c x a", false, false), Ok(vec![Some(2), Some(0)]));
    assert_eq!(locate(3, "c x a", true, false), Ok(vec![Some(0), Some(2)]));
    assert_eq!(locate(2, "", false, false), Ok(vec![Some(0), Some(1)]));
    assert_eq!(locate(2, "x c", false, true), Ok(vec![None, Some(1)]));
    assert!(locate(2, "x c", false, false).unwrap_err().contains("1 of the model's 2"));
    assert!(locate(2, "x y", false, true).unwrap_err().contains("2 of the model's 2"));
    assert!(locate(3, "c a a", false, false).unwrap_err().contains("several columns"));
    assert!(locate(4, "", false, false).unwrap_err().contains("needs 2, or the 3"));
}

fn read_choice(text: &str, choice: &Choice) -> Dataset {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("t.csv");
    std::fs::write(&path, text).unwrap();
    let mut data =
        read_columns(&path, &Default::default(), RequestedColumns::Chosen(choice)).unwrap();
    let indices = choice.indices("column", data.columns, data.column_names.as_deref()).unwrap();
    data.select_columns(&indices).unwrap();
    data
}

#[test]
fn a_column_of_text_is_rejected_until_it_is_dropped() {
    let text = "who;a;site;b\nAnn;1,5;v1.2;2\nBo;3;1.5;4\nTotal;4,5;;6\n";
    assert_rejected("t.csv", text, &["line 2, column 3", "pass --drop site to"]);
    assert_rejected("t.csv", "a,$(x),it's,b,c\n1.5,p,q,2,3\n", &["--drop '$(x)',3 to"]);
    for choice in [choice("", "site"), choice("a b", ""), choice("", "2")] {
        let data = read_choice(text, &choice);
        assert_eq!(
            (entries(&data), data.row_names),
            (vec![1.5, 2.0, 3.0, 4.0], Some(words("Ann Bo")))
        );
    }
    assert_eq!(read_choice(text, &choice("", "who site")).row_names, None);
}

#[test]
fn a_subject_number_in_any_column_never_becomes_a_variable_unasked() {
    let table = |heading: &str, numbers: [u32; 8]| {
        let rows = numbers.iter().zip([5, 2, 7, 1, 8, 3, 6, 4]);
        format!("a,{heading},b\n")
            + &rows.map(|(n, v)| format!("{v}.5,{n},{v}\n")).collect::<String>()
    };
    for (heading, numbers) in [
        ("subject", [17, 4, 230, 9, 11, 56, 3, 8]),
        ("patient_id", [7, 7, 3, 3, 9, 9, 4, 4]),
        ("ID", [1, 2, 3, 4, 1, 2, 3, 4]),
        ("pnum", [101, 102, 103, 104, 105, 106, 107, 108]),
    ] {
        let text = table(heading, numbers);
        assert_rejected("t.csv", &text, &[&format!("--drop {heading}"), "--columns"]);
        assert_eq!(read_choice(&text, &choice("", heading)).columns, 2);
        let named =
            read_choice(&text, &Choice { names: Some(heading.into()), ..Choice::default() });
        assert_eq!(
            (named.columns, named.row_names),
            (2, Some(numbers.map(|n| n.to_string()).into()))
        );
        assert_eq!(read_choice(&text, &choice("a..b", "")).columns, 3);
    }
    let counts = read_as("t.csv", table("name", [0, 2, 0, 0, 1, 0, 0, 1]), Default::default());
    assert!(counts.unwrap().notes.concat().contains("\"name\" read as data"));
}

#[test]
fn names_are_read_as_editors_and_r_save_them() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "\u{feff}CD4 \r\n\"a \"\"b\"\"\"\r\n\r\né").unwrap();
    assert_eq!(read_names(file.path()).unwrap(), ["CD4", "a \"b\"", "é"]);
    std::fs::write(&file, b"a\n\xe9\n").unwrap();
    assert!(read_names(file.path()).unwrap_err().to_string().contains("line 2"));
}

#[test]
fn numbers_match_however_they_are_spelt_but_items_stay_apart() {
    let locate = |actual: &str, expected: &str| {
        let steps = Preprocessing { columns: Some(words(actual)), ..Default::default() };
        steps.locate(2, Some(&words(expected)), Matching::default()).ok()
    };
    assert_eq!(locate("503 417.8", "417,8 503.0"), Some(vec![Some(1), Some(0)]));
    assert_eq!(locate("1.1 1.10", "1.10 1.1"), Some(vec![Some(1), Some(0)]));
    assert_eq!(locate("1.1 1.10", "1.1 1.2"), None);
    assert_eq!(locate("7 8", "007 8"), None);
}
