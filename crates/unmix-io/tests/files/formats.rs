//! Gzip, Matrix Market, 10x Genomics, ENVI, EDF and PNG, from bytes built here.

use std::io::Write;

use proptest::{prelude::*, sample::Index};
use unmix_io::{CountKind, CubeWriter, Dataset, ImageShape, write_cube_header};

use crate::common::{assert_rejected, entries, read_as, seeded};

type Files = Vec<(&'static str, Vec<u8>)>;

/// Saves `files` in a directory and reads `input`, which is empty for the directory itself.
fn read(files: &Files, input: &str) -> Result<Dataset, String> {
    let directory = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        std::fs::write(directory.path().join(name), bytes).unwrap();
    }
    unmix_io::read(&directory.path().join(input), &Default::default()).map_err(|e| e.to_string())
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn market(rest: &str) -> Vec<u8> {
    format!("%%MatrixMarket matrix {rest}").into_bytes()
}

fn tenx(counts: &str) -> Files {
    let features = "E1\tA\tGene Expression\nP\tCD3\tAntibody Capture\nE2\tA\tGene Expression\n";
    vec![
        ("matrix.mtx.gz", gzip(market(&format!("coordinate integer general\n3 2 4\n{counts}")))),
        ("barcodes.tsv", "AC-1\nGT-1\n".into()),
        ("features.tsv.gz", gzip(features)),
    ]
}

fn envi(interleave: &str, stored: [i16; 12]) -> Files {
    let header = format!(
        "ENVI\nsamples = 2\nlines = 2\nbands = 3\nheader offset = 2\ndata type = 2\nbyte order = 1\n\
         interleave = {interleave}\nbbl = {{1, 0, 1}}\ndata ignore value = -9\nwavelength = {{\n400, 500,\n600}}\n"
    );
    let data = [7].into_iter().chain(stored).flat_map(i16::to_be_bytes).collect();
    vec![("c.hdr", header.into()), ("c.img", data)]
}

fn edf(version: &[u8], width: usize) -> Vec<u8> {
    let mut header = format!("{:176}{:<8}{:44}{:<8}{:<8}{:<4}", "", 1024, "", 2, 1, 3);
    for (width, fields) in [
        (16, ["Fz", "Status", "Slow"]),
        (80, [""; 3]),
        (8, ["uV"; 3]),
        (8, ["0"; 3]),
        (8, ["10"; 3]),
        (8, ["-10"; 3]),
        (8, ["10"; 3]),
        (80, [""; 3]),
        (8, ["2", "2", "1"]),
        (32, [""; 3]),
    ] {
        header.extend(fields.map(|field| format!("{field:width$}")));
    }
    let samples =
        [-10, -2, 9, 9, 9, 0, 10, 9, 9, 9].map(|v: i32| v.to_le_bytes()[..width].to_vec());
    [version, header.as_bytes(), &samples.concat()].concat()
}

fn image(pixels: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = png::Encoder::new(&mut bytes, pixels.len() as u32, 1).write_header().unwrap();
    writer.write_image_data(pixels).unwrap();
    writer.finish().unwrap();
    bytes
}

#[test]
fn a_gzipped_table_is_read_whole_or_rejected() {
    let bytes = [gzip("a,b\n1.5,2\n"), gzip("3,4\n")].concat();
    let table = read_as("t.csv.GZ", &bytes, Default::default()).unwrap();
    assert_eq!(entries(&table), [1.5, 2.0, 3.0, 4.0]);
    assert_rejected("t.csv.gz", &bytes[..bytes.len() - 3], &["cut short"]);
}

#[test]
fn matrix_market_forms_are_read_and_faults_have_a_line() {
    for (text, expected) in [
        ("coordinate real general\n%\n2 2 2\n2 1 1.5\r\n\n1 2 -2e0", [0.0, -2.0, 1.5, 0.0]),
        ("coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n", [1.0, 1.0, 1.0, 0.0]),
        ("array integer general\n2 2\n1\n2\n3\n4\n", [1.0, 3.0, 2.0, 4.0]),
        ("array real skew-symmetric\n2 2\n5\n", [0.0, -5.0, 5.0, 0.0]),
    ] {
        assert_eq!(entries(&read_as("m.mtx", market(text), Default::default()).unwrap()), expected);
    }
    for (text, parts) in [
        ("general\n2 2 1\n3 1 1\n", ["line 3", "outside"]),
        ("general\n2 2 2\n1 1 1\n", ["line 2", "ends after 1"]),
        ("general\n2 2 999999999\n", ["line 2", "more than the file"]),
        ("symmetric\n2 2 1\n1 2 1\n", ["line 3", "lower triangle"]),
    ] {
        assert_rejected("m.mtx", market(&format!("coordinate real {text}")), &parts);
    }
}

#[test]
fn cells_are_rows_and_only_genes_are_columns() {
    for counts in ["1 1 5\n2 1 9\n3 1 6\n1 2 7\n", "1 1 5\n1 2 7\n2 1 9\n3 1 6\n"] {
        let cells = read(&tenx(counts), "").unwrap();
        assert_eq!(entries(&cells), [5.0, 6.0, 7.0, 0.0]);
        assert_eq!(cells.row_names.unwrap(), ["AC-1", "GT-1"]);
        assert_eq!(cells.column_names.unwrap(), ["A (E1)", "A (E2)"]);
        assert_eq!(cells.description.terms, Some(CountKind::Genes));
    }
}

#[test]
fn every_interleave_gives_the_same_pixels() {
    for (interleave, stored) in [
        ("bip", [1, 0, 2, 3, 0, 4, -9, 0, -9, 5, 0, 6]),
        ("bil", [1, 3, 0, 0, 2, 4, -9, 5, 0, 0, -9, 6]),
        ("bsq", [1, 3, -9, 5, 0, 0, 0, 0, 2, 4, -9, 6]),
    ] {
        let mut files = envi(interleave, stored);
        let cube = read(&files, "c.hdr").unwrap();
        assert_eq!(cube, read(&files, "c.img").unwrap());
        assert_eq!(entries(&cube), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
        assert_eq!(cube.row_names.unwrap()[1..], ["line_1_sample_2", "line_2_sample_2"]);
        assert_eq!(cube.description.scene.unwrap().pixel(2), 3);
        assert_eq!(cube.description.wavelengths.unwrap().values, [400.0, 600.0]);
        assert_eq!(cube.column_names.unwrap(), ["400", "600"]);
        files[1].1.pop();
        assert!(read(&files, "c.hdr").unwrap_err().contains("c.img: the header calls for 26"));
    }
}

#[test]
fn biosignals_are_in_physical_units_and_are_not_sound() {
    for bytes in [edf(b"0       ", 2), edf(b"\xffBIOSEMI", 3)] {
        let eeg = read_as("e.edf", &bytes, Default::default()).unwrap();
        assert_eq!((entries(&eeg), eeg.sample_rate), (vec![0.0, 4.0, 5.0, 10.0], None));
        assert_eq!(eeg.column_names.unwrap(), ["Fz"]);
        assert_eq!(eeg.description.frequency, Some(2.0));
        assert!(
            eeg.notes.join(";").contains("as events: Status;left out for their other rates: Slow")
        );
        assert_rejected("e.edf", &bytes[..bytes.len() - 1], &["the header calls for"]);
    }
}

#[test]
fn images_are_in_natural_order_and_of_one_size() {
    let mut files = vec![("f10.png", image(&[0, 255])), ("f2.png", image(&[255, 0]))];
    let images = read(&files, "").unwrap();
    assert_eq!(entries(&images), [1.0, 0.0, 0.0, 1.0]);
    assert_eq!(images.description.image, Some(ImageShape { height: 1, width: 2, channels: 1 }));
    files.push(("g.png", image(&[0])));
    assert!(read(&files, "").unwrap_err().contains("g.png: it is 1 wide"));
}

/// `files` with some text of the first replaced.
fn edited(mut files: Files, from: &str, to: &str) -> Files {
    let index = files[0].1.windows(from.len()).position(|part| part == from.as_bytes()).unwrap();
    files[0].1.splice(index..index + from.len(), to.bytes());
    files
}

#[track_caller]
fn assert_read_error(files: &Files, input: &str, cause: &str) {
    let message = read(files, input).unwrap_err();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn a_10x_directory_may_have_a_prefix_but_must_be_whole() {
    let mut files = tenx("1 1 5\n2 1 9\n3 1 6\n1 2 7\n");
    assert!(read(&files, "matrix.mtx.gz").unwrap().notes[0].contains("give its directory"));
    let names = ["GSM1_matrix.mtx.gz", "GSM1_barcodes.tsv", "GSM1_features.tsv.gz"];
    let prefixed: Files = names.into_iter().zip(files.iter().map(|file| file.1.clone())).collect();
    assert_eq!(read(&prefixed, ""), read(&files, ""));
    assert_read_error(&[prefixed, files.clone()].concat(), "", "the matrices of 2 samples");
    files[1].1.extend(b"TT-1\n");
    assert_read_error(
        &files,
        "",
        "barcodes.tsv: it has more than 2 lines, but the matrix has 2 columns",
    );
    files.remove(1);
    assert_read_error(&files, "", "needs barcodes.tsv");
    assert_read_error(&Vec::new(), "", "holds neither");
}

#[test]
fn a_cube_is_calibrated_and_a_gap_in_a_pixel_is_missing() {
    let files = envi("bip", [10, 0, 20, -9, 0, 40, 50, 0, 60, 70, 0, 80]);
    for (fields, first) in [
        ("reflectance scale factor = 10", [1.0, 2.0]),
        ("data gain values = {2, 1, 3}\ndata offset values = {1, 0, -1}", [21.0, 59.0]),
    ] {
        let files = edited(files.clone(), "bbl", &format!("; remark = {{\n{fields}\nBBL"));
        let values = entries(&read(&files, "c.hdr").unwrap());
        assert!(values[..2] == first && values[2].is_nan() && values.len() == 8, "{values:?}");
    }
}

#[test]
fn a_faulty_header_of_a_cube_is_rejected_by_line_or_size() {
    for (from, to, cause) in [
        ("ENVI", "ANALYZE", "line 1"),
        ("samples = 2", "samples = two", "line 2: `samples` cannot be"),
        ("lines = 2", "lines = 99999999999", "past the limit"),
        ("lines = 2", "lines = 999999999", "calls for 11999999990 bytes, but the file has 26"),
        ("type = 2", "type = 6", "line 6: `data type`"),
        ("byte order = 1\n", "", "`byte order` must be given"),
        ("{1, 0, 1}", "{1, 0}", "line 9: `bbl` has 2 items"),
        ("{1, 0, 1}", "{0, 0, 0}", "every band is bad"),
        ("600}", "600", "line 11: this { is never closed"),
    ] {
        assert_read_error(&edited(envi("bip", [1; 12]), from, to), "c.hdr", cause);
    }
    assert_read_error(&envi("bip", [1; 12])[..1].to_vec(), "c.hdr", "no data files");
}

#[test]
fn a_written_cube_keeps_its_gaps_and_its_place_on_the_map() {
    let map_info = "map info = {UTM, 1, 1, 500000, 4000000, 30, 30, 10, North}";
    let stored = [-9, 0, -9, 3, 0, 4, 5, 0, 6, -9, 0, -9];
    let files = edited(envi("bip", stored), "bbl", &format!("{map_info}\nbbl"));
    let scene = read(&files, "c.hdr").unwrap().description.scene.unwrap();
    let (mut header, mut data) = (Vec::new(), Vec::new());
    write_cube_header(&mut header, &scene, &["soil", "a}\nlines = 9,"]).unwrap();
    let mut cube = CubeWriter::new(&mut data, &scene, 2);
    cube.write(1, |_, band| band as f32).unwrap();
    cube.write(1, |_, band| 2.0 + band as f32).unwrap();
    cube.finish().unwrap();

    assert!(String::from_utf8_lossy(&header).contains(map_info));
    let again = read(&vec![("a.hdr", header), ("a.img", data)], "a.hdr").unwrap();
    assert_eq!(entries(&again), [0.0, 1.0, 2.0, 3.0]);
    assert_eq!(again.column_names.unwrap(), ["soil", "a__lines _ 9_"]);
    assert_eq!(again.description.scene, Some(scene));
}

#[test]
fn a_recording_may_lack_its_length_but_not_its_range() {
    let files = vec![("e.edf", edf(b"0       ", 2))];
    let records = |count: &str| edited(files.clone(), "2       1  ", &format!("{count:8}1  "));
    assert_eq!(read(&records("-1"), "e.edf"), read(&files, "e.edf"));
    assert_read_error(&records("99999999"), "e.edf", "calls for 1000001014 bytes");
    assert_read_error(&records("many"), "e.edf", "byte 236: expected the number of records");
    assert_read_error(
        &edited(files.clone(), "10      ", "0       "),
        "e.edf",
        "range of \"Fz\" is empty",
    );
    let inverted = read(&edited(files, "10      ", "-10     "), "e.edf").unwrap();
    assert_eq!(entries(&inverted), [0.0, -4.0, -5.0, -10.0]);
}

#[test]
fn an_image_that_declares_more_than_it_can_hold_is_rejected() {
    let mut bytes = Vec::new();
    let mut writer = png::Encoder::new(&mut bytes, 60_000, 60_000).write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &[0; 9]).unwrap();
    drop(writer);
    assert_read_error(&vec![("f.png", bytes)], "", "f.png: 60000 × 60000 pixels are declared");
}

#[test]
fn a_fault_far_into_a_matrix_has_its_line() {
    let lines: String = (0..500_000).map(|index| format!("{} 1 2.5\n", index + 1)).collect();
    let text = format!("coordinate real general\n500000 1 500001\n{lines}1 1 x\n");
    assert_rejected("m.mtx", market(&text), &["line 500003", "\"1 1 x\""]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn entries_in_any_order_add_up(listed in prop::collection::vec((0..4_usize, 0..3_usize, -9..9), 0..20)) {
        let (mut text, mut expected) = (format!("coordinate integer general\n4 3 {}\n", listed.len()), [0.0; 12]);
        for (row, column, value) in listed {
            text += &format!(" {}\t{}  {value} \r\n", row + 1, column + 1);
            expected[3 * row + column] += f64::from(value);
        }
        prop_assert_eq!(entries(&read_as("m.mtx.gz", gzip(market(&text)), Default::default()).unwrap()), expected);
    }

    #[test]
    fn damage_never_panics(file: Index, map_info: Index, byte in prop_oneof![any::<u8>(), b'+'..=b'9'], cut: bool) {
        for (mut files, input) in [
            (vec![("m.mtx", market("coordinate real symmetric\n3 3 2\n2 1 1.5\n3 3 2\n"))], "m.mtx"),
            (vec![("m.mtx", market("array real symmetric\n2 2\n1\n2\n3\n"))], "m.mtx"),
            (tenx("1 1 5\n2 1 9\n3 1 6\n1 2 7\n"), ""),
            (envi("bil", [1; 12]), "c.hdr"),
            (vec![("e.edf", edf(b"0       ", 2))], "e.edf"),
            (vec![("f.png", image(&[1, 2, 3]))], ""),
        ] {
            let bytes = &mut file.get_mut(&mut files).1;
            let map_info = map_info.index(bytes.len());
            if cut { bytes.truncate(map_info) } else { bytes[map_info] = byte }
            if let Ok(data) = read(&files, input) {
                prop_assert!(data.rows > 0 && data.columns > 0);
                prop_assert_eq!(entries(&data).len(), data.rows * data.columns);
            }
        }
    }
}

#[test]
fn voltages_are_read_in_one_unit() {
    let first_value = |unit: &[u8; 2]| {
        let mut bytes = edf(b"0       ", 2);
        let index = bytes.windows(2).position(|pair| pair == b"uV").unwrap();
        bytes[index..index + 2].copy_from_slice(unit);
        entries(&read_as("x.edf", bytes, Default::default()).unwrap())[1]
    };
    assert_eq!([b"uV", b"\xb5V", b"mV", b"V ", b"Pa"].map(first_value), [4.0, 4.0, 4e3, 4e6, 4.0]);
}
