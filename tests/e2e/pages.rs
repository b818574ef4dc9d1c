//! Answers that are read from saved pages.
