//! WAV files as recorders and editors save them, built here byte by byte.

use std::fs::{self, File};
use std::path::PathBuf;

use tempfile::TempDir;
use unmix_io::{Dataset, Storage, Values, read, read_recordings, write_clip, write_wav};

const SAMPLES: [f32; 6] = [0.0, 0.5, -0.25, -1.0, 0.75, 0.125];

fn chunk(name: &[u8], body: &[u8]) -> Vec<u8> {
    [name, &(body.len() as u32).to_le_bytes(), body, &[0][..body.len() % 2]].concat()
}

/// A stereo file at 8 kHz. `extension` ends the format chunk, and `extra` comes before it.
fn stereo(tag: u16, bytes: u16, extension: &[u8], extra: &[u8], data: &[u8]) -> Vec<u8> {
    let rates = [8000, 16_000 * u32::from(bytes)].map(u32::to_le_bytes).concat();
    let halves = |a: u16, b: u16| [a.to_le_bytes(), b.to_le_bytes()].concat();
    let format = [halves(tag, 2), rates, halves(2 * bytes, 8 * bytes), extension.to_vec()].concat();
    chunk(b"RIFF", &[b"WAVE", extra, &chunk(b"fmt ", &format), &chunk(b"data", data)].concat())
}

/// The samples as whole numbers, cut to their `bytes` highest bytes.
fn full(bytes: usize) -> Vec<u8> {
    SAMPLES
        .iter()
        .flat_map(|&v| ((f64::from(v) * 2f64.powi(31)) as i32).to_le_bytes()[4 - bytes..].to_vec())
        .collect()
}

fn saved(directory: &TempDir, name: &str, bytes: &[u8]) -> PathBuf {
    let path = directory.path().join(name);
    fs::write(&path, bytes).unwrap();
    path
}

fn values(dataset: Dataset) -> Vec<f32> {
    let Values::F32(Storage::Dense { values, .. }) = dataset.values else {
        panic!("not dense f32")
    };
    values
}

#[test]
fn every_encoding_gives_the_same_samples() {
    let directory = tempfile::tempdir().unwrap();
    let pcm_in_extension = b"\x16\0\x18\0\x03\0\0\0\x01\0\0\0\0\0\x10\0\x80\0\0\xaa\0\x38\x9b\x71";
    let mut piped = stereo(1, 2, &[], &[], &full(2));
    [4, 40].into_iter().for_each(|length| piped[length..length + 4].fill(0xff));
    for (kind, bytes) in [
        ("no length", piped),
        (
            "8 bits",
            stereo(1, 1, &[], &[], &full(1).iter().map(|byte| byte ^ 0x80).collect::<Vec<_>>()),
        ),
        ("16 bits", stereo(1, 2, &[], &[], &full(2))),
        ("24 bits", stereo(1, 3, &[], &[], &full(3))),
        ("32 bits", stereo(1, 4, &[], &[], &full(4))),
        ("24 bits in 32", stereo(0xfffe, 4, pcm_in_extension, &[], &full(4))),
        ("float", stereo(3, 4, &[], &[], &SAMPLES.map(f32::to_le_bytes).concat())),
        (
            "double",
            stereo(3, 8, &[0, 0], &[], &SAMPLES.map(|v| f64::from(v).to_le_bytes()).concat()),
        ),
        ("a padded chunk", stereo(1, 2, &[], &chunk(b"iXML", b"<a/> "), &full(2))),
    ] {
        let audio = read(&saved(&directory, "sound.WAV", &bytes), &Default::default()).expect(kind);
        assert_eq!((audio.rows, audio.columns, audio.sample_rate), (3, 2, Some(8000)), "{kind}");
        assert_eq!(values(audio), SAMPLES, "{kind}");
    }
}

#[test]
fn every_truncation_is_rejected() {
    let (directory, bytes) = (tempfile::tempdir().unwrap(), stereo(1, 2, &[], &[], &full(2)));
    for length in 0..bytes.len() {
        let error =
            read(&saved(&directory, "cut.wav", &bytes[..length]), &Default::default()).unwrap_err();
        assert!(error.to_string().contains("ends before"), "{length}: {error}");
    }
}

#[test]
fn written_sound_reads_back_unclipped() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("loud.wav");
    write_wav(File::create(&path).unwrap(), 44_100, (2, 3), |i, j| 4.0 * SAMPLES[3 * i + j])
        .unwrap();
    assert_eq!(values(read(&path, &Default::default()).unwrap()), SAMPLES.map(|v| 4.0 * v));
    write_clip(File::create(&path).unwrap(), 44_100, 2, |i| [1e-9, -2e-9][i]).unwrap();
    assert_eq!(values(read(&path, &Default::default()).unwrap()), [0.45, -0.9]);
    assert!(write_wav(Vec::new(), 8000, (1 << 30, 1), |_, _| 0.0).is_err());
}

#[test]
fn recordings_are_joined_only_if_they_line_up() {
    let directory = tempfile::tempdir().unwrap();
    let pair = saved(&directory, "pair.wav", &stereo(1, 2, &[], &[], &full(2)));
    let mono = |name: &str, rate, rows| {
        let path = directory.path().join(name);
        write_wav(File::create(&path).unwrap(), rate, (rows, 1), |i, _| i as f32).unwrap();
        path
    };
    let joined = read_recordings(&[&pair, &mono("desk.wav", 8000, 3)]).unwrap();
    assert_eq!(joined.column_names.clone().unwrap(), ["pair_1", "pair_2", "desk"]);
    assert_eq!(values(joined), [0.0, -0.25, 0.75, 0.5, -1.0, 0.125, 0.0, 1.0, 2.0]);

    let table = saved(&directory, "table.csv", b"1.5,2\n3,4\n5,6\n");
    for (other, cause) in [
        (mono("long.wav", 8000, 4), "4 samples"),
        (mono("fast.wav", 9000, 3), "9000 Hz"),
        (table, "only .wav"),
    ] {
        let message = read_recordings(&[&pair, &other]).unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains(other.to_str().unwrap()), "{message}");
    }
}
