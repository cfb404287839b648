//! Each kind of data gets its kind of figure, with the right values in it.

use unmix_report::{
    Convergence, Dataset, Image, Layout, Names, Scene, Section, Wavelengths, cluster_sizes,
};

use crate::results::{Parts, between, dataset, html, noise, numbered, pictures, row_names};

/// The level of the lightest colour, and of a pixel with no data.
const TOP: u8 = 62;
const CLEAR: u8 = 63;

fn with_columns(names: &[String]) -> Dataset<'_> {
    Dataset { columns: Names { count: names.len(), given: Some(names) }, ..dataset(100, 0) }
}

#[test]
fn images_go_line_by_line() {
    let image = Some(Image { height: 2, width: 3, has_colour: false });
    let parts = Parts {
        over_columns: &|part, column| if column == 2 + part { 1e-9 } else { 0.0 },
        ..Parts::of_noise(Dataset { image, ..dataset(5, 6) }, 2)
    };
    assert_eq!(
        pictures(&parts.factorisation()),
        [[[0, 0, TOP], [0, 0, 0]], [[0, 0, 0], [TOP, 0, 0]]]
    );
    // Zero is in the middle of a signed scale.
    assert_eq!(pictures(&parts.separation())[0], [[31, 31, TOP], [31, 31, 31]]);
    assert_eq!(pictures(&parts.loadings()), pictures(&parts.separation()));

    let image = Some(Image { height: 1, width: 2, has_colour: true });
    let in_colour = Parts { data: Dataset { image, ..parts.data }, ..parts };
    assert_eq!(pictures(&in_colour.factorisation())[1], [[0, 0, 0, 255, 0, 0]]);
}

#[test]
fn maps_leave_out_pixels_with_no_data() {
    let scene = Some(Scene { height: 2, width: 3, pixel: &|row| [0, 2, 3, 4][row] });
    let parts = Parts {
        over_rows: &|part, row| [[4.0, 2.0, 0.0, 0.0], [0.0, 0.0, 0.0, 1.0]][part][row],
        ..Parts::of_noise(Dataset { scene, ..dataset(4, 5) }, 2)
    };
    let [first, second, leaders] = &pictures(&parts.factorisation())[..] else { panic!() };
    assert_eq!(first, &[[TOP, CLEAR, 31], [0, 0, CLEAR]]);
    assert_eq!(second, &[[0, CLEAR, 0], [0, TOP, CLEAR]]);
    assert_eq!(leaders, &[[0, CLEAR, 0], [CLEAR, 1, CLEAR]]);
}

#[test]
fn a_large_scene_keeps_its_layout() {
    let scene = Some(Scene { height: 600, width: 1200, pixel: &|row| row });
    let upper_right = |_, row: usize| f64::from(row / 1200 < 300 && row % 1200 >= 600);
    let parts = Parts {
        over_rows: &upper_right,
        ..Parts::of_noise(Dataset { scene, ..dataset(720_000, 5) }, 1)
    };
    let page = parts.factorisation();
    let map = &pictures(&page)[0];
    assert_eq!((map.len(), map[0].len()), (200, 400));
    assert_eq!([map[99][199], map[99][200], map[100][200]], [0, TOP, 0]);
    assert!(page.contains("One pixel in 3 × 3 is drawn."));
}

#[test]
fn spectra_break_where_bands_were_dropped() {
    let values = &[400.0, 410.0, 420.0, 600.0, 610.0, 620.0];
    let wavelengths = Some(Wavelengths { values, unit: Some("nm") });
    let page = Parts::of_noise(Dataset { wavelengths, ..dataset(9, 6) }, 1).factorisation();
    assert!(page.contains("wavelength (nm)"));
    assert_eq!(between(&page, " d=\"", "\"")[0].matches('M').count(), 2);
}

#[test]
fn columns_are_joined_by_a_line_only_if_they_have_an_order() {
    let smooth = |part: usize, column: usize| 1.0 + (column as f64 / 9.0 + part as f64).sin();
    let is_curve = |data, over_columns| {
        Parts { over_columns, ..Parts::of_noise(data, 3) }.factorisation().contains("All together")
    };
    let (codes, measured) =
        (numbered("", 100), Vec::from_iter((0..100).map(|index| format!("{index}.5"))));
    assert!(is_curve(dataset(100, 100), &smooth));
    assert!(is_curve(with_columns(&codes), &smooth));
    assert!(is_curve(with_columns(&measured), &noise));
    assert!(!is_curve(dataset(100, 100), &noise));
    assert!(!is_curve(with_columns(&codes), &noise));
    assert!(!is_curve(Dataset { is_sparse: true, ..dataset(100, 100) }, &smooth));
}

#[test]
fn topics_list_their_largest_words() {
    let words = numbered("word", 1000);
    let parts = Parts {
        over_columns: &|part, column| match column {
            0 => 9.0,
            _ if column / 100 == part + 1 => (column % 100) as f64 / 100.0,
            _ => 0.0,
        },
        ..Parts::of_noise(with_columns(&words), 2)
    };
    let page = parts.factorisation();
    assert_eq!(row_names(&page)[..3], ["word0", "word199", "word198"]);
    assert_eq!(row_names(&page)[10..12], ["word0", "word299"]);
    assert!(between(&page, "Also specific: ", "<")[1].starts_with("word290, word289"));
}

#[test]
fn shares_do_not_depend_on_the_split_of_the_scale() {
    for scale in [1.0, 1e6] {
        let parts = Parts {
            over_columns: &|part, _| [scale, 1.0][part],
            over_rows: &|part, _| [3.0 / scale, 1.0][part],
            ..Parts::of_noise(dataset(200_000, 4), 2)
        };
        let page = parts.factorisation();
        assert_eq!(between(&page, "</i>", "<"), ["75.0%", "25.0%"]);
        assert!(page.contains("from 50,000 rows, spread over all 200,000"));
    }
}

#[test]
fn a_column_in_small_units_is_still_divided_among_the_components() {
    let parts = Parts {
        over_columns: &|part, column| [[1e6, 1.0], [0.0, 1.0]][part][column],
        over_rows: &|part, _| [1.0, 3.0][part],
        ..Parts::of_noise(dataset(100, 2), 2)
    };
    let page = parts.factorisation();
    let table = between(&page, "Shares of each fitted column", "</table>")[0];
    let cells = between(table, "<td", "</td>").into_iter().map(|cell| &cell[cell.len() - 4..]);
    assert_eq!(Vec::from_iter(cells), ["1.00", "0.00", "0.25", "0.75"]);
}

#[test]
fn a_dark_material_has_its_full_abundance() {
    let parts = Parts {
        over_columns: &|part, _| [1.0, 100.0][part],
        over_rows: &|part, _| [0.9, 0.1][part],
        ..Parts::of_noise(dataset(100, 4), 2)
    };
    assert_eq!(between(&parts.nmf(true), "</i>", "<"), ["90.0%", "10.0%"]);
}

#[test]
fn samples_are_grouped_by_their_largest_component() {
    let parts = Parts {
        over_rows: &|part, row| f64::from(row % 2 == part),
        ..Parts::of_noise(dataset(60, 4), 2)
    };
    let [grouped, as_filed] = &pictures(&parts.factorisation())[..] else { panic!() };
    assert_eq!(grouped[0], [[TOP; 30], [0; 30]].concat());
    assert_eq!(as_filed[1], [0, TOP].repeat(30));
}

#[test]
fn clusters_are_counted() {
    let card = cluster_sizes(&numbered("c", 3), &[Some(2), None, Some(2), Some(0)], "row");
    let page = html(vec![Section::new("", Layout::Charts, [card])]);
    assert_eq!(row_names(&page), ["c0", "c1", "c2", "in none"]);
    assert_eq!(between(&page, "</i>", "<"), ["1", "0", "2", "1"]);
}

#[test]
fn loadings_are_sorted_by_factor_and_then_by_size() {
    let items = numbered("item", 4);
    let parts = Parts {
        over_columns: &|factor, item| [[0.1, 0.5, 0.0, -0.9], [0.6, 0.2, 0.7, 0.0]][factor][item],
        ..Parts::of_noise(with_columns(&items), 2)
    };
    let page = parts.loadings();
    assert_eq!(row_names(&page)[..4], ["item3", "item1", "item2", "item0"]);
    assert!(between(&page, "item3</th>", "</td>")[0].ends_with(">−0.90"));
}

#[test]
fn a_tone_peaks_at_its_frequency() {
    let parts = Parts {
        over_rows: &|_, row| (std::f64::consts::TAU * 16.0 * row as f64 / 128.0).sin(),
        ..Parts::of_noise(Dataset { sample_rate: Some(128.0), ..dataset(100_000, 3) }, 1)
    };
    let page = parts.separation();
    let spectrum = between(&page, "class=\"chart small\"", "</figure>")[0];
    let path = between(spectrum, " d=\"M", "\"")[0].replace("h0", "");
    let (mut index, mut highest) = ((0, 0), (0, i32::MAX));
    for (right, down) in path.split('l').map(|step| step.split_once(' ').unwrap()) {
        index = (index.0 + right.parse::<i32>().unwrap(), index.1 + down.parse::<i32>().unwrap());
        highest = if index.1 < highest.1 { index } else { highest };
    }
    // The axis runs from 0 to 63.5 Hz over 500 columns.
    assert_eq!(highest.0, 126);
}

#[test]
fn convergence_shows_only_what_there_is() {
    let captions = |history, starts| {
        let page = html(vec![Convergence { history, starts, stages: &[] }.section()]);
        between(&page, "<b>", "</b>").join("; ")
    };
    assert_eq!(captions(&[], &[]), "");
    assert_eq!(captions(&[2.0, 2.0], &[2.0]), "Objective");
    assert_eq!(
        captions(&[3.0, 2.0], &[2.0, 2.5]),
        "Objective; Change in each iteration; Final objective of each start"
    );
}
