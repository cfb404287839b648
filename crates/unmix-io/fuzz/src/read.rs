//! Any bytes, as any of the formats that are parsed here, give an error or a sound matrix.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use tempfile::TempDir;
use unmix_io::{Dataset, ModelFile};

static DIRECTORY: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // By their first bytes, so that real files make a corpus as they are.
    let name = match bytes {
        [b'%', b'%', ..] => "x.mtx",
        [b'E', b'N', b'V', b'I', ..] => "x.hdr",
        [b'0', b' ', b' ', ..] | [0xff, b'B', ..] => "x.edf",
        [0x93, ..] => "x.npy",
        [b'P', b'K', ..] => "x.npz",
        [b'R', b'I', b'F', b'F', ..] => "x.wav",
        [0x1f, 0x8b, ..] => "x.csv.gz",
        [0x89, ..] => "images/x.png",
        [_, _, 0, 0, 0, 0, 0, 0, ..] => {
            return drop(ModelFile::from_bytes(bytes).and_then(ModelFile::split));
        }
        _ => "x.csv",
    };
    let (path, images) = (DIRECTORY.path().join(name), DIRECTORY.path().join("images"));
    if name == "x.hdr" {
        // The values follow the header, after a zero byte.
        let mut parts = bytes.splitn(2, |&byte| byte == 0);
        fs::write(&path, parts.next().unwrap()).unwrap();
        fs::write(path.with_extension("img"), parts.next().unwrap_or_default()).unwrap();
    } else {
        fs::create_dir_all(&images).unwrap();
        fs::write(&path, bytes).unwrap();
    }
    let input = if path.starts_with(&images) { images } else { path };
    if let Ok(data) = unmix_io::read(&input, &Default::default()) {
        check(data);
    }
});

fn check(data: Dataset) {
    let shape = data.shape();
    assert!(shape.0 > 0 && shape.1 > 0);
    assert!(data.row_names.is_none_or(|names| names.len() == shape.0));
    assert!(data.column_names.is_none_or(|names| names.len() == shape.1));
    if shape.0.max(shape.1) < 1 << 16 {
        data.values.into_storage::<f64>(shape).unwrap().matrix(shape).unwrap();
    }
}
