//! `.npy` and `.npz` files, assembled here byte by byte.

use std::io::{Cursor, Write};

use crate::common::{assert_rejected, read_as, seeded};
use proptest::{collection::vec, prelude::*, sample::Index};
use unmix_io::{Dataset, Order, ReadOptions, Storage, Values};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

type Members = Vec<(&'static str, Vec<u8>)>;

fn npy_with_header(header: &str, data: &[u8]) -> Vec<u8> {
    let length = u16::try_from(header.len()).unwrap().to_le_bytes();
    [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), data].concat()
}

fn npy(element: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': '{element}', 'fortran_order': False, 'shape': ({shape}), }}\n");
    npy_with_header(&header, data)
}

fn int32(values: &[i32]) -> Vec<u8> {
    let data: Vec<_> = values.iter().flat_map(|v| v.to_le_bytes()).collect();
    npy("<i4", &format!("{},", values.len()), &data)
}

fn int64(values: &[i64]) -> Vec<u8> {
    let data: Vec<_> = values.iter().flat_map(|v| v.to_le_bytes()).collect();
    npy("<i8", &format!("{},", values.len()), &data)
}

fn npz(members: Members, method: CompressionMethod) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        let options = SimpleFileOptions::default().compression_method(method);
        zip.start_file(format!("{name}.npy"), options).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// The CSR matrix `[[7, 0, 8], [0, 9, 0]]`, with some arrays replaced or added.
fn sparse_with(changes: Members) -> Members {
    let mut members = vec![
        ("format", npy("|S3", "", b"csr")),
        ("shape", int64(&[2, 3])),
        ("indptr", int32(&[0, 2, 3])),
        ("indices", int32(&[2, 0, 1])),
        ("data", npy("|u1", "3,", &[8, 7, 9])),
    ];
    members.retain(|(name, _)| changes.iter().all(|(changed, _)| changed != name));
    members.extend(changes);
    members
}

fn deflated(changes: Members) -> Vec<u8> {
    npz(sparse_with(changes), CompressionMethod::Deflated)
}

fn sparse_values(order: Order) -> Values {
    Values::F32(Storage::Sparse {
        order,
        offsets: vec![0, 2, 3],
        indices: vec![2, 0, 1],
        values: vec![8.0, 7.0, 9.0],
    })
}

fn dense<T>(values: Vec<T>) -> Storage<T> {
    let order = Order::RowMajor;
    Storage::Dense { order, values }
}

#[track_caller]
fn read(name: &str, bytes: Vec<u8>) -> Dataset {
    read_as(name, bytes, ReadOptions::default()).unwrap()
}

#[test]
fn every_element_type_is_read_in_both_byte_orders() {
    let single = |value| Values::F32(dense(vec![value]));
    let double = |value| Values::F64(dense(vec![value]));
    let cases: [(&str, &[u8], Values); 12] = [
        ("b1", &[1], single(1.0)),
        ("u1", &[200], single(200.0)),
        ("i1", &[0xfe], single(-2.0)),
        ("u2", &60_000_u16.to_le_bytes(), single(60_000.0)),
        ("i2", &(-300_i16).to_le_bytes(), single(-300.0)),
        ("f2", &[0x00, 0x3e], single(1.5)),
        ("f4", &0.1_f32.to_le_bytes(), single(0.1)),
        ("u4", &4_000_000_001_u32.to_le_bytes(), double(4_000_000_001.0)),
        ("i4", &(-70_000_i32).to_le_bytes(), double(-70_000.0)),
        ("u8", &(1_u64 << 63).to_le_bytes(), double(2_f64.powi(63))),
        ("i8", &(-5_i64).to_le_bytes(), double(-5.0)),
        ("f8", &0.1_f64.to_le_bytes(), double(0.1)),
    ];
    for (element, little, expected) in cases {
        let big: Vec<_> = little.iter().rev().copied().collect();
        for (order, data) in [('<', little), ('>', &big)] {
            let file = npy(&format!("{order}{element}"), "1, 1", data);
            assert_eq!(read("a.npy", file).values, expected, "{order}{element}");
        }
    }
}

#[test]
fn fortran_order_is_kept() {
    let header = "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3)}";
    let matrix = read("a.NPY", npy_with_header(header, &[1, 2, 3, 4, 5, 6]));
    let (order, values) = (Order::ColumnMajor, vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    assert_eq!((matrix.rows, matrix.columns), (2, 3));
    assert_eq!(matrix.values, Values::F32(Storage::Dense { order, values }));
}

#[test]
fn an_array_of_many_blocks_is_read_whole() {
    let values: Vec<_> = (0..70_000).map(f64::from).collect();
    let data: Vec<_> = values.iter().flat_map(|v| v.to_be_bytes()).collect();
    let matrix = read("a.npy", npy(">f8", "700, 100", &data));
    assert_eq!(matrix.values, Values::F64(dense(values)));
}

#[test]
fn arrays_that_are_no_matrix_or_lie_are_rejected() {
    let assert_read_error = |file, part| assert_rejected("a.npy", file, &[part]);
    assert_read_error(npy("|u1", "2,", &[1, 2]), "reshape");
    assert_read_error(npy("|u1", "0, 2", &[]), "no numbers");
    assert_read_error(npy("<c8", "1, 1", &[0; 8]), "'<c8'");
    assert_read_error(npy("|O", "1, 1", &[0; 5]), "'|O'");
    assert_read_error(npy("<f8", "900000, 900000", &[0; 8]), "but 8 follow");
    assert_read_error(npy("|u1", "1, 1", &[0; 2]), "but 2 follow");
    assert_read_error(npy("<f8", "99999999999, 99999999999", &[]), "impossible");
    assert_read_error(npy_with_header(&"(".repeat(500), &[]), "named fields");
    assert_read_error(b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "bytes long");
    assert_read_error(b"1,2,3\n4,5,6\n".to_vec(), "does not start");
}

#[test]
fn compressed_rows_and_columns_are_read_as_stored() {
    for method in [CompressionMethod::Stored, CompressionMethod::Deflated] {
        let matrix = read("a.npz", npz(sparse_with(vec![]), method));
        assert_eq!((matrix.rows, matrix.columns), (2, 3));
        assert_eq!(matrix.values, sparse_values(Order::RowMajor));
    }
    let transposed = deflated(vec![
        ("format", npy("|S3", "", b"csc")),
        ("shape", int64(&[3, 2])),
        ("indices", int64(&[2, 0, 1])),
    ]);
    assert_eq!(read("a.npz", transposed).values, sparse_values(Order::ColumnMajor));
}

#[test]
fn coordinates_are_grouped_by_row() {
    let file = deflated(vec![
        ("format", npy("|S3", "", b"coo")),
        ("row", int32(&[0, 1, 0])),
        ("col", int32(&[2, 1, 0])),
        ("data", npy("|u1", "3,", &[8, 9, 7])),
    ]);
    assert_eq!(read("a.npz", file).values, sparse_values(Order::RowMajor));
}

#[test]
fn other_archives_are_rejected_with_the_remedy_or_the_place() {
    let assert_read_error =
        |name, array, parts| assert_rejected("a.npz", deflated(vec![(name, array)]), parts);
    assert_read_error("format", npy("|S3", "", b"bsr"), &["bsr", "tocsr"]);
    assert_read_error("shape", int64(&[1 << 40, 3]), &["rows", "limit"]);
    assert_read_error("indices", int32(&[2, -1, 1]), &["indices.npy", "entry 1"]);
    assert_read_error("indices", int32(&[2, 0, 3]), &["indices.npy", "entry 2"]);
    assert_read_error("indptr", int32(&[0, 4, 3]), &["indptr.npy", "rise"]);
    assert_read_error("indptr", int32(&[0, 3]), &["indptr.npy", "call for 3"]);
    assert_read_error("data", int32(&[1]), &["data.npy", "call for 3"]);
    let plain = npz(vec![("arr_0", int32(&[1]))], CompressionMethod::Stored);
    assert_rejected("a.npz", plain, &["numpy.save"]);
}

#[test]
fn an_archive_that_expands_too_far_is_rejected() {
    let mut file = deflated(vec![]);
    let entry = file.windows(4).position(|w| w == b"PK\x01\x02").unwrap();
    // The expanded size of the first member, in the central directory.
    file[entry + 24..entry + 28].copy_from_slice(&4_000_000_000_u32.to_le_bytes());
    assert_rejected("a.npz", file, &["expands", "compressed=False"]);
}

#[test]
fn a_changed_value_fails_the_checksum() {
    let mut file = npz(sparse_with(vec![]), CompressionMethod::Stored);
    let data = file.windows(3).position(|w| w == [8, 7, 9]).unwrap();
    file[data] = 1;
    assert_rejected("a.npz", file, &["data.npy", "checksum"]);
}

fn valid_file() -> impl Strategy<Value = (&'static str, Vec<u8>)> {
    prop_oneof![
        Just(("a.npy", npy("<i2", "2, 2", &[1; 8]))),
        Just(("a.npz", deflated(vec![]))),
        Just(("a.npz", npz(sparse_with(vec![]), CompressionMethod::Stored))),
    ]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_truncated_file_is_rejected((name, file) in valid_file(), cut: Index) {
        let retained = &file[..cut.index(file.len())];
        prop_assert!(read_as(name, retained, ReadOptions::default()).is_err());
    }

    #[test]
    fn a_damaged_file_never_panics(
        (name, mut file) in valid_file(),
        damage in vec(any::<(Index, u8)>(), 1..4),
    ) {
        for (index, byte) in damage {
            *index.get_mut(&mut file) = byte;
        }
        let _ = read_as(name, file, ReadOptions::default());
    }
}
