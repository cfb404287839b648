//! Tables as people save them, and as `write_table` does.

use crate::common::{assert_rejected, read_as, seeded};
use proptest::{collection::vec, prelude::*, sample::select};
use unmix_io::{Dataset, DecimalMark, ReadOptions, Storage, Values, write_table};

const VALUES: [f64; 9] = [1.5, 1200.25, 3.0, 0.25, 7.0, 14000.0, 2.0, 0.125, -5.0];
const NAMED: &str = "name,a,b,c\nAnn,1.5,1200.25,3\nJosé,0.25,7,14000\nCy,2,0.125,-5\n";
const BARE: &str = "1.5,1200.25,3\n0.25,7,14000\n2,0.125,-5\n";

#[track_caller]
fn table(bytes: impl AsRef<[u8]>) -> Dataset {
    read_as("t.csv", bytes, ReadOptions::default()).unwrap()
}

#[track_caller]
fn assert_read_error(text: &str, parts: &[&str]) {
    assert_rejected("t.csv", text, parts);
}

fn values(table: &Dataset) -> &[f64] {
    match &table.values {
        Values::F64(Storage::Dense { values, .. }) => values,
        other => panic!("tables are dense f64, not {other:?}"),
    }
}

fn has_note(table: &Dataset, part: &str) -> bool {
    table.notes.iter().any(|note| note.contains(part))
}

fn each_line(text: &str, edit: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| edit(line) + "\n").collect()
}

/// Ways to save `clean` that do not change what it says.
fn variants(clean: &str) -> Vec<Vec<u8>> {
    let european = clean.replace(',', ";").replace('.', ",");
    let quoted = each_line(clean, |line| format!("\"{}\"", line.replace(',', "\",\"")));
    let marked = format!("\u{feff}{clean}");
    let texts = [
        clean.to_owned(),
        clean.replace(',', ";"),
        clean.replace(',', "\t"),
        clean.replace(',', " "),
        clean.replace(',', " , "),
        clean.replace(',', ",\t"),
        each_line(clean, |line| format!("  {} ", line.replace(',', "   "))),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', "\n\n  \n"),
        clean.replace('-', "−"),
        clean.replace("1200.25", "\"1,200.25\"").replace("14000", "\"14,000\""),
        clean.trim_end().to_owned(),
        european.replace("1200", "1.200").replace("14000", "14\u{a0}000"),
        european.replace(';', "\t"),
        european,
        quoted.replace(',', ", "),
        quoted.replace('.', ","),
        quoted,
        each_line(clean, |line| format!("{line},,")) + ",,,,\n,,,,\n",
        format!("Title,,,\n{}", each_line(clean, |line| format!(",{line}"))),
        format!("Results of 2024\n\n{clean}"),
        format!("Results,,,\n,,,\n{clean}"),
        format!("# run 7\n{clean}# end\n"),
        format!("sep=,\n{clean}"),
        marked.clone(),
    ];
    let mut files: Vec<_> = texts.map(String::into_bytes).into();
    files.push(marked.encode_utf16().flat_map(u16::to_le_bytes).collect());
    files.push(marked.encode_utf16().flat_map(u16::to_be_bytes).collect());
    files
}

#[test]
fn variants_of_a_named_table_read_alike() {
    let mut files = variants(NAMED);
    files.extend(
        [
            NAMED.replace("name,", ","),
            NAMED.replace("name,", ""),
            format!("Exported,2024-01-31\nRows,3,,\n{NAMED}"),
            format!(",Group 1,,Group 2\n{NAMED}"),
            format!("{NAMED}Total,3.75,1207.375,13998\n"),
            format!("{NAMED}Average,1.25,402.5,4666\n"),
            format!("{NAMED}Mean,1.25,402.5,4666\nSD,0.9,691,8083\n"),
        ]
        .map(String::into_bytes),
    );
    for file in files {
        let (text, table) = (String::from_utf8_lossy(&file), table(&file));
        assert_eq!((table.rows, table.columns), (3, 3), "{text}");
        assert_eq!(values(&table), VALUES, "{text}");
        assert_eq!(table.row_names.unwrap(), ["Ann", "José", "Cy"], "{text}");
        assert_eq!(table.column_names.unwrap(), ["a", "b", "c"], "{text}");
    }
}

#[test]
fn variants_of_a_bare_table_read_alike() {
    for file in variants(BARE) {
        let (text, table) = (String::from_utf8_lossy(&file), table(&file));
        assert_eq!((table.columns, values(&table)), (3, &VALUES[..]), "{text}");
        assert!(has_note(&table, "no header"), "{text}");
        assert_eq!((table.row_names, table.column_names), (None, None));
    }
}

#[test]
fn numeric_labels_are_recognised_where_the_file_marks_them() {
    for text in [
        ",4,5\n1,9,2\n2,3,8\n",
        "id,4,5\n1,9,2\n2,3,8\n",
        "Subject no.,4,5\n1,9,2\n2,3,8\n",
        "\"4\" \"5\"\n\"1\" 9 2\n\"2\" 3 8\n",
    ] {
        let table = table(text);
        assert_eq!(values(&table), [9.0, 2.0, 3.0, 8.0], "{text}");
        assert!(has_note(&table, "taken as row names"));
        assert_eq!(table.row_names.unwrap(), ["1", "2"]);
        assert_eq!(table.column_names.unwrap(), ["4", "5"]);
    }
}

#[test]
fn a_commented_header_names_the_columns() {
    let table = table("# my run\n# a b\n9 2\n3 8\n");
    assert_eq!(table.column_names.unwrap(), ["a", "b"]);
}

#[test]
fn a_first_row_that_may_be_names_needs_the_option() {
    for first in ["0,1,2", "1,2,3", "450,550,650", "7,x,1", ",9,1"] {
        let text = format!("{first}\n0.5,9,2\n3,0.5,8\n");
        assert_read_error(&text, &["line 1", first, "--header"]);
        let options =
            ReadOptions { header: Some(true), row_names: Some(false), ..Default::default() };
        let table = read_as("t.csv", text, options).unwrap();
        assert_eq!(values(&table), [0.5, 9.0, 2.0, 3.0, 0.5, 8.0]);
        assert_eq!(table.column_names.unwrap().join(","), first);
    }
    let options = ReadOptions { header: Some(false), ..Default::default() };
    let table = read_as("t.csv", "0,1,2\n5,9,2\n", options).unwrap();
    assert_eq!(values(&table), [0.0, 1.0, 2.0, 5.0, 9.0, 2.0]);
}

#[test]
fn a_first_column_that_may_be_labels_needs_the_option() {
    for text in ["x,a\n1,9\n2,3\n3,5\n", "1,9\n2,3\n3,5\n", "subject,a\n1,9\n1,3\n2,5\n"] {
        assert_read_error(text, &["line 1", "--row-names"]);
        let read = |row_names| {
            let options = ReadOptions { row_names: Some(row_names), ..Default::default() };
            read_as("t.csv", text, options).unwrap()
        };
        assert_eq!(values(&read(true)), [9.0, 3.0, 5.0]);
        assert_eq!(read(false).columns, 2);
    }
    assert_read_error("a,b\n7,9,1\n2,3,4\n", &["--row-names"]);
    assert!(has_note(&table("a,id\n9,1\n3,2\n"), "\"id\" read as data"));
}

#[test]
fn a_mark_that_may_group_thousands_needs_the_option() {
    for (cell, under_point, under_comma) in [("1,234", 1234.0, 1.234), ("1.234", 1.234, 1234.0)] {
        let text = format!("a;b\n5;{cell}\n");
        assert_read_error(&text, &["line 2", cell, "--decimal"]);
        for (mark, value) in [(DecimalMark::Point, under_point), (DecimalMark::Comma, under_comma)]
        {
            let options = ReadOptions { decimal: Some(mark), ..Default::default() };
            assert_eq!(values(&read_as("t.csv", &text, options).unwrap()), [5.0, value]);
        }
    }
    assert_eq!(values(&table("a,b\n5,1.234\n")), [5.0, 1.234]);
    assert_read_error("a;b\n5;1.5\n2;1,5\n", &["line 3", "other decimal mark"]);
}

#[test]
fn rows_far_below_the_opening_are_held_to_the_same_rules() {
    let top = format!("a;b\r\n{}", "5;1\r\n".repeat(30_000));
    assert_eq!(values(&table(format!("{top}2;0,5"))).last(), Some(&0.5));
    assert_read_error(&format!("{top}2;1.234"), &["line 30002", "--decimal"]);
    assert_read_error(&format!("{top}x;1"), &["line 30002", "--row-names"]);
}

#[test]
fn blocks_agree_on_the_decimal_mark_and_keep_their_order() {
    let imputer = "5;1\n".repeat(40_000);
    let text = format!("a;b\n{imputer}2;0,5\n{imputer}2;1.234\n");
    let table = table(&text);
    assert_eq!((values(&table)[80_001], values(&table)[160_003]), (0.5, 1234.0));
    assert!(has_note(&table, "read as 1234"));
    assert_read_error(&text.replace("1.234", "0.5"), &["line 80003", "other decimal mark"]);
}

#[test]
fn a_table_of_many_batches_keeps_its_quoted_line_breaks() {
    let names: Vec<_> = (0..9_000).map(|i| format!("{i}\n{}", "x".repeat(1000))).collect();
    let mut file = Vec::new();
    write_table(&mut file, "row", &names, &["a"], |row, _| row as f64).unwrap();
    let table = table(file);
    assert!(values(&table).iter().copied().eq((0..9_000).map(f64::from)));
    assert!(table.row_names == Some(names));
}

#[test]
fn missing_values_become_nan() {
    let table = table("a,b,c\n4,,NA\n#N/A,2,nan\n");
    let missing: Vec<_> = values(&table).iter().map(|value| value.is_nan()).collect();
    assert_eq!(missing, [false, true, true, true, false, true]);
}

#[test]
fn a_row_of_empty_cells_keeps_its_place_unless_rows_have_names() {
    let unnamed = table("a,b\n,\n4,5\n,\n,\n\n2,1\n,\n");
    assert_eq!(
        format!("{:?}", values(&unnamed)),
        "[NaN, NaN, 4.0, 5.0, NaN, NaN, NaN, NaN, 2.0, 1.0]"
    );
    assert!(has_note(&unnamed, "missing values: 3"));
    let long = table(format!("a,b\n{}7.5,8\n", "4.5,5\n,\n".repeat(200_000)));
    assert!(
        long.rows == 400_001
            && values(&long)
                .chunks(4)
                .all(|rows| rows[0] > 4.0 && rows[2..].iter().all(|v| v.is_nan()))
    );
    let named = table("name,a\nAnn,4\n,\nCy,2\n");
    assert!(values(&named) == [4.0, 2.0] && has_note(&named, "line 3"));
}

#[test]
fn a_time_axis_never_silently_becomes_a_channel() {
    let rows: String =
        (0..40).map(|t| format!("{:.3},{}\n", f64::from(t) / 128.0, t * t % 7)).collect();
    let timed = table(format!("Time (s),Cz\n{rows}"));
    assert_eq!((timed.columns, timed.row_names.unwrap()[1].as_str()), (1, "0.008"));
    assert_read_error(&format!("clock,Cz\n{rows}"), &["--row-names"]);
    assert_read_error(&rows, &["--row-names"]);
}

#[test]
fn separators_inside_names_do_not_mislead() {
    let table = table("taxon,a,b\nk__A;p__B,9,2\n\"two\nlines, \"\"quoted\"\"\",3,8\n");
    assert_eq!(table.row_names.unwrap(), ["k__A;p__B", "two\nlines, \"quoted\""]);
}

#[test]
fn malformed_tables_are_rejected_with_the_place() {
    assert_read_error("a,sex,c\n4,F,1\n2,M,7\n", &["line 2", "\"sex\"", "\"F\""]);
    assert_read_error("n;sex;c\nAnn;F;1,5\n", &["line 2", "\"sex\""]);
    assert_read_error("a,b,c\n\n4,5,1\n\n2,7", &["line 5", "3 cells"]);
    assert_read_error("a,b\n4,5\n9,1\n2,7,1\n", &["line 4", "2 cells"]);
    assert_read_error("a,b\n4,5,9,1\n2,7,1,3\n", &["line 1", "2 names"]);
    assert_read_error("a,b,c\nmg,kg,s\n4,5,1\n", &["line 2", "units"]);
    assert_read_error("a,b,c\n-,-,-\n4,5,1\n", &["line 2", "units"]);
    assert_read_error("a,b\n4,5\n2,\"7\n", &["line 3", "never closed"]);
    assert_read_error("a,\"b\n4,5\n", &["line 1", "never closed"]);
    assert_read_error("a,b\n12%,3%\n", &["line 2", "12%"]);
    assert_read_error("", &["no numbers"]);
    assert_read_error("a,b\n", &["no numbers"]);
    assert_rejected("t.csv", b"n,a\nx,1\nJos\xe9,2\n", &["line 3", "UTF-8"]);
}

#[test]
fn the_extension_chooses_the_format() {
    for name in ["t.CSV", "t.tsv", "t.Txt"] {
        assert_eq!(read_as(name, BARE, ReadOptions::default()).unwrap().rows, 3);
    }
    assert_rejected("t.xlsx", BARE, &[".csv", ".npz"]);
}

#[test]
fn written_numbers_are_short_and_names_are_not_formulas() {
    let mut file = Vec::new();
    let rows = ["=1+1", "-5", "@a", "-inf"];
    write_table(&mut file, "row", &rows, &["+x"], |_, _| 0.1_f32).unwrap();
    let expected = "\"row\",\"'+x\"\n\"'=1+1\",0.1\n\"-5\",0.1\n\"'@a\",0.1\n\"'-inf\",0.1\n";
    assert_eq!(String::from_utf8(file).unwrap(), expected);
}

fn name() -> impl Strategy<Value = String> {
    // Reading trims padding, so names here have none.
    let awkward = "[-=+@'#a1é.,;\"]([-='a1 ,;\"\t\n]{0,4}[a1,\"])?";
    prop_oneof![awkward, "[0-9]{1,3}", "[0-9], [0-9]", "NA|id|nan|x"]
}

/// Text that reaches deep into the reader, which random bytes would not.
fn table_like() -> impl Strategy<Value = String> {
    let pieces = [
        ",", ",", ";", "\t", " ", "\n", "\n", "\r", "\"", "# ", "#", "0", "1", "2", "1.5", "1,234",
        "a", "id", "NA", "é", "\u{feff}",
    ];
    vec(select(pieces.to_vec()), 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn written_tables_read_back(
        corner in "row|component|id|7|",
        rows in vec(name(), 1..6),
        columns in vec(name(), 1..6),
        numbers in vec(prop_oneof![any::<f64>(), (0..9999).prop_map(|n| f64::from(n) / 1e3)], 25),
    ) {
        let mut file = Vec::new();
        let value = |row, column| numbers[row * columns.len() + column];
        write_table(&mut file, &corner, &rows, &columns, value).unwrap();
        let table = table(&file);
        prop_assert_eq!(values(&table), &numbers[..rows.len() * columns.len()]);
        prop_assert_eq!(table.row_names, Some(rows));
        prop_assert_eq!(table.column_names, Some(columns));
    }

    #[test]
    fn decimals_are_rounded_as_the_standard_library_rounds_them(
        cell in "-?[0-9]{1,6}(\\.([0-9]{1,6}|[0-9]{30}))?(e-?[0-9])?",
    ) {
        let expected = [0.5, cell.parse().unwrap()];
        let text = format!("a;b\n0.5;{cell}\n");
        for table in [table(&text), table(text.replace('.', ","))] {
            prop_assert_eq!(values(&table), expected);
        }
    }

    #[test]
    fn any_text_gives_a_consistent_table_or_an_error(
        text in table_like(),
        header in any::<Option<bool>>(),
        row_names in any::<Option<bool>>(),
    ) {
        if let Ok(table) = read_as("t.csv", text, ReadOptions { header, row_names, ..Default::default() }) {
            prop_assert!(table.rows > 0 && table.columns > 0);
            prop_assert_eq!(values(&table).len(), table.rows * table.columns);
            prop_assert!(table.row_names.is_none_or(|names| names.len() == table.rows));
            prop_assert!(table.column_names.is_none_or(|names| names.len() == table.columns));
        }
    }
}

#[test]
fn subject_numbers_are_known_by_their_heading_however_it_is_joined() {
    for heading in ["SubjID", "ResponseId", "PID", "subjectNo", "USUBJID"] {
        let named = table(format!("{heading},a\n104,1.5\n101,2\n250,3\n"));
        assert_eq!(values(&named), [1.5, 2.0, 3.0], "{heading}");
        assert_read_error(
            &format!("{heading},a\n101,1.5\n101,2\n102,3\n102,1\n"),
            &["--row-names"],
        );
        assert_read_error(
            &format!("a,{heading}\n1.5,101\n0.2,101\n3,102\n1,102\n"),
            &["--id-column"],
        );
    }
}

#[test]
fn a_short_header_of_times_is_not_a_sample() {
    assert_read_error("gene,0,2,6,24\nA,5,1,9,3\nB,7,8,2,4\n", &["--header"]);
    assert_read_error("what,0,2,6,24\nA,5.5,1,9,3\nB,7,8.1,2,4\nC,1,0.5,2,1\n", &["--header"]);
}

#[test]
fn a_heading_may_count_things() {
    let names = table("# of visits,b\n3,1.5\n1,2.5\n1,3.5\n").column_names;
    assert_eq!(names.unwrap(), ["# of visits", "b"]);
}
