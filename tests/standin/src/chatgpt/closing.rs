//! The typed events that follow a turn's last message.

use serde_json::{Value, json};

use crate::{clock, history::DEFAULT_TITLE, turn::Turn};

pub fn events(turn: &Turn) -> [Value; 4] {
    let reply = &turn.reply;
    let metadata = json!({
        "model_slug": "i-5-mini",
        "tool_invoked": reply.uses_tool() || turn.run.is_some() || reply.images.is_some() || !reply.files.is_empty(),
        "turn_use_case": match () {
            () if reply.images.is_some() => "image gen",
            () if !reply.citations.is_empty() => "search",
            () => "text",
        },
        "turn_exchange_id": turn.derived_id(0xffff),
    });
    let reset_after = clock::iso(turn.sent.at_ms / 1000 + 3 * 3600 + 36 * 60);
    let allowance =
        |feature, remaining| json!({ "feature_name": feature, "remaining": remaining, "reset_after": reset_after });
    let progress = [allowance("image_gen", if reply.image_cap { 0 } else { 25 }), allowance("reason", 40)];
    [
        json!({ "type": "title_generation", "title": DEFAULT_TITLE }),
        json!({ "type": "server_ste_metadata", "metadata": metadata }),
        json!({ "type": "message_stream_complete" }),
        json!({
            "type": "conversation_detail_metadata", "banner_info": null, "blocked_features": [],
            "model_limits": [], "limits_progress": progress,
        }),
    ]
}
