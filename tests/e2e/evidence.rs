//! `doctor`, debug bundles and `report`.
