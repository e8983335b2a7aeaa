//! The words that logs have for how a job ended.

use jobtrace_model::State;

/// The state that a word stands for, in any letter case; `None` for a word of the log's own.
#[inline]
pub(crate) fn parse_state(word: &[u8]) -> Option<State> {
    match word {
        b"COMPLETED" | b"completed" => Some(State::Completed),
        b"FAILED" | b"failed" => Some(State::Failed),
        b"CANCELLED" | b"cancelled" => Some(State::Cancelled),
        b"TIMEOUT" | b"timeout" => Some(State::Timeout),
        _ if word.starts_with(b"CANCELLED by") => Some(State::Cancelled),
        _ => parse_rare(word),
    }
}

fn parse_rare(word: &[u8]) -> Option<State> {
    let mut buffer = [0; 32];
    let letters = word.iter().filter(|byte| byte.is_ascii_alphabetic()).map(u8::to_ascii_lowercase);
    let length = buffer.iter_mut().zip(letters).map(|(place, letter)| *place = letter).count();
    Some(match &buffer[..length] {
        b"completed" | b"completedsuccessfully" | b"succeeded" | b"pass" | b"terminated" => State::Completed,
        b"failed" | b"completedfailed" => State::Failed,
        b"cancelled" | b"canceled" | b"killed" | b"completedkilled" => State::Cancelled,
        letters if letters.starts_with(b"cancelledby") => State::Cancelled,
        b"timeout" | b"completedwalltimereached" => State::Timeout,
        // The second is as sacct cuts it at its default width.
        b"outofmemory" | b"outofme" => State::OutOfMemory,
        b"nodefail" | b"bootfail" => State::NodeFail,
        b"preempted" => State::Preempted,
        b"requeued" => State::Requeued,
        b"running" => State::Running,
        b"suspended" => State::Suspended,
        b"pending" | b"waiting" => State::Pending,
        b"rejected" => State::Rejected,
        b"skipped" => State::Skipped,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_state_reads_back_in_any_case() {
        for state in State::ALL {
            assert_eq!(parse_state(state.name().as_bytes()), Some(*state));
            assert_eq!(parse_state(state.name().to_uppercase().as_bytes()), Some(*state));
        }
        assert_eq!(parse_state(b"Cancelled by ada"), Some(State::Cancelled));
        assert_eq!(parse_state(b"revoked"), None);
    }
}
