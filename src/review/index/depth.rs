//! How much one look at the reviews reads.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScanDepth {
    /// Just enough for a first screen: the newest workspaces, the start of each log, and no search for processes.
    Glance,
    /// A bounded amount, for a caller that will come again. What may need the person comes before old history.
    Step,
    /// All of what may need the person, and none of the old history.
    Current,
    Full,
}

impl ScanDepth {
    pub(super) fn log_budget(self) -> u64 {
        match self {
            Self::Glance => 32 << 10,
            Self::Step => 8 << 20,
            Self::Current | Self::Full => u64::MAX,
        }
    }
}
