//! A page's requests cannot be kept out of the disk cache, so the cache is emptied after a private page.
//!
//! A mark in the profile covers a browser that ends, or dies, while such a page is open.

use crate::base::home::Home;
use std::fs;

pub fn mark(home: &Home) {
    let _ = fs::write(home.private_cache_mark(), "");
}

/// No browser may have the profile open.
pub fn erase(home: &Home) {
    if home.private_cache_mark().exists() {
        let _ = fs::remove_dir_all(home.profile().join("Default/Cache"));
        let _ = fs::remove_file(home.private_cache_mark());
    }
}
