//! The feature-barcode directories of 10x Genomics' Cell Ranger: a row for each cell.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::{CountKind, Dataset, ReadProblem, market, names};

const GENE_TYPE: &str = "Gene Expression";

/// What comes before `matrix.mtx` in a name, where archives such as GEO put the sample's.
fn prefix_of(name: &str) -> Option<&str> {
    name.strip_suffix(".gz").unwrap_or(name).strip_suffix("matrix.mtx")
}

/// The prefix of the one matrix among these files, if there is a matrix.
pub(crate) fn find_prefix(files: &[OsString]) -> Result<Option<&str>, ReadProblem> {
    let prefixes: BTreeSet<_> = files.iter().filter_map(|name| prefix_of(name.to_str()?)).collect();
    match prefixes.len() {
        0 | 1 => Ok(prefixes.first().copied()),
        count => Err(ReadProblem::Malformed(format!(
            "it holds the matrices of {count} samples; put each sample in a directory of its own"
        ))),
    }
}

/// Whether this is the matrix of such a directory, whose rows are genes when it is read alone.
pub(crate) fn owns(matrix: &Path) -> bool {
    let prefix = matrix.file_name().and_then(|name| prefix_of(name.to_str()?));
    (matrix.parent().zip(prefix))
        .is_some_and(|(directory, prefix)| find(directory, prefix, &["barcodes.tsv"]).is_ok())
}

pub(crate) fn read(directory: &Path, prefix: &str) -> Result<Dataset, ReadProblem> {
    let matrix = find(directory, prefix, &["matrix.mtx"])?;
    let barcodes = find(directory, prefix, &["barcodes.tsv"])?;
    let features = find(directory, prefix, &["features.tsv", "genes.tsv"])?;

    let mut data = market::read(&matrix).map_err(|problem| problem.inside(&matrix))?;
    let barcodes = read_list(&barcodes, data.columns, "columns")?;
    let features = read_list(&features, data.rows, "rows")?;
    let mut features: Vec<Feature> = features.iter().map(|line| Feature::parse(line)).collect();
    data.transpose();
    data.notes.push("a row for each cell".to_owned());

    // Antibody and guide counts are on another scale, and would take over a fit.
    let genes: Vec<usize> = (0..features.len()).filter(|&index| features[index].is_gene).collect();
    if (1..features.len()).contains(&genes.len()) {
        let others = features.len() - genes.len();
        data.notes.push(format!("features other than {GENE_TYPE} left out: {others}"));
        data.select_columns(&genes)?;
        features.retain(|feature| feature.is_gene);
    }
    let (column_names, shared) = name_features(&features);
    if shared > 0 {
        data.notes.push(format!("genes that share a symbol, named with their ID too: {shared}"));
    }
    let barcodes = barcodes.iter().map(|line| Feature::parse(line).id).collect();
    (data.row_names, data.column_names) = (Some(names::distinct(barcodes)), Some(column_names));
    data.description.terms = Some(CountKind::Genes);
    Ok(data)
}

/// The first of these files that exists, gzipped or not.
fn find(directory: &Path, prefix: &str, names: &[&str]) -> Result<PathBuf, ReadProblem> {
    (names.iter())
        .flat_map(|name| {
            ["", ".gz"].map(|ending| directory.join(format!("{prefix}{name}{ending}")))
        })
        .find(|path| path.is_file())
        .ok_or_else(|| {
            let names = names.join(" or ");
            ReadProblem::Malformed(format!("a 10x Genomics directory needs {prefix}{names}"))
        })
}

/// Reads a line for each of the `count` rows, or columns, of the matrix.
fn read_list(path: &Path, count: usize, side: &str) -> Result<Vec<String>, ReadProblem> {
    let lines = names::read_lines(path, count).map_err(|problem| problem.inside(path))?;
    let actual = match lines.len() {
        actual if actual == count => return Ok(lines),
        actual if actual < count => actual.to_string(),
        _ => format!("more than {count}"),
    };
    let reason = format!("it has {actual} lines, but the matrix has {count} {side}");
    Err(ReadProblem::Malformed(reason).inside(path))
}

struct Feature {
    id: String,
    symbol: String,
    is_gene: bool,
}

impl Feature {
    /// The fields are an ID, a symbol and, from version 3, a type.
    fn parse(line: &str) -> Self {
        let mut fields = line.split('\t').map(str::trim);
        let id = fields.next().unwrap_or_default();
        let symbol = fields.next().filter(|symbol| !symbol.is_empty()).unwrap_or(id);
        let is_gene = fields.next().is_none_or(|kind| kind == GENE_TYPE);
        Self { id: id.to_owned(), symbol: symbol.to_owned(), is_gene }
    }
}

/// A distinct name for each feature, and how many needed more than their symbol.
fn name_features(features: &[Feature]) -> (Vec<String>, usize) {
    let mut uses = HashMap::new();
    for feature in features {
        *uses.entry(&feature.symbol).or_insert(0_usize) += 1;
    }
    let names = features.iter().map(|Feature { id, symbol, .. }| match uses[symbol] {
        1 => symbol.clone(),
        _ => format!("{symbol} ({id})"),
    });
    (names::distinct(names.collect()), uses.values().filter(|&&count| count > 1).sum())
}
