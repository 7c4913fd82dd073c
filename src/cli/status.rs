//! The exit status.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Done = 0,
    Negative = 1,
    Failed = 2,
    Uncertain = 3,
    /// What `git bisect run` takes for a commit that cannot be tested.
    Skip = 125,
}
