//! The user's message as the server repeats and stores it.

use serde_json::{Value, json};

use crate::{file::File, png, record::Sent};

/// Uploaded images come before the text, in the form that generated ones have.
pub fn content(sent: &Sent) -> Value {
    let pointer = |file: &File| {
        let (width, height) = png::size(&file.content).unwrap_or((512, 512));
        json!({
            "content_type": "image_asset_pointer", "asset_pointer": format!("sediment://{}", file.id),
            "size_bytes": file.content.len(), "width": width, "height": height, "metadata": { "generation": null },
        })
    };
    let mut parts: Vec<_> = sent.uploads.iter().filter(|file| file.is_image()).map(pointer).collect();
    let kind = if parts.is_empty() { "text" } else { "multimodal_text" };
    parts.push(json!(sent.prompt));
    json!({ "content_type": kind, "parts": parts })
}

pub fn fields(sent: &Sent) -> Value {
    let attachment = |file: &File| json!({ "id": file.id, "name": file.name, "size": file.content.len(), "mime_type": file.media_type() });
    let mut fields = json!({ "id": sent.message_id });
    if !sent.uploads.is_empty() {
        fields["metadata"] = json!({ "attachments": sent.uploads.iter().map(attachment).collect::<Vec<_>>() });
    }
    fields
}
