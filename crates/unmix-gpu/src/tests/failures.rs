//! What cannot be done is an error that says why: never a panic, and never a result from the processor.

use std::sync::atomic::Ordering::Relaxed;

use linalg_core::cluster::Cluster;
use linalg_core::{Matrix, Observed, Real, Share, ThinMut, ThinRef};
use nmf_core::{Factorization, Rule, Subproblem};
use nmf_mu::{Loss, Nmf, NmfError};
use nmf_select::{Consensus, SelectError, Selection};

use super::common::{GPU, Sample, open_gpu};
use crate::{DeviceError, Gpu, MAX_COMPONENT_COUNT};

#[derive(Clone, Default)]
struct OneSweep;

impl Rule for OneSweep {
    fn update<T: Real>(&self, rows: ThinMut<'_, T>, cross: ThinRef<'_, T>, sub: &Subproblem<T>) {
        sub.quadratic.descend(rows, cross, 1);
    }
}

#[test]
fn an_adapter_that_does_not_exist_is_an_error() {
    let message = Gpu::open_adapter(9999).unwrap_err().to_string();
    assert!(
        message.starts_with("no GPU can be used: there is no gpu:9999; the adapters are gpu:0"),
        "{message}"
    );
}

#[test]
fn unsupported_options_are_rejected_by_name_before_any_work() {
    let gpu = open_gpu(|_| ());
    let x = gpu.upload(&[[1.0, 2.0], [3.0, 5.0]]).unwrap();
    let share = Share::new(x.zero_filled().clone(), &Cluster::default()).unwrap();
    let before = gpu.transfers();
    let missing = Observed::nan_missing(&[[1.0, f64::NAN]]).unwrap();
    for (message, cause) in [
        (
            Nmf::new(1).loss(Loss::ItakuraSaito).fit(&x).unwrap_err().to_string(),
            "the Itakura–Saito loss does not support the GPU",
        ),
        (
            Nmf::new(MAX_COMPONENT_COUNT + 1).fit(&x).unwrap_err().to_string(),
            "k = 257, which is above 256,",
        ),
        (
            Factorization::<OneSweep>::new(1).fit(&x).unwrap_err().to_string(),
            "this solver does not support the GPU",
        ),
        (
            Nmf::new(1).online().partial_fit(&x).unwrap_err().to_string(),
            "does not support online fits",
        ),
        (gpu.upload(missing).unwrap_err().to_string(), "missing values cannot run"),
        (
            Nmf::new(1).fit_share(&share, &mut (), None).unwrap_err().to_string(),
            "with the GPU does not support distributed fits",
        ),
    ] {
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(gpu.transfers(), before);
}

#[test]
fn invalid_data_get_the_errors_of_the_processor() {
    for x in [
        Matrix::from(&[[1.0, f64::INFINITY]]),
        Matrix::from_rows(&[], 0, 3).unwrap(),
        Matrix::from_rows(&[], 3, 0).unwrap(),
        Matrix::csr(0, 3, &[0], &[0; 0], &[]).unwrap(),
    ] {
        let uploaded = GPU.upload(x.clone()).unwrap();
        assert_eq!(Nmf::new(1).fit(uploaded).unwrap_err(), Nmf::new(1).fit(x).unwrap_err());
    }
}

#[test]
fn a_missing_capability_is_named_and_spares_other_data() {
    let gpu = open_gpu(|context| {
        context.adapter.has_f64 = false;
        context.adapter.has_subgroups = false;
    });
    assert!(matches!(gpu.upload(&[[1f64]]), Err(DeviceError::Precision { .. })));
    let sample = Sample::<f32>::generate((9, 7), 1, 1.0);
    assert!(
        gpu.upload(sample.sparse()).unwrap_err().to_string().contains("no subgroup operations")
    );
    assert!(Nmf::new(1).fit(gpu.upload(sample.dense()).unwrap()).unwrap().relative_error < 0.2);
}

#[test]
fn too_little_memory_is_an_error_and_the_device_stays_usable() {
    let huge = Matrix::streamed(1 << 22, 1 << 19, |_, _, _: &mut [f32]| panic!("it was read"));
    assert_eq!(GPU.upload(huge).unwrap_err(), DeviceError::Memory { bytes: 2f64.powi(43) });
    assert!(Nmf::new(1).fit(GPU.upload(&[[1f32, 2.0]]).unwrap()).unwrap().relative_error < 1e-6);
}

#[test]
fn a_factor_larger_than_a_binding_is_an_error_and_spares_the_next_fit() {
    let gpu = open_gpu(|context| context.max_binding_bytes = 50_000);
    let sample = Sample::<f32>::generate((1_000, 20), 3, 1.0);
    let x = gpu.upload(sample.dense()).unwrap();
    for nmf in [Nmf::new(16), Nmf::new(16).loss(Loss::KullbackLeibler), Nmf::new(30)] {
        let error = nmf.fit(&x).unwrap_err();
        assert!(matches!(error, NmfError::Device(DeviceError::BufferLimit { .. })), "{error}");
    }
    assert!(Nmf::new(3).start(nmf_mu::Start::Random).fit(&x).unwrap().relative_error < 0.2);
}

/// Runs `job` to count its synchronizations, and then loses the device at every `step`-th of them.
fn lose_device_during<R: std::fmt::Debug, E: std::fmt::Display>(
    step: usize,
    job: impl Fn(&Observed<'_, f32>) -> Result<R, E>,
) {
    let sample = Sample::<f32>::generate((30, 20), 2, 0.4);
    let gpu = open_gpu(|_| ());
    assert!(job(&gpu.upload(sample.dense()).unwrap()).is_ok());
    let count = gpu.transfers().synchronization_count;
    for index in (0..count).rev().step_by(step) {
        let gpu = open_gpu(|context| context.failing_synchronization.store(index, Relaxed));
        let x = gpu.upload(sample.dense()).unwrap();
        for _ in 0..2 {
            let message = job(&x).expect_err("the device was lost").to_string();
            assert!(message.starts_with("the GPU failed: "), "{index} of {count}: {message}");
        }
        assert!(gpu.is_lost());
        assert!(matches!(gpu.upload(sample.sparse()), Err(DeviceError::Failed { .. })));
    }
}

#[test]
fn a_device_that_is_lost_during_a_fit_is_reported() {
    lose_device_during(2, |x| Nmf::new(2).max_iterations(2).fit(x));
    lose_device_during(2, |x| Nmf::new(2).loss(Loss::KullbackLeibler).max_iterations(2).fit(x));
}

#[test]
fn a_device_that_is_lost_during_a_study_is_reported() {
    let nmf = Nmf::new(2).max_iterations(1);
    lose_device_during(9, |x| Consensus::new(nmf.clone(), 2).fit(x));
    lose_device_during::<_, SelectError<_>>(9, |x| Selection::ranks(&nmf, 1..=2).folds(1).run(x));
}

#[test]
fn a_lost_device_does_not_replace_a_checkpoint() {
    let gpu = open_gpu(|_| ());
    let sample = Sample::<f32>::generate((30, 20), 3, 1.0);
    let x = gpu.upload(sample.dense()).unwrap();
    let mut checkpoint = None;
    Nmf::new(2).max_iterations(2).fit_resumable(&x, &mut (), &mut checkpoint).unwrap();
    let expected = checkpoint.clone();
    let mut destroy_device = |_: &nmf_mu::Progress| {
        gpu.0.device.destroy();
        std::ops::ControlFlow::Continue(())
    };
    let error = Nmf::new(2).fit_resumable(&x, &mut destroy_device, &mut checkpoint).unwrap_err();
    assert!(matches!(error, NmfError::Device(DeviceError::Failed { .. })), "{error}");
    assert!(expected.is_some());
    assert!(checkpoint == expected);
}
