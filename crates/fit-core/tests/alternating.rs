//! A job that is killed while only some ranks have saved.

use fit_core::{Alternating, Checkpoints};
use linalg_core::cluster::testing::on_threads;

type Slots = [Option<Vec<u8>>; 2];

/// Resumes from each rank's `slots` and makes the `saves`. Returns what was loaded, and the slots.
fn run(slots: &[Slots], saves: &[u8]) -> (Result<Option<u8>, String>, Vec<Slots>) {
    let ranks = on_threads(slots.len(), |cluster| {
        let [mut first, mut second] = slots[cluster.rank()].clone();
        let mut checkpoints = Alternating::new(cluster.clone(), [&mut first, &mut second]);
        let loaded = checkpoints.load().map_err(|error| error.to_string());
        for &state in saves.iter().filter(|_| loaded.is_ok()) {
            assert!(checkpoints.is_due());
            checkpoints.save(vec![state]).unwrap();
        }
        (loaded.map(|state| state.map(|state| state[0])), [first, second])
    });
    let (loaded, slots): (Vec<_>, _) = ranks.into_iter().unzip();
    assert!(loaded.iter().all(|other| *other == loaded[0]), "{loaded:?}");
    (loaded[0].clone(), slots)
}

/// The slots after a save of `state` that only rank `saver` got to make.
fn cut_off(before: &[Slots], saver: usize, state: u8) -> Vec<Slots> {
    let mut slots = before.to_vec();
    slots[saver] = run(before, &[state]).1[saver].clone();
    slots
}

#[test]
fn the_ranks_resume_from_the_last_save_that_all_of_them_made() {
    for saves in [&[][..], &[1], &[1, 2], &[1, 2, 3]] {
        let (full, last) = (run(&[Slots::default(), Slots::default()], saves).1, saves.last());
        // Killed twice, so that each rank has a later save that the other lacks.
        let once = cut_off(&full, 0, 50);
        let twice = cut_off(&once, 1, 60);
        for slots in [&full, &once, &twice] {
            assert_eq!(run(slots, &[]).0, Ok(last.copied()));
        }
        assert_eq!(run(&run(&twice, &[70]).1, &[]).0, Ok(Some(70)));
    }
}

#[test]
fn a_lost_part_and_another_number_of_ranks_are_rejected() {
    let saved = run(&[Slots::default(), Slots::default()], &[1, 2]).1;
    let lost = [saved[0].clone(), Slots::default()];
    assert!(run(&lost, &[]).0.unwrap_err().contains("missing"));
    assert!(run(&saved[..1], &[]).0.unwrap_err().contains("another number of ranks"));
}
