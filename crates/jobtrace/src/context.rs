//! What every operation is given besides its own options.

use jobtrace_model::Progress;

/// The seed of all randomness, and where to report progress.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// The same seed gives the same result.
    pub seed: u64,
    /// Long work counts its steps here.
    pub progress: Progress,
}
