//! The kernels that update a factor. Their coefficients come from the shared solvers.

use linalg_core::faer::MatRef;
use linalg_core::{Descent, Real};
use nmf_mu::backend::{Extrapolation, Multiplier, ScoringStep, UpdateForm};
use wgpu::Buffer;

use crate::factor::DeviceFactor;
use crate::kernel::{Kernel, include_kernels};
use crate::stream::{Dispatch, Sums};

const WORKGROUP_SIZE: usize = 256;

/// The denominators of a multiplicative update.
pub enum Denominators<'a> {
    PerRow(&'a DeviceFactor),
    /// The column sums in a factor's moments, for every row.
    Shared(&'a Sums),
}

/// Runs a kernel that has a thread for each vector of `output`. Its `u32` parameters begin with
/// the vectors in a row and in the factor.
fn dispatch_per_vector(
    (source, entry_point): (&'static str, &'static str),
    output: &mut DeviceFactor,
    reals: &[f64],
    integers: &[usize],
    inputs: &[Option<&Buffer>],
) {
    let stream = output.stream.clone();
    let kernel = Kernel::new(source, entry_point, WORKGROUP_SIZE);
    let dispatch = Dispatch {
        workgroup_count: kernel.count_workgroups(output.length()),
        reals,
        integers: &[&[output.vector_count(), output.length()], integers].concat(),
        inputs,
        outputs: &[output.as_output()],
    };
    stream.dispatch(&kernel, &dispatch);
}

pub fn copy_factor(output: &mut DeviceFactor, source: &DeviceFactor) {
    extrapolate_clipped(output, source, 0.0);
}

/// [`nmf_core::extrapolate`].
pub fn extrapolate_clipped(previous: &mut DeviceFactor, current: &DeviceFactor, momentum: f64) {
    let kernel = (include_kernels!("extrapolate"), "extrapolate_clipped");
    dispatch_per_vector(kernel, previous, &[momentum, 0.0, 0.0], &[], &[current.as_input()]);
}

pub fn extrapolate_positive<T: Real>(
    previous: &mut DeviceFactor,
    current: &DeviceFactor,
    Extrapolation { momentum, lift, floor }: Extrapolation<T>,
) {
    let kernel = (include_kernels!("extrapolate"), "extrapolate_positive");
    dispatch_per_vector(
        kernel,
        previous,
        &[momentum, lift, floor.to_f64()],
        &[],
        &[current.as_input()],
    );
}

pub fn multiply_entries<T: Real>(
    factor: &mut DeviceFactor,
    numerators: &DeviceFactor,
    denominators: Denominators<'_>,
    Multiplier { columns, form, .. }: &Multiplier<T>,
) {
    assert!(
        matches!(form, UpdateForm::Power(1.0) | UpdateForm::Root),
        "no supported loss has another form"
    );
    let (denominators, denominator_length) = match denominators {
        Denominators::PerRow(rows) => (rows.as_input(), rows.length()),
        Denominators::Shared(moments) => (Some(&moments.buffer), factor.vector_count()),
    };
    let coefficients = factor
        .stream
        .upload_coefficients((3, factor.column_count), |i, j| columns[(i, j)].to_f64());
    dispatch_per_vector(
        (include_kernels!("multiply"), "multiply_entries"),
        factor,
        &[],
        &[denominator_length, (*form == UpdateForm::Root).into()],
        &[numerators.as_input(), denominators, Some(&coefficients)],
    );
}

/// `gram` with zero rows added, so that it is square after the padding of its columns.
fn upload_gram(factor: &DeviceFactor, gram: MatRef<'_, f64>) -> Buffer {
    let shape = (4 * factor.vector_count(), gram.ncols());
    factor
        .stream
        .upload_coefficients(shape, |i, j| if i < gram.nrows() { gram[(i, j)] } else { 0.0 })
}

/// Sets `output` to `factor · gram`.
pub fn multiply_by_gram(output: &mut DeviceFactor, factor: &DeviceFactor, gram: MatRef<'_, f64>) {
    let inputs = [factor.as_input(), Some(&upload_gram(factor, gram)), None, None, None];
    dispatch_per_vector(
        (include_kernels!("row_maps"), "multiply_by_gram"),
        output,
        &[0.0],
        &[],
        &inputs,
    );
}

/// Sets `output` to `factor` with each row `w` divided by `√(w · means)`.
pub fn scale_by_curvature(output: &mut DeviceFactor, factor: &DeviceFactor, means: &[f64]) {
    let means = factor.stream.upload_coefficients((1, means.len()), |_, j| means[j]);
    let inputs = [factor.as_input(), None, Some(&means), None, None];
    dispatch_per_vector(
        (include_kernels!("row_maps"), "scale_by_curvature"),
        output,
        &[0.0],
        &[],
        &inputs,
    );
}

/// Sets `output` to the linear terms of the scoring `step` from `factor`.
pub fn compute_scoring_term<T: Real>(
    output: &mut DeviceFactor,
    factor: &DeviceFactor,
    numerators: &DeviceFactor,
    denominators: &Sums,
    step: &ScoringStep<T>,
) {
    let ScoringStep { quadratic, curvature, costs, damping, .. } = step;
    let rows = [&curvature.fixed_means, &costs.l1, &costs.l2];
    let coefficients =
        factor.stream.upload_coefficients((3, factor.column_count), |i, j| rows[i][j]);
    let gram = upload_gram(factor, quadratic.gram());
    dispatch_per_vector(
        (include_kernels!("row_maps"), "compute_scoring_term"),
        output,
        &[damping / curvature.overall_mean],
        &[],
        &[
            factor.as_input(),
            Some(&gram),
            Some(&coefficients),
            numerators.as_input(),
            Some(&denominators.buffer),
        ],
    );
}

/// Applies `descent` to each row of `factor`, and then raises the updated entries to `floor`.
pub fn descend<T: Real>(
    factor: &mut DeviceFactor,
    linear_terms: &DeviceFactor,
    descent: Descent<'_, T>,
    floor: f64,
) {
    let stream = factor.stream.clone();
    let size = factor.column_count;
    let vector_count = factor.vector_count();
    let coupling = stream.upload_coefficients((vector_count * vector_count, 16), |block, entry| {
        let j = 4 * (block / vector_count) + entry / 4;
        let l = 4 * (block % vector_count) + entry % 4;
        if j < size && l < size { descent.coupling[j * size + l].to_f64() } else { 0.0 }
    });
    let mut is_free = vec![0.0; size];
    descent.coordinates.iter().for_each(|&j| is_free[j] = 1.0);
    let coefficients = stream.upload_coefficients((4, size), |i, j| {
        [descent.step_size[j].to_f64(), descent.bias[j].to_f64(), is_free[j], is_free[j] * floor][i]
    });

    // Small workgroups, so that a factor of a few thousand rows still reaches every multiprocessor.
    let kernel = Kernel::new(include_kernels!("descend"), "descend", 64)
        .with_constant("VECTOR_COUNT", vector_count)
        .with_flag("IS_BOUNDED", descent.retained_fraction > T::ZERO);
    let dispatch = Dispatch {
        workgroup_count: kernel.count_workgroups(factor.row_count),
        reals: &[descent.retained_fraction.to_f64()],
        integers: &[factor.row_count, descent.sweeps],
        inputs: &[linear_terms.as_input(), Some(&coupling), Some(&coefficients)],
        outputs: &[factor.as_output()],
    };
    stream.dispatch(&kernel, &dispatch);
}
