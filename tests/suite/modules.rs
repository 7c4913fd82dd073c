//! Loading, listing and printing.
