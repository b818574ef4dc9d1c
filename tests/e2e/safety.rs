//! Nothing is lost or leaked under the default settings.
