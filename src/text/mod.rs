//! Turns answers into clean Markdown or JSON. Nothing here does I/O or knows a site.

pub mod cited;
pub mod html;
pub mod json;
pub mod markdown;
mod urls;
