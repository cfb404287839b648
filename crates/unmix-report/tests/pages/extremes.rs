//! Odd names, odd values and huge sizes.

use unmix_report::{Convergence, Dataset, Fact, Image, Names, Page, Scene, Wavelengths};

use crate::results::{Parts, between, dataset, html, noise, pictures};

/// Calls `check` with these `data` as each kind that has figures of its own. Their rows and their
/// columns can each be laid out as a square.
fn as_each_kind(data: Dataset<'_>, unit: &str, mut check: impl FnMut(Dataset<'_>)) {
    let (scene_side, image_side) = (data.rows.count.isqrt(), data.columns.count.isqrt());
    let values = &Vec::from_iter((0..data.columns.count).map(|column| column as f64));
    let image = |has_colour, width| Some(Image { height: image_side, width, has_colour });
    let scene = Some(Scene { height: scene_side, width: scene_side, pixel: &|row| row });
    check(data);
    check(Dataset { is_sparse: true, sample_rate: Some(44_100.0), ..data });
    check(Dataset { image: image(false, image_side), ..data });
    check(Dataset { wavelengths: Some(Wavelengths { values, unit: Some(unit) }), ..data });
    check(Dataset { scene, ..data });
    if image_side.is_multiple_of(3) {
        check(Dataset { image: image(true, image_side / 3), ..data });
    }
}

#[test]
fn names_stay_text() {
    const NAME: &str = "\"'><script>x</script>&amp;";
    let check = |page: &str| {
        assert!(!page.contains("<script") && !page.contains("\"'>") && !page.contains("&amp;"));
        assert!(page.contains("&#34;&#39;&#62;&#60;script&#62;x&#60;/script&#62;&#38;amp;"));
    };
    let names = vec![NAME.to_owned(); 81];
    for count in [9, 81] {
        let named = Names { count, given: Some(&names[..count]) };
        as_each_kind(Dataset { rows: named, columns: named, ..Dataset::default() }, NAME, |data| {
            let parts = Parts { names: names[..3].into(), ..Parts::of_noise(data, 3) };
            parts.all().iter().for_each(|page| check(page));
        });
    }
    let frame = Page {
        method: NAME.into(),
        title: NAME.into(),
        subtitle: NAME.into(),
        facts: vec![Fact::new(NAME, NAME).remark(NAME)],
        warnings: names,
        sections: Vec::new(),
        footer: NAME.into(),
    };
    check(&frame.to_string());
}

/// Every number in its markup is one, every position is inside its chart, and every picture opens.
fn assert_valid(page: &str) {
    let body = between(page, "<body>", "</body>")[0];
    let markup: String =
        body.split("base64,").map(|part| part.split_once('"').unwrap_or_default().1).collect();
    assert!(!markup.contains("NaN") && !markup.contains("inf"), "{markup}");
    for position in
        [" x=\"", " y=\"", " cx=\"", " cy=\""].iter().flat_map(|name| between(body, name, "\""))
    {
        let percent = position.strip_suffix('%').map(|number| number.parse::<f64>().unwrap());
        assert!(percent.is_none_or(|percent| (0.0..=100.0).contains(&percent)), "{position}");
    }
    assert!(pictures(body).iter().all(|lines| !lines.is_empty()));
}

#[test]
fn no_values_break_a_figure() {
    let series: [&[f64]; 8] = [
        &[0.0],
        &[7.0],
        &[f64::NAN],
        &[1.0, f64::NAN, f64::INFINITY, 0.0, f64::NEG_INFINITY],
        &[f64::MAX, f64::MIN],
        &[5e-324, 0.0],
        &[1.0, 1.0 + f64::EPSILON],
        &[1e200, 1e-200, -1.0],
    ];
    for values in series {
        assert_valid(&html(vec![
            Convergence { history: values, starts: values, stages: &[1, 99] }.section(),
        ]));
        let cycle = |part: usize, index: usize| values[(part + index) % values.len()];
        for (rows, columns, components) in [(1, 1, 1), (4, 9, 2), (81, 81, 3)] {
            as_each_kind(dataset(rows, columns), "nm", |data| {
                let parts = Parts {
                    over_columns: &cycle,
                    over_rows: &cycle,
                    ..Parts::of_noise(data, components)
                };
                parts.all().iter().for_each(|page| assert_valid(page));
            });
        }
    }
}

/// Noise is the worst case, since neither lines nor pictures of it can be compressed.
#[test]
fn the_size_is_bounded() {
    for (rows, columns, components) in [(1_000_000, 64, 8), (10_000, 22_500, 210)] {
        as_each_kind(dataset(rows, columns), "nm", |data| {
            for page in Parts::of_noise(data, components).all() {
                assert!(page.len() < 1_500_000, "{} bytes", page.len());
            }
        });
    }
    let history = Vec::from_iter((0..1_000_000).map(|iteration| noise(0, iteration)));
    assert!(
        html(vec![Convergence { history: &history, starts: &history, stages: &[] }.section()])
            .len()
            < 60_000
    );
}
