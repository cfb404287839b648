//! The header of an EDF or BDF file: fields of text, each of a fixed width.

use std::io::Read;
use std::str::FromStr;

use crate::{ReadProblem, names::excerpt};

/// The size of the header's first part, and of each signal's fraction of the second.
const PART_BYTES: usize = 256;

pub(super) struct Header {
    /// 2 in EDF, 3 in BDF.
    pub sample_bytes: usize,
    /// Whether time may pass between records.
    pub has_gaps: bool,
    pub records: u64,
    pub record_bytes: usize,
    pub record_seconds: f64,
    pub signals: Vec<Signal>,
}

pub(super) struct Signal {
    pub label: String,
    pub unit: String,
    /// How many samples it has in each record.
    pub samples: usize,
    /// Where they start in a record, in bytes.
    pub start: usize,
    /// The physical minimum and maximum, then the digital ones.
    range: [Field; 4],
}

impl Header {
    /// Reads the header of a file of `size` bytes, and checks that the records fill the rest.
    pub fn read(file: &mut impl Read, size: u64) -> Result<Self, ReadProblem> {
        let mut bytes = Vec::new();
        let mut read_to = |bytes: &mut Vec<u8>, end: usize| {
            file.take((end - bytes.len()) as u64).read_to_end(bytes)?;
            match bytes.len() == end {
                true => Ok(()),
                false => Err(malformed(bytes.len(), "the file ends inside its header")),
            }
        };
        read_to(&mut bytes, PART_BYTES)?;
        let sample_bytes = match bytes[..8].trim_ascii_end() {
            b"0" => 2,
            b"\xffBIOSEMI" => 3,
            _ => return Err(malformed(0, "this is not the start of an EDF or BDF file")),
        };
        let count = Field::new(&bytes, 252, 4).parse::<usize>("the number of signals")?;
        let header_bytes = PART_BYTES * (count + 1);
        if Field::new(&bytes, 184, 8).parse::<usize>("the header's size")? != header_bytes {
            return Err(malformed(184, format!("the header's size does not fit {count} signals")));
        }
        read_to(&mut bytes, header_bytes)?;

        let (mut signals, mut record_bytes) = (Vec::new(), 0_usize);
        for index in 0..count {
            // Each field is given for all the signals before the next field starts.
            let field = |before: usize, width: usize| {
                Field::new(&bytes, PART_BYTES + before * count + index * width, width)
            };
            let samples: usize = field(216, 8).parse("a number of samples")?;
            signals.push(Signal {
                label: field(0, 16).text,
                unit: field(96, 8).text,
                range: [104, 112, 120, 128].map(|before| field(before, 8)),
                samples,
                start: record_bytes,
            });
            record_bytes = record_bytes.saturating_add(samples * sample_bytes);
        }
        if record_bytes == 0 {
            return Err(ReadProblem::Empty);
        }

        let (header_bytes, per_record) = (header_bytes as u64, record_bytes as u64);
        let records = Field::new(&bytes, 236, 8);
        let records = match records.text.as_str() {
            // The recorder never came back to fill in the number.
            "-1" => size.saturating_sub(header_bytes).div_ceil(per_record),
            _ => records.parse("the number of records")?,
        };
        let declared = records.saturating_mul(per_record).saturating_add(header_bytes);
        if declared != size {
            return Err(ReadProblem::OtherSize { declared, actual: size });
        }
        Ok(Self {
            sample_bytes,
            has_gaps: matches!(&bytes[192..197], b"EDF+D" | b"BDF+D"),
            records,
            record_bytes,
            record_seconds: Field::new(&bytes, 244, 8).parse("a record's duration")?,
            signals,
        })
    }
}

impl Signal {
    /// The gain and the offset that turn a stored integer into a physical value.
    pub fn calibration(&self) -> Result<(f64, f64), ReadProblem> {
        let [low, high, digital_low, digital_high] =
            self.range.each_ref().map(|field| field.parse::<f64>("an end of a signal's range"));
        let (low, digital_low) = (low?, digital_low?);
        // A negative gain is allowed: it is how an inverting amplifier is described.
        let gain = (high? - low) / (digital_high? - digital_low);
        if !gain.is_normal() {
            let reason = format!("the physical or digital range of {:?} is empty", self.label);
            return Err(malformed(self.range[0].offset, reason));
        }
        let scale = self.microvolts().unwrap_or(1.0);
        Ok((scale * gain, scale * (low - gain * digital_low)))
    }

    /// The unit of the calibrated values. Voltages all get one, so that a model suits any recording.
    pub fn calibrated_unit(&self) -> &str {
        if self.microvolts().is_some() { "uV" } else { &self.unit }
    }

    fn microvolts(&self) -> Option<f64> {
        match self.unit.strip_suffix(['V', 'v'])? {
            "" => Some(1e6),
            "m" => Some(1e3),
            // The header should be ASCII. The last is what becomes of a Latin-1 µ.
            "u" | "U" | "µ" | "μ" | "\u{fffd}" => Some(1.0),
            "n" => Some(1e-3),
            _ => None,
        }
    }
}

struct Field {
    text: String,
    offset: usize,
}

impl Field {
    fn new(header: &[u8], offset: usize, width: usize) -> Self {
        let text = String::from_utf8_lossy(&header[offset..offset + width]);
        Self { text: text.replace(char::is_control, " ").trim().to_owned(), offset }
    }

    fn parse<T: FromStr>(&self, what: &str) -> Result<T, ReadProblem> {
        self.text.parse().map_err(|_| {
            let actual = excerpt(self.text.as_bytes());
            malformed(self.offset, format!("expected {what}, found {actual}"))
        })
    }
}

fn malformed(byte: usize, reason: impl Into<String>) -> ReadProblem {
    ReadProblem::Byte { byte: byte as u64, reason: reason.into() }
}
