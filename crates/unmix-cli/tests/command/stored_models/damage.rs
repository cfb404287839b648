//! A damaged or edited file gives an error or a model that works, and never a panic.

use fit_core::Array;
use unmix_io::ModelFile;

use super::version_1::{FILES, apply};

fn open(bytes: &[u8]) -> Result<(), String> {
    let file = ModelFile::from_bytes(bytes).map_err(|error| error.to_string())?;
    assert!(apply(&file).map_err(|error| error.to_string())?.is_all_finite(), "{file:?}");
    Ok(())
}

#[test]
fn every_truncation_is_rejected() {
    for bytes in FILES {
        assert!((0..bytes.len()).all(|length| open(&bytes[..length]).is_err()));
    }
}

#[test]
fn no_changed_byte_causes_a_panic_or_a_nan() {
    for bytes in FILES {
        for (index, change) in
            (0..bytes.len()).flat_map(|index| [1, 0x20, 0x40, 0x80].map(|c| (index, c)))
        {
            let mut damaged = bytes.to_vec();
            damaged[index] ^= change;
            _ = open(&damaged);
        }
    }
}

#[test]
fn an_array_of_another_shape_or_with_a_nan_is_rejected_by_name() {
    for file in FILES.map(|bytes| ModelFile::from_bytes(bytes).unwrap()) {
        for (name, array) in file.arrays.0.iter().filter(|(name, _)| !name.contains('/')) {
            let values = array.values();
            let edits = [
                Array::new(array.shape().to_vec(), [&[f64::NAN], &values[1..]].concat()),
                Array::new(vec![1, 1, values.len()], values.to_vec()),
                Array::new(vec![0, 1 << 40], Vec::new()),
            ];
            for edit in edits {
                let mut edited = file.clone();
                edited.arrays.0.insert(name.clone(), edit.unwrap());
                assert!(open(&edited.to_bytes().unwrap()).unwrap_err().contains(name));
            }
        }
    }
}

#[test]
fn a_later_version_or_an_unknown_setting_is_rejected() {
    let replaced = |from: &str, to: &str| {
        let index = FILES[0].windows(from.len()).position(|part| part == from.as_bytes()).unwrap();
        open(&[&FILES[0][..index], to.as_bytes(), &FILES[0][index + to.len()..]].concat())
            .unwrap_err()
    };
    assert!(replaced(r#""version":"1""#, r#""version":"2""#).contains("of version 2"));
    assert!(replaced("clip_negative", "clip_positive").contains("unknown field `clip_positive`"));
    assert!(replaced(r#""version""#, r#""edition""#).contains("no `version`"));
}
