//! Formats other than tables and arrays, through the command.

use std::io::Write;

use linalg_core::Seed;
use linalg_core::faer::Mat;

use crate::common::TestDirectory;

#[test]
fn a_10x_directory_gives_results_named_by_cell_and_gene() {
    let directory = TestDirectory::new("nmf");
    std::fs::create_dir(directory.path("cells")).unwrap();
    let counts = "3 2 4\n1 1 5\n2 1 9\n1 2 7\n3 2 6\n";
    let banner = "%%MatrixMarket matrix coordinate integer general";
    directory.put("cells/matrix.mtx", format!("{banner}\n{counts}"));
    directory.put("cells/barcodes.tsv", "AC-1\nGT-1\n");
    directory.put("cells/genes.tsv", "E1\tCD4\nE2\tLYZ\nE3\tCD14\n");
    directory.run("cells", "-k 1 -o out").unwrap();
    assert_eq!(directory.table("out/weights.csv").0.row_names.unwrap(), ["AC-1", "GT-1"]);
    assert!(directory.text("out/components.csv").contains("LYZ"));
}

/// Two materials mixed in 6 × 8 pixels of 5 bands.
fn pixels() -> Mat<f64> {
    let fractions = Seed(1).uniform::<f64>(48, 6, 0.0, 1.0);
    Mat::from_fn(48, 5, |i, j| {
        let mixed = fractions[(i, 5)] * (1 + j) as f64 + (1.0 - fractions[(i, 5)]) * (6 - j) as f64;
        f64::from((mixed + 0.3 * fractions[(i, j)]) as f32)
    })
}

#[test]
fn pixels_without_data_are_no_samples_and_stay_blank_in_the_cube() {
    let (directory, x) = (TestDirectory::new("nmf"), pixels());
    let is_blank = |pixel: usize| [0, 17, 47].contains(&pixel);
    let value =
        |index: usize| if is_blank(index / 5) { -9999.0 } else { x[(index / 5, index % 5)] as f32 };
    directory.put("cube.img", (0..240).map(value).flat_map(f32::to_le_bytes).collect::<Vec<_>>());
    let fields =
        "samples = 8\nlines = 6\nbands = 5\ndata type = 4\nbyte order = 0\ninterleave = bip";
    directory.put("cube.hdr", format!("ENVI\n{fields}\ndata ignore value = -9999\n"));
    let retained: Vec<usize> = (0..48).filter(|&pixel| !is_blank(pixel)).collect();
    directory.put_array("kept.npy", Mat::from_fn(45, 5, |i, j| x[(retained[i], j)]).as_ref());

    for (command, table, cube) in [
        ("nmf", "weights", "abundances"),
        ("minvol", "weights", "abundances"),
        ("fa", "scores", "scores"),
        ("ica", "sources", "sources"),
    ] {
        let said =
            directory.unmix(&format!("{command} cube.hdr -k 2 --float f64 -o {command}")).unwrap();
        assert!(said.contains("45 rows") && said.contains("without data left out: 3"), "{said}");
        directory.unmix(&format!("{command} kept.npy -k 2 -o kept-{command}")).unwrap();
        let (named, values) = directory.table(&format!("{command}/{table}.csv"));
        assert_eq!(values, directory.table(&format!("kept-{command}/{table}.csv")).1, "{command}");
        let (cube, bands) = directory.table(&format!("{command}/{cube}.hdr"));
        assert_eq!((cube.row_names, cube.column_names), (named.row_names, named.column_names));
        assert_eq!(bands, values.map(|&value| f64::from(value as f32)));
    }
    directory.put_array("all.npy", x.as_ref());
    directory.unmix("apply nmf all.npy --scene-shape 6x8 --drop-rows 1,18,48 -o again").unwrap();
    assert_eq!(
        directory.table("again/abundances.hdr").0.description,
        directory.table("nmf/abundances.hdr").0.description
    );
}

#[test]
fn a_gzipped_table_and_a_matrix_market_file_give_the_same_fit() {
    let (directory, x) = (TestDirectory::new("nmf"), pixels());
    directory.put_table("x.csv", "a,b,c,d,e", x.as_ref(), |value| value.to_string());
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packed.write_all(directory.text("x.csv").replace(',', "\t").as_bytes()).unwrap();
    directory.put("x.tsv.gz", packed.finish().unwrap());
    let values: String =
        (0..240).map(|index| format!("{}\n", x[(index % 48, index / 48)])).collect();
    directory.put("x.mtx", format!("%%MatrixMarket matrix array real general\n48 5\n{values}"));
    let weights = ["x.csv", "x.tsv.gz", "x.mtx"].map(|input| {
        directory.run(input, "-k 2 -o out --overwrite").unwrap();
        directory.table("out/weights.csv").1
    });
    assert!(weights[0] == weights[1] && (&weights[0] - &weights[2]).norm_max() < 1e-6);
}

#[test]
fn a_directory_of_images_gives_a_row_for_each() {
    let directory = TestDirectory::new("onmf");
    std::fs::create_dir(directory.path("faces")).unwrap();
    for (name, pixels) in [("a1", [9, 0, 8, 0]), ("a2", [90, 0, 80, 1]), ("a10", [0, 7, 0, 9])] {
        let file = std::fs::File::create(directory.path(&format!("faces/{name}.png"))).unwrap();
        png::Encoder::new(file, 2, 2).write_header().unwrap().write_image_data(&pixels).unwrap();
    }
    assert!(directory.run("faces", "-k 2 -o out").unwrap().contains("images 2 wide and 2 high"));
    let labels = "\"sample\",\"cluster\"\n\"a1.png\",1\n\"a2.png\",1\n\"a10.png\",2\n";
    assert_eq!(directory.text("out/labels.csv"), labels);
}

#[test]
fn an_eeg_is_separated_into_tables_named_by_channel() {
    let (directory, draws) =
        (TestDirectory::new("ica"), Seed(3).uniform::<f64>(400, 2, -900.0, 900.0));
    let mut header = format!("{:184}{:<52}{:<8}{:<8}{:<4}", "0", 768, 1, 4, 2);
    let (labels, twice) = ([(16, ["Fz", "Cz"])], |(width, field)| (width, [field; 2]));
    let others = [
        (80, ""),
        (8, "uV"),
        (8, "-999"),
        (8, "999"),
        (8, "-9990"),
        (8, "9990"),
        (80, ""),
        (8, "400"),
        (32, ""),
    ];
    for (width, fields) in labels.into_iter().chain(others.map(twice)) {
        header.extend(fields.map(|field| format!("{field:width$}")));
    }
    let sample = |index: usize| {
        draws[(index % 400, index / 400)] * 2.0 + draws[(index % 400, 1 - index / 400)]
    };
    let samples = (0..800).flat_map(|index| (sample(index) as i16).to_le_bytes());
    directory.put("eeg.edf", header.bytes().chain(samples).collect::<Vec<_>>());
    assert!(
        directory.run("eeg.edf", "-o out").unwrap().contains("400 rows × 2 columns; 100 Hz; in uV")
    );
    let (table, mixing) = directory.table("out/mixing.csv");
    let ratio = mixing[(0, 0)] / mixing[(1, 0)];
    assert!((ratio.max(1.0 / ratio) - 2.0).abs() < 0.3, "{ratio}");
    assert_eq!(table.row_names.unwrap(), ["Fz", "Cz"]);
}

#[test]
fn another_take_of_a_sound_is_matched_by_position() {
    let (directory, draws) =
        (TestDirectory::new("apply"), Seed(3).uniform::<f32>(2000, 2, -0.3, 0.3));
    for (name, own) in [("l.wav", 0), ("r.wav", 1), ("l2.wav", 0), ("r2.wav", 1)] {
        let file = std::fs::File::create(directory.path(name)).unwrap();
        unmix_io::write_wav(file, 8000, (2000, 1), |i, _| {
            2.0 * draws[(i, own)] + draws[(i, 1 - own)]
        })
        .unwrap();
    }
    directory.unmix("ica l.wav r.wav -o fit").unwrap();
    for inputs in ["r.wav l.wav", "l2.wav r2.wav"] {
        directory.run("fit", &format!("{inputs} --remove 2 -o out --overwrite")).unwrap();
        assert!(
            (directory.table("out/source_1.wav").1 - directory.table("fit/source_1.wav").1)
                .norm_max()
                < 1e-5
        );
        assert_eq!(directory.table("out/cleaned.wav").0.shape(), (2000, 2));
    }
}
