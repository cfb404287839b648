//! The small exchange that comes before every other, and so rules out a hang.
//!
//! A rank that fails cannot know what the others will ask of it next. But it knows that a handshake
//! comes first, and that always has the same size. So it answers one more, and says that it failed.

use crate::cluster::{ClusterError, Collective};

/// What a rank is about to do.
#[derive(Clone, Copy)]
pub(super) enum Intent {
    Vote,
    Sum { length: usize },
    Gather { length: usize },
    Broadcast { from: usize },
    Finish,
}

impl Intent {
    fn code(self) -> i64 {
        let (kind, detail) = match self {
            Self::Vote => (0, 0),
            Self::Sum { length } => (1, length),
            Self::Gather { length } => (2, length),
            Self::Broadcast { from } => (3, from),
            Self::Finish => (4, 0),
        };
        8 * detail as i64 + kind
    }
}

/// The bytes that each rank puts into a handshake.
pub(super) const BYTES: usize = size_of::<[i64; 4]>();

/// Meets the other ranks, and returns the largest `number` that any of them brought.
///
/// If some bring a `failure` instead, all return the first of those.
pub(super) fn exchange_intents(
    transport: &dyn Collective,
    intent: Intent,
    number: i64,
    failure: Option<String>,
) -> Result<i64, ClusterError> {
    const NO_FAILURE: i64 = i64::MIN;
    // The maximum of negated values is their minimum.
    let failed = if failure.is_some() { -(transport.rank() as i64) } else { NO_FAILURE };
    let mut answers = [failed, intent.code(), -intent.code(), number];
    transport.max(&mut answers);
    match answers {
        [NO_FAILURE, highest, lowest, number] if highest == -lowest => Ok(number),
        [NO_FAILURE, ..] => Err(ClusterError::OutOfStep),
        [failed, ..] => {
            let process_rank = -failed as usize;
            Err(ClusterError::Failed {
                process_rank,
                message: broadcast_message(transport, process_rank, failure),
            })
        }
    }
}

fn broadcast_message(
    transport: &dyn Collective,
    process_rank: usize,
    local: Option<String>,
) -> String {
    let mut bytes = local.unwrap_or_default().into_bytes();
    let mut length = bytes.len().to_ne_bytes();
    transport.broadcast(process_rank, &mut length);
    bytes.resize(usize::from_ne_bytes(length), 0);
    transport.broadcast(process_rank, &mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}
