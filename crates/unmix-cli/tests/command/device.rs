//! `--device`. `cargo xtask verify gpu` builds the tests that need an adapter.

use crate::common::TestDirectory;

#[test]
fn options_that_need_the_processor_are_rejected_before_the_file_is_read() {
    let directory = TestDirectory::new("nmf");
    for (arguments, cause) in [
        ("nmf -k 2 --batch-size 9 --device gpu", "NMF with online fits does not support the GPU"),
        (
            "rank -k 2..3 --loss is --device gpu:1",
            "the Itakura–Saito loss does not support the GPU",
        ),
        ("nmf -k 2 --device cuda", "must be cpu, gpu or gpu:N"),
        #[cfg(not(feature = "gpu"))]
        ("nmf -k 2 --device gpu", "built with `--features gpu`"),
        #[cfg(feature = "gpu")]
        ("nmf -k 2 --device gpu:9999", "no GPU can be used"),
    ] {
        let message = directory.unmix(&format!("{arguments} absent.csv -o out")).unwrap_err();
        assert!(message.contains(cause), "{message}");
        assert!(!directory.path("out").exists());
    }
}

#[cfg(feature = "gpu")]
mod on_an_adapter {
    use std::env;
    use std::path::PathBuf;

    use unmix_gpu::{ADAPTER_VARIABLE, list_adapters};

    use crate::common::TestDirectory;

    const DIGITS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sample/digits.csv");

    #[test]
    fn a_software_adapter_is_never_the_default() {
        let directory = TestDirectory::new("nmf");
        let mut command = directory.command("nmf -k 2 --max-iterations 1 --device gpu -o out");
        let result = TestDirectory::finish(command.arg(DIGITS).env_remove(ADAPTER_VARIABLE));
        match list_adapters().iter().find(|adapter| !adapter.is_software) {
            Some(adapter) => assert!(result.unwrap().contains(&format!("Fitting on {adapter}"))),
            None => assert!(result.unwrap_err().contains("must be selected by index: gpu:0")),
        }
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_missing_driver_is_an_error() {
        let directory = TestDirectory::new("nmf");
        let mut command = directory.command("nmf -k 2 --device gpu -o out");
        command.arg(DIGITS).env("VK_DRIVER_FILES", directory.path("absent.json"));
        let message = TestDirectory::finish(&mut command).unwrap_err();
        assert!(message.contains("no Vulkan or Metal adapter was found"), "{message}");
    }

    #[test]
    fn the_results_are_those_of_the_processor() {
        let directory = TestDirectory::new("nmf");
        for options in ["", "--loss kl", "--consensus 3"] {
            let [expected, actual] = ["cpu", "gpu"].map(|device| {
                let common = "-k 4 --max-iterations 10 --float f32 -o out --overwrite";
                let messages =
                    directory.run(DIGITS, &format!("{common} {options} --device {device}"));
                assert_eq!(messages.unwrap().contains("gpu:"), device == "gpu");
                directory.table("out/weights.csv").1
            });
            assert!((actual - &expected).norm_l2() < 1e-3 * expected.norm_l2(), "{options}");
        }
        let options = "-k 2..3 --max-iterations 10 --float f32 --device gpu";
        let messages = TestDirectory::new("rank").run(DIGITS, options).unwrap();
        assert!(messages.contains("Recommended: k = 3"), "{messages}");
    }

    #[test]
    fn unsupported_fits_write_nothing() {
        let directory = TestDirectory::new("nmf");
        directory.put("missing.csv", "a,b,c\n1,2,3\n4,,1\n2,8,5\n");
        for (input, options, cause) in [
            ("missing.csv", "", "NMF with missing values does not support the GPU"),
            (DIGITS, "--loss 1.5", "the β = 1.5 loss does not support the GPU"),
        ] {
            let options = format!("-k 1 {options} --float f32 --device gpu -o out");
            let message = directory.run(input, &options).unwrap_err();
            assert!(message.contains(cause), "{message}");
            assert!(!directory.path("out").exists());
        }
    }

    #[test]
    #[ignore = "needs UNMIX_DATA"]
    fn real_data_reach_the_loss_of_the_processor() {
        let data = PathBuf::from(env::var_os("UNMIX_DATA").expect("UNMIX_DATA is set"));
        let directory = TestDirectory::new("nmf");
        for (input, options) in [
            ("jasper_ridge/pixels.npy", "-k 4"),
            ("jasper_ridge/pixels.npy", "-k 4 --float f32"),
            ("cluto_tr23/counts.npz", "-k 6 --loss kl"),
            ("cluto_tr23/counts.npz", "-k 6 --loss kl --float f32"),
        ] {
            let [expected, actual] = ["cpu", "gpu"].map(|device| {
                let arguments = format!("{options} --device {device} -o {device} --overwrite");
                directory.run(data.join(input).to_str().unwrap(), &arguments).unwrap();
                assert!(directory.text(&format!("{device}/report.html")).contains("<svg"));
                let summary = directory.summary(device);
                assert_eq!(summary["converged"], true);
                summary["objective"].as_f64().unwrap()
            });
            println!("{input} {options}: loss {actual} on the GPU, {expected} on the processor");
            assert!((actual / expected - 1.0).abs() < 1e-3);
        }
    }
}
