//! Turns answers into clean Markdown, JSON or changes to files. Nothing here does I/O or knows a site.

pub mod cited;
pub mod diff;
pub mod html;
pub mod json;
pub mod markdown;
mod urls;
