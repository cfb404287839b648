//! The exchanges, and that a failure anywhere reaches every rank.

use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};

use linalg_core::cluster::testing::on_threads;
use linalg_core::cluster::{Cluster, ClusterError, Traffic};

type Failure = Box<dyn Error + Send + Sync>;

/// One of each exchange, failing before the one numbered `stop`.
fn exchanges(cluster: &Cluster, stop: Option<usize>) -> Result<(), Failure> {
    for step in 0..5 {
        match step {
            _ if stop == Some(step) => return Err("no room".into()),
            0 => cluster.sum(&mut [1.0; 5]),
            1 => assert!(cluster.any(true)),
            2 => drop(cluster.gather([1.0, 2.0])),
            3 => drop(cluster.broadcast(1, vec![7; 3])),
            _ => {}
        }
    }
    Ok(())
}

#[test]
fn every_rank_gets_the_same_answers() {
    let answers = on_threads(3, |cluster| {
        let process_rank = cluster.rank();
        let gathered = cluster.gather([[-0.0, f64::NAN, f64::NEG_INFINITY][process_rank]]);
        let bits: Vec<u64> = gathered.iter().map(|[value]| value.to_bits()).collect();
        let votes = (cluster.any(process_rank == 2), cluster.any(false));
        (bits, votes, cluster.broadcast(1, vec![process_rank as u8; 5 - 2 * process_rank]))
    });
    let bits = [-0.0, f64::NAN, f64::NEG_INFINITY].map(f64::to_bits).to_vec();
    assert_eq!(answers, vec![(bits, (true, false), vec![1; 3]); 3]);
}

#[test]
fn a_failure_at_any_point_ends_every_rank_and_leaves_the_cluster_usable() {
    for (failing, stop) in
        (0..3).flat_map(|process_rank| (0..5).map(move |stop| (process_rank, stop)))
    {
        let messages = on_threads(3, |cluster| {
            let stop = (cluster.rank() == failing).then_some(stop);
            let error = cluster.together(|| exchanges(cluster, stop)).unwrap_err();
            cluster.together(|| exchanges(cluster, None)).unwrap();
            error.to_string()
        });
        let mut expected = vec![format!("on rank {failing}: no room"); 3];
        expected[failing] = "no room".into();
        assert_eq!(messages, expected);
    }
}

#[test]
fn a_failure_outside_a_nested_call_reaches_the_ranks_inside_it() {
    let errors = on_threads(2, |cluster| {
        let outer = || match cluster.rank() {
            0 => cluster.together(|| exchanges(cluster, None)),
            _ => Err("no file".into()),
        };
        cluster.together(outer).unwrap_err().to_string()
    });
    assert_eq!(errors, ["on rank 1: no file", "no file"]);
}

#[test]
fn a_panic_is_announced_and_then_goes_on() {
    let outcomes = on_threads(2, |cluster| {
        let work = || {
            assert_eq!(cluster.rank(), 0);
            exchanges(cluster, None)
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| cluster.together(work)));
        outcome.ok().map(|result| result.unwrap_err().to_string())
    });
    assert_eq!(outcomes, [Some("on rank 1: the program panicked".into()), None]);
}

#[test]
fn ranks_that_differ_are_told_so() {
    let errors = on_threads(3, |cluster| {
        let lengths = cluster.together(|| {
            cluster.sum(&mut vec![0.0; cluster.rank()]);
            Ok(())
        });
        let values = [0, cluster.rank() / 2].map(|value| cluster.require_same("k", value));
        (lengths, values)
    });
    let values = [Ok(()), Err(ClusterError::Differ { what: "k" })];
    assert_eq!(errors, vec![(Err(ClusterError::OutOfStep), values); 3]);
}

#[test]
fn even_shares_cover_everything_in_order_and_the_first_rank_has_some() {
    let shares = |count| on_threads(4, |cluster| cluster.even_share(count));
    assert_eq!(shares(10), [0..3, 3..5, 5..8, 8..10]);
    assert_eq!(shares(1), [0..1, 1..1, 1..1, 1..1]);
}

#[test]
fn traffic_counts_a_sum_and_its_roll_call() {
    let count = |cluster: &Cluster| {
        cluster.sum(&mut [0.0; 100]);
        cluster.traffic()
    };
    assert_eq!(on_threads(2, count)[1], Traffic { exchanges: 2, bytes: 832 });
    assert_eq!(count(&Cluster::default()), Traffic::default());
}
