//! Browsers, desktops and clients as people really have them.
