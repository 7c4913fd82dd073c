//! `spvsect run` and `spvsect doctor`.
