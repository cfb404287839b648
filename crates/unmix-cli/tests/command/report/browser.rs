//! The pages as Chromium lays them out. `inspect.html` holds the checks.

#![cfg(unix)]

use std::os::unix::fs::MetadataExt;
use std::process::Command;
use std::{env, fs};

use super::{RUNS, reports};
use crate::common::TestDirectory;

const OFFLINE: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
                       --disable-background-networking --disable-component-update";

/// Fails every check, which shows that each can fail.
const FAULTY: &str = "<script></script><div style='width: 2000px; height: 1px'></div>\
    <figure class=chart style='height: 9px'><img src=absent.png>\
    <svg><text y=20>one</text><text y=20>two</text><path d='M0 0l1 NaN'/></svg></figure>";
const FAULTS: &str = "scrolls sideways, has a script, refers to a file, broken picture, broken line, \
                      outside its card, labels collide";

/// The document that `inspect.html` has become, once it has judged the reports in these directories.
fn inspect(directory: &TestDirectory, names: &[&str]) -> String {
    directory.put("inspect.html", include_str!("inspect.html"));
    let page = directory.path("inspect.html");
    // Chromium will not start its sandbox as root.
    let is_root = fs::metadata(&page).unwrap().uid() == 0;
    let output = Command::new(env::var_os("UNMIX_CHROMIUM").unwrap_or("chromium".into()))
        .args(OFFLINE.split_whitespace().chain(is_root.then_some("--no-sandbox")))
        .arg(format!("--user-data-dir={}", directory.path("profile").display()))
        .args(["--allow-file-access-from-files", "--dump-dom"])
        .arg(format!("file://{}?{}", page.display(), names.join("&")))
        .output()
        .expect("Chromium is on the path, or named by UNMIX_CHROMIUM");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs Chromium: cargo xtask verify browser"]
fn every_page_is_sound_on_a_narrow_screen_and_a_wide_one() {
    let directory = reports();
    fs::create_dir(directory.path("faulty")).unwrap();
    directory.put("faulty/report.html", FAULTY);
    let expected = [&RUNS.map(|run| (run.0, "sound"))[..], &[("faulty", FAULTS)]].concat();

    let document = inspect(&directory, &Vec::from_iter(expected.iter().map(|page| page.0)));
    let verdicts = document.split("output>").nth(1).unwrap();
    for (name, classification) in expected {
        for width in [360, 1280] {
            assert!(
                verdicts.contains(&format!("{name} at {width}: {classification}\n")),
                "{name}: {verdicts}"
            );
        }
    }
}
