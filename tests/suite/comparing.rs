//! `spvsect diff`.
