//! Files that a person uploads, and files that an answer makes.

use std::fmt;

use axum::{
    http::header,
    response::{IntoResponse, Response},
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    pub name: String,
    #[serde(with = "text_or_bytes")]
    pub content: Vec<u8>,
    /// What the site calls an upload. Empty for text that travels inline, and in a reply.
    pub id: String,
}

impl File {
    pub fn new(name: &str, content: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), content: content.into(), id: String::new() }
    }

    /// How a send names an upload; the site fills in the rest.
    pub(crate) fn reference(id: String) -> Self {
        Self { id, ..Self::default() }
    }

    pub fn text(&self) -> Option<&str> {
        std::str::from_utf8(&self.content).ok()
    }

    pub(crate) fn media_type(&self) -> &'static str {
        match self.name.rsplit('.').next().unwrap_or_default().to_lowercase().as_str() {
            "png" => "image/png",
            "jpg" | "jpeg" => "image/jpeg",
            "webp" => "image/webp",
            "gif" => "image/gif",
            "pdf" => "application/pdf",
            "csv" => "text/csv",
            "md" => "text/markdown",
            _ if self.text().is_some() => "text/plain",
            _ => "application/octet-stream",
        }
    }

    pub(crate) fn is_image(&self) -> bool {
        self.media_type().starts_with("image/")
    }

    pub(crate) fn response(&self) -> Response {
        let headers = [(header::CONTENT_TYPE, self.media_type())];
        (headers, self.content.clone()).into_response()
    }
}

/// Leaves the content out, to keep a failed test's output short.
impl fmt::Debug for File {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "File({:?}, {} bytes)", self.name, self.content.len())
    }
}

/// In JSON, a string where the bytes are UTF-8, and a list of numbers otherwise.
mod text_or_bytes {
    use serde::{Deserialize, Deserializer, Serializer};

    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Content {
        Text(String),
        Bytes(Vec<u8>),
    }

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        match std::str::from_utf8(bytes) {
            Ok(text) => serializer.serialize_str(text),
            Err(_) => serializer.collect_seq(bytes),
        }
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        Ok(match Content::deserialize(deserializer)? {
            Content::Text(text) => text.into(),
            Content::Bytes(bytes) => bytes,
        })
    }
}
