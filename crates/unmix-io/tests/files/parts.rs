//! Reading a part of an array, and stacking parts again.

use unmix_io::{Dataset, Order, ReadOptions, Storage, Values, read_array_part};

use crate::common::{entries, read_as};

/// The 5 × 3 array whose entries count up row after row.
fn counting(element: &str, order: Order) -> Vec<u8> {
    let by_columns = order == Order::ColumnMajor;
    let values =
        (0..15).map(|index: i16| if by_columns { index % 5 * 3 + index / 5 } else { index });
    let data: Vec<u8> = match element {
        ">i2" => values.flat_map(i16::to_be_bytes).collect(),
        _ => values.flat_map(|value| f64::from(value).to_le_bytes()).collect(),
    };
    let fortran = if by_columns { "True" } else { "False" };
    let header = format!("{{'descr': '{element}', 'fortran_order': {fortran}, 'shape': (5, 3), }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), &data].concat()
}

#[test]
fn any_rows_or_columns_are_read_from_either_order() {
    let directory = tempfile::tempdir().unwrap();
    let (path, orders) = (directory.path().join("x.npy"), [Order::RowMajor, Order::ColumnMajor]);
    for (element, order) in [">i2", "<f8"].into_iter().flat_map(|e| orders.map(|order| (e, order)))
    {
        std::fs::write(&path, counting(element, order)).unwrap();
        for (cut, mapped) in orders.into_iter().flat_map(|cut| [(cut, None), (cut, Some(true))]) {
            for chosen in [0..0, 0..3, 1..2, 1..3, 3..3] {
                let options = ReadOptions { mapped, ..ReadOptions::default() };
                let part = read_array_part(&path, &options, cut, &|_| chosen.clone());
                if mapped.is_some() && cut != order {
                    assert!(part.unwrap_err().to_string().contains("cannot be mapped"));
                    continue;
                }
                let line =
                    |index: usize| if cut == Order::RowMajor { index / 3 } else { index % 3 };
                let expected = (0..15).filter(|&index| chosen.contains(&line(index)));
                assert_eq!(
                    entries(&part.unwrap()),
                    Vec::from_iter(expected.map(|index| index as f64))
                );
            }
        }
    }
}

#[test]
fn a_stack_is_as_sparse_and_as_precise_as_any_of_its_parts() {
    let read = |name, bytes: &[u8]| read_as(name, bytes, ReadOptions::default()).unwrap();
    let market = b"%%MatrixMarket matrix coordinate real general\n2 3 2\n1 3 0.1\n2 1 7\n";
    let parts = [
        read("single.npy", &counting(">i2", Order::ColumnMajor)),
        read("double.npy", &counting("<f8", Order::RowMajor)),
        read("sparse.mtx", market),
    ];
    let is_sparse = |data: &Dataset| matches!(data.values, Values::F64(Storage::Sparse { .. }));
    for (first, later) in parts.iter().flat_map(|a| parts.iter().map(move |b| (a, b))) {
        let stack = first.clone().stacked(later.clone()).unwrap();
        assert_eq!(entries(&stack), [entries(first), entries(later)].concat());
        assert_eq!(is_sparse(&stack), is_sparse(first) || is_sparse(later));
        assert_eq!(stack.values.is_double(), first.values.is_double() || later.values.is_double());
    }
    let narrow = parts[0].clone().stacked(read("narrow.csv", b"1,2\n3,4\n")).unwrap_err();
    assert_eq!(narrow.to_string(), "rows of 2 columns cannot follow rows of 3");
}
