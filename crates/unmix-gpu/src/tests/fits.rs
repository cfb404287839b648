//! What crosses between the host and the device, and hard cases.

use std::ops::ControlFlow;
use std::thread;

use linalg_core::{Seed, Thin};
use nmf_mu::{Loss, Nmf, Progress, Start, Stop};
use nmf_select::{Consensus, Selection};

use super::common::{GPU, LOSSES, Sample, assert_close, open_gpu};

#[test]
fn an_iteration_transfers_only_small_matrices_in_few_synchronizations() {
    let gpu = open_gpu(|_| ());
    for (density, loss, max_synchronizations) in [
        (0.3, Loss::Frobenius, 3),
        (0.3, Loss::KullbackLeibler, 2),
        (0.9, Loss::KullbackLeibler, 4),
    ] {
        let sample = Sample::<f32>::generate((600, 500), 6, density);
        for x in [sample.dense(), sample.sparse()] {
            let mut counts = Vec::new();
            let mut observer = |_: &Progress| {
                counts.push(gpu.transfers());
                ControlFlow::Continue(())
            };
            let nmf = Nmf::new(4).loss(loss).l1_weights(0.01).tolerance(0.0).max_iterations(5);
            nmf.fit_observed(gpu.upload(x).unwrap(), &mut observer).unwrap();
            assert_eq!(counts.len(), 6);
            for [before, after] in counts.array_windows() {
                // The smaller factor alone has 8,000 bytes.
                let byte_count = after.byte_count - before.byte_count;
                assert!((1..1_500).contains(&byte_count), "{byte_count} bytes under {loss}");
                let count = after.synchronization_count - before.synchronization_count;
                assert!(count <= max_synchronizations, "{count} synchronizations under {loss}");
            }
        }
    }
}

#[test]
fn the_data_are_uploaded_once_for_restarts_a_consensus_and_a_sweep_over_k() {
    let gpu = open_gpu(|_| ());
    let side = 1_024;
    let sample = Sample::<f32>::generate((side, side), 3, 1.0);
    let x = gpu.upload(sample.dense()).unwrap();
    let data_bytes = (side * side * size_of::<f32>()) as u64;
    assert_eq!(gpu.transfers().byte_count, data_bytes);

    let nmf = Nmf::new(3).start(Start::Random).max_iterations(10);
    nmf.clone().best_of(2).fit(&x).unwrap();
    let actual = Consensus::new(nmf.clone(), 2).fit(&x).unwrap().relative_error;
    let expected = Consensus::new(nmf.clone(), 2).fit(sample.dense()).unwrap().relative_error;
    assert_close(actual, expected, 1e-3, "the error of the consensus");
    let comparison = Selection::ranks(&nmf, 2..=3).folds(1).run(&x).unwrap();
    assert_eq!(comparison.recommended().rank, 3);
    // A second upload, even of one fold, would add nine tenths.
    let byte_count = gpu.transfers().byte_count - data_bytes;
    assert!(byte_count < data_bytes * 8 / 10, "{byte_count}");
}

#[test]
fn repeated_concurrent_and_resumed_fits_have_the_same_bits() {
    let sample = Sample::<f32>::generate((700, 40), 5, 0.4);
    for x in [sample.dense(), sample.sparse()] {
        let x = GPU.upload(x).unwrap();
        for loss in LOSSES {
            let nmf = Nmf::new(3).loss(loss).tolerance(0.0).max_iterations(8);
            let expected = nmf.fit(&x).unwrap().weights;
            thread::scope(|scope| {
                for _ in 0..3 {
                    scope.spawn(|| assert!(nmf.fit(&x).unwrap().weights == expected));
                }
            });
            let mut checkpoint = None;
            let interrupted =
                nmf.clone().max_iterations(3).fit_resumable(&x, &mut (), &mut checkpoint);
            assert_eq!(interrupted.unwrap().report.stop, Stop::IterationLimit);
            assert!(nmf.fit_resumable(&x, &mut (), &mut checkpoint).unwrap().weights == expected);
        }
    }
}

#[test]
fn degenerate_data_fit_exactly() {
    let cases: [(&[&[f64]], usize); 5] = [
        (&[&[0.0, 0.0], &[0.0, 0.0]], 1),
        (&[&[1.0, 3.0, 0.0], &[0.0, 0.0, 0.0], &[2.0, 6.0, 0.0]], 1),
        (&[&[1.0, 3.0, 2.0]], 1),
        (&[&[1.0], &[3.0], &[2.0]], 1),
        (&[&[1.0, 2.0, 3.0], &[2.0, 4.0, 6.0], &[3.0, 6.0, 9.0]], 3),
    ];
    for (rows, k) in cases {
        let sample = Sample::new(Thin::from_fn(rows.len(), rows[0].len(), |i, j| rows[i][j]));
        for x in sample.layouts() {
            for loss in LOSSES {
                let fit = Nmf::new(k).loss(loss).fit(GPU.upload(x.clone()).unwrap()).unwrap();
                assert!(fit.relative_error < 1e-6, "{} on {rows:?}, {loss}", fit.relative_error);
            }
        }
    }
}

#[test]
fn sparse_f32_data_are_fitted_to_rounding_at_any_density() {
    // With 600 columns, under one entry in 33 is stored, and the zeros are not visited.
    for column_count in [20, 600] {
        let [w, ht] = [1, 2].map(|seed| Seed(seed).uniform::<f32>(30, 1, 0.5, 1.0));
        let sample = Sample::new(Thin::from_fn(30, column_count, |i, j| match j {
            ..12 if i % 2 == j % 2 => w[(i, 0)] * ht[(j, 0)],
            _ => 0.0,
        }));
        assert_eq!(sample.sparse().affords_every_residual(), column_count == 20);
        let fit = Nmf::new(2).fit(GPU.upload(sample.sparse()).unwrap()).unwrap();
        assert!(fit.relative_error < 1e-6, "{}", fit.relative_error);
    }
}

#[test]
fn the_units_of_the_data_do_not_matter() {
    let sample = Sample::<f32>::generate((100, 30), 3, 1.0);
    for x in [sample.dense(), sample.sparse()] {
        for loss in LOSSES {
            let compute_error = |scale| {
                let x = GPU.upload(x.scaled(scale)).unwrap();
                Nmf::new(3).loss(loss).fit(x).unwrap().relative_error
            };
            let expected = compute_error(1.0);
            for scale in [1e-25, 1e-12, 1e6, 1e25] {
                assert_close(compute_error(scale), expected, 2e-3, "the error");
            }
        }
    }
}

#[test]
fn clipped_data_stay_on_the_device() {
    let gpu = open_gpu(|_| ());
    let sample = Sample::new(Seed(5).uniform::<f64>(90, 40, -0.3, 1.0));
    for x in sample.layouts() {
        let nmf = Nmf::new(3).clip_negative(true).max_iterations(10);
        let uploaded = gpu.upload(x.clone()).unwrap();
        let before = gpu.transfers().synchronization_count;
        assert_close(nmf.fit(&uploaded).unwrap().loss, nmf.fit(&x).unwrap().loss, 1e-8, "the loss");
        assert!(gpu.transfers().synchronization_count - before > 30);
        assert_eq!(Nmf::new(3).fit(&uploaded).unwrap_err(), Nmf::new(3).fit(&x).unwrap_err());
    }
}
