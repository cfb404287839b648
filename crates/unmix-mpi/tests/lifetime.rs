//! This file has one test, because a process can start MPI only once.

#[test]
fn a_cluster_keeps_mpi_running_until_it_is_dropped() {
    let world = unmix_mpi::Mpi::start().unwrap().world();
    assert!(!mpi::is_finalized());
    let mut values = [2.0];
    world.sum(&mut values);
    assert_eq!(values, [2.0]);
    drop(world);
    assert!(mpi::is_finalized());
}
