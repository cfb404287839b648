//! The heap that NMF needs for very large data. It takes 4 GB of disk and 6 GB of memory.

use std::io::{BufWriter, Write};
use std::time::Instant;

use anyhow::{Result, bail};
use linalg_core::{Seed, blocks};
use nmf_mu::{Fit, Matrix, Nmf};
use unmix_io::{ReadOptions, Storage, Values};

use crate::Settings;
use crate::timing::{show, with_peak_memory};

const ROWS: usize = 1_000_000;

pub fn table(settings: &Settings) -> Result<()> {
    println!(
        "| Data | k | Input on the heap | Heap of the fit | Time | Iterations | Same bits as in memory |"
    );
    println!("|---|--:|--:|--:|--:|--:|---|");
    if "mapped".contains(&settings.only) {
        mapped(1000, 16)?;
    }
    if "sparse".contains(&settings.only) {
        sparse(20_000, 200, 20)?;
    }
    Ok(())
}

/// The fit, and the cells for its heap, time and iterations.
fn measure(x: Matrix<'_, f32>, component_count: usize) -> Result<(Fit<f32>, String)> {
    let began = Instant::now();
    let (memory, fit) = with_peak_memory(|| Nmf::new(component_count).fit(x));
    let fit = fit?;
    let cells = format!(
        "{memory:.0} MB | {} | {}",
        show(began.elapsed().as_secs_f64()),
        fit.report.iterations
    );
    Ok((fit, cells))
}

fn mapped(cols: usize, component_count: usize) -> Result<()> {
    let file = tempfile::Builder::new().suffix(".npy").tempfile()?;
    let mut out = BufWriter::new(file.as_file());
    let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({ROWS}, {cols})}}");
    out.write_all(&[b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes()].concat())?;
    let components = Seed(1)
        .uniform::<f64>(component_count, cols, -1.0, 1.0)
        .as_mat()
        .map(|value| value.max(0.0));
    for rows in blocks(0..ROWS, 10_000) {
        let seed = Seed(2).branch(rows.start as u64);
        let mut weights = seed.uniform::<f32>(rows.len(), component_count, -1.0, 1.0);
        weights.update_rows(|_, row| row.iter_mut().for_each(|weight| *weight = weight.max(0.0)));
        let mut block = weights.times(components.as_ref());
        block
            .view_mut()
            .combine(seed.branch(0).uniform(rows.len(), cols, 0.0, 0.4).view(), |signal, noise| {
                signal + noise
            });
        (0..rows.len()).try_for_each(|row| out.write_all(bytemuck::cast_slice(block.row(row))))?;
    }
    out.flush()?;

    let read = |mapped| {
        unmix_io::read(file.path(), &ReadOptions { mapped: Some(mapped), ..Default::default() })
    };
    let (Values::F32(Storage::Mapped(on_disk)), Values::F32(Storage::Dense { values, .. })) =
        (read(true)?.values, read(false)?.values)
    else {
        bail!("the file was not read as it was written");
    };
    let Some(in_place) = on_disk.in_place() else { bail!("this machine is not little-endian") };
    let (fit, cells) =
        measure(Matrix::from_rows(in_place, ROWS, cols)?.out_of_core(), component_count)?;
    let copy = Nmf::new(component_count).fit(Matrix::from_rows(&values, ROWS, cols)?)?;
    let is_same = fit.weights == copy.weights && fit.model.components() == copy.model.components();
    println!(
        "| Mapped file, {ROWS} × {cols} | {component_count} | none | {cells} | {} |",
        if is_same { "yes" } else { "NO" }
    );
    Ok(())
}

fn sparse(cols: usize, per_row: usize, component_count: usize) -> Result<()> {
    let (band, mut indices, mut values) =
        (cols / per_row, vec![0; ROWS * per_row], vec![0.0; ROWS * per_row]);
    for rows in blocks(0..ROWS, 10_000) {
        let draws = Seed(rows.start as u64).uniform::<f64>(rows.len(), per_row, 0.0, 1.0);
        for (entry, (row, index)) in (rows.start * per_row..)
            .zip(rows.clone().flat_map(|row| (0..per_row).map(move |index| (row, index))))
        {
            // One entry in each band of columns, most often near a place that the row's group has.
            let draw = draws[(row - rows.start, index)];
            let offset = (row % component_count * 37
                + index * (row % component_count)
                + (draw.powi(3) * band as f64) as usize)
                % band;
            (indices[entry], values[entry]) =
                ((index * band + offset) as u32, (1.0 + (9.0 * draw).fract()) as f32);
        }
    }
    let offsets: Vec<usize> = (0..=ROWS).map(|row| row * per_row).collect();
    let (_, cells) =
        measure(Matrix::csr(ROWS, cols, &offsets, &indices, &values)?, component_count)?;
    let input = (8 * (values.len() + 2 * offsets.len())) as f64 / 1e6;
    println!(
        "| Sparse, {ROWS} × {cols}, {} entries | {component_count} | {input:.0} MB | {cells} | |",
        values.len()
    );
    Ok(())
}
