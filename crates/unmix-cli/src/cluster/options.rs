//! The commands and options that work on distributed rows. Whatever is not listed here is rejected.

use clap::parser::ValueSource;
use clap::{ArgMatches, Command};
use linalg_core::cluster::ClusterError;

const OF_ALL: &str = "mpi threads output overwrite format seed starts tolerance max-iterations \
    time-limit header row-names decimal float mmap transpose column-names columns columns-from drop \
    image-shape sample-rate log-normalize";

const COMMANDS: [(&str, &str); 6] = [
    (
        "nmf",
        "components loss l1-weights l1-components l2-weights l2-components absolute-penalties fixed \
         clip-negative solver start warm-start error-target factor-change checkpoint checkpoint-every",
    ),
    (
        "onmf",
        "components orthogonal soft loss l2 clip-negative solver start warm-start error-target \
         factor-change checkpoint checkpoint-every",
    ),
    (
        "minvol",
        "components lambda delta fixed reference start warm-start checkpoint checkpoint-every",
    ),
    (
        "maxvol",
        "components normalize solver lambda delta fixed reference start warm-start checkpoint \
         checkpoint-every",
    ),
    (
        "ica",
        "components rank solver density contrast warm-start remove compare checkpoint \
         checkpoint-every",
    ),
    (
        "fa",
        "factors method missing-codes min-uniqueness rotation kaiser rotation-parameter \
         rotation-starts target cutoff scores implied",
    ),
];

fn covered(command: &str) -> Option<impl Iterator<Item = &'static str> + Clone> {
    let (_, specific) = COMMANDS.iter().find(|(name, _)| *name == command)?;
    Some(OF_ALL.split_whitespace().chain(specific.split_whitespace()))
}

/// `matches` are those of `program`.
pub fn reject_uncovered(program: &Command, matches: &ArgMatches) -> Result<(), ClusterError> {
    let (name, matches) = matches.subcommand().expect("a command is required");
    let covered = covered(name).ok_or(ClusterError::unsupported(format!("`unmix {name}`")))?;
    let command = program.find_subcommand(name).expect("it has matched");
    let is_specified = |id: &str| matches.value_source(id) == Some(ValueSource::CommandLine);
    let specified = command.get_arguments().filter(|option| is_specified(option.get_id().as_str()));
    match specified
        .filter_map(|option| option.get_long())
        .find(|&o| covered.clone().all(|c| c != o))
    {
        Some(option) => Err(ClusterError::unsupported(format!("a fit with --{option}"))),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::Cli;

    #[test]
    fn every_listed_option_exists() {
        let mut program = Cli::command();
        program.build();
        for (name, _) in COMMANDS {
            let command = program.find_subcommand(name).unwrap();
            for option in covered(name).unwrap() {
                assert!(command.get_arguments().any(|a| a.get_long() == Some(option)), "{option}");
            }
        }
    }
}
