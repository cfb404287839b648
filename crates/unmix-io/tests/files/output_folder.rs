//! Results arrive together or not at all.

use std::{fs, io, path::Path};

use unmix_io::{Existing, OutputError, OutputFolder};

fn listing(directory: &Path) -> Vec<String> {
    let entries = fs::read_dir(directory).unwrap().map(Result::unwrap);
    let mut names: Vec<_> = entries.map(|e| e.file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// A directory with new files `a` and `b`, not yet committed.
fn staged(path: &Path, existing: Existing) -> OutputFolder {
    let mut directory = OutputFolder::check(path, &["a", "b"], existing).unwrap();
    for name in ["a", "b"] {
        directory.write(name, |out| out.write_all(b"new")).unwrap();
    }
    directory
}

#[test]
fn files_appear_only_on_commit() {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("deep/results");
    let directory = staged(&path, Existing::Refuse);
    assert!(!path.join("a").exists());
    directory.commit().unwrap();
    assert_eq!(listing(&path), ["a", "b"]);
    assert_eq!(fs::read(path.join("b")).unwrap(), b"new");

    let ordinary = root.path().join("ordinary");
    fs::write(&ordinary, "").unwrap();
    let permissions = |path: &Path| fs::metadata(path).unwrap().permissions();
    assert_eq!(permissions(&path.join("a")), permissions(&ordinary));
}

#[test]
fn checking_and_abandoning_leave_nothing() {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("deep/results");
    let _checked = OutputFolder::check(&path, &["a"], Existing::Refuse).unwrap();
    assert!(listing(root.path()).is_empty());
    drop(staged(&path, Existing::Refuse));
    assert!(listing(root.path()).is_empty());
}

#[test]
fn an_earlier_result_is_replaced_only_on_request() {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("b"), "old").unwrap();
    let error = OutputFolder::check(root.path(), &["a", "b"], Existing::Refuse).unwrap_err();
    assert!(error.to_string().contains("--overwrite"));

    staged(root.path(), Existing::Overwrite).commit().unwrap();
    assert_eq!(listing(root.path()), ["a", "b"]);
    assert_eq!(fs::read(root.path().join("b")).unwrap(), b"new");
}

#[test]
fn a_result_that_appears_during_the_work_is_kept() {
    let root = tempfile::tempdir().unwrap();
    let directory = staged(root.path(), Existing::Refuse);
    fs::write(root.path().join("b"), "other").unwrap();
    assert!(matches!(directory.commit(), Err(OutputError::Exists(_))));
    assert_eq!(listing(root.path()), ["b"]);
}

#[test]
fn a_failed_write_keeps_the_earlier_result() {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("a"), "old").unwrap();
    let mut directory = staged(root.path(), Existing::Overwrite);
    let error = directory.write("b", |_| Err(io::Error::other("disk full")));
    assert!(error.unwrap_err().to_string().contains("disk full"));
    drop(directory);
    assert_eq!(listing(root.path()), ["a"]);
    assert_eq!(fs::read(root.path().join("a")).unwrap(), b"old");
}

#[test]
fn a_failed_move_undoes_the_moves_before_it() {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("a"), "old").unwrap();
    let directory = staged(root.path(), Existing::Overwrite);
    let hidden = root.path().join(&listing(root.path())[0]);
    fs::remove_file(hidden.join("new-b")).unwrap();
    assert!(directory.commit().is_err());
    assert_eq!(listing(root.path()), ["a"]);
    assert_eq!(fs::read(root.path().join("a")).unwrap(), b"old");
}

#[test]
fn a_path_that_cannot_take_the_results_is_rejected_up_front() {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("file"), "").unwrap();
    fs::create_dir(root.path().join("a")).unwrap();
    let check = |path: &Path| OutputFolder::check(path, &["a"], Existing::Overwrite).unwrap_err();
    assert!(matches!(check(&root.path().join("file")), OutputError::Io { .. }));
    assert!(matches!(check(root.path()), OutputError::DirectoryInTheWay(_)));
}
