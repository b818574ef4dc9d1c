//! Which messages are the answer, in a stream and in a stored conversation.

use super::*;

fn preamble() -> Value {
    said("Let me look.", json!({"end_turn": false}))
}

fn call() -> Value {
    said("query", json!({"recipient": "tool", "end_turn": false, "content": {"content_type": "code"}}))
}

fn image(id: &str, fields: Value) -> Value {
    let part = json!({"content_type": "image_asset_pointer", "asset_pointer": format!("sediment://{id}")});
    let content = json!({"content_type": "multimodal_text", "parts": [part]});
    with(said("", json!({"id": id, "author": {"role": "tool"}, "end_turn": null, "content": content})), fields)
}

fn stored(messages: &[Value], fields: Value) -> Box<dyn Decoder> {
    let mut decoder = streamed(&[open("Half")]);
    decoder.document(&with(json!({"messages": messages}), fields));
    decoder
}

#[test]
fn only_visible_final_text_is_the_answer() {
    for fields in [
        json!({"channel": "commentary"}),
        json!({"recipient": "python"}),
        json!({"author": {"role": "system"}}),
        json!({"metadata": {"is_visually_hidden_from_conversation": true}}),
        json!({"metadata": {"is_message_fragment": true}}),
    ] {
        check(&*turn(&[said("No.", fields.clone()), answer("Yes."), said("No.", fields)]), "Yes.");
    }
}

#[test]
fn interleaved_fragments_give_the_merged_text_once() {
    let piece =
        said("", json!({"metadata": {"is_message_fragment": true, "is_visually_hidden_from_conversation": true}}));
    let (to_merged, to_piece) = (|text| json!({"c": 1, "v": text}), |text| json!({"c": 2, "v": text}));
    let all =
        [open(""), add(2, &piece), append("a"), to_merged("a"), to_piece("b"), to_merged("b"), finish(), complete()];
    check(&*streamed(&all), "ab");
}

#[test]
fn a_preamble_or_an_unfinished_message_is_no_answer() {
    check(&*turn(&[preamble(), call()]), "<Cut>");
    check(&*turn(&[preamble(), call(), answer("")]), "<incomplete>");
    check(&*turn(&[said("Half", json!({"status": "in_progress", "end_turn": null})), answer("Whole.")]), "<Ended>");
    check(&*turn(&[said("Oops", json!({"metadata": {"is_error": true}}))]), "<site_error>");
    for (reason, expected) in [
        ("stop", "a"),
        ("interrupted", "<incomplete>"),
        ("max_tokens", "<incomplete>"),
        ("novel", "<incomplete>"),
        ("content_filter", "<refused>"),
    ] {
        check(&*turn(&[said("a", json!({"metadata": {"finish_details": {"type": reason}}}))]), expected);
    }
}

#[test]
fn rivals_give_the_first_and_a_sequel_gives_both() {
    let first = said("One.", json!({"id": "one"}));
    let child_of = |parent| said("Two.", json!({"metadata": {"parent_id": parent}}));
    check(&*turn(&[answer(""), first.clone(), child_of("prompt")]), "One. !");
    check(&*turn(&[first, child_of("one")]), "One.\n\nTwo.");
}

#[test]
fn only_final_images_that_were_drawn_count() {
    let (upload, drawn) = (image("upload", json!({"author": {"role": "user"}})), image("final", json!({})));
    let rough = image("rough", json!({"metadata": {"ghostrider": {"status": "intermediate"}}}));
    check(&*turn(&[upload, rough, drawn.clone()]), " +final");
    check(&*turn(&[drawn.clone(), image("preview", json!({"status": "in_progress"}))]), "<Cut>");
    check(&*turn(&[drawn, call()]), "<Cut>");
    check(&*turn(&[preamble(), image("screenshot", json!({"author": {"name": "web.run"}}))]), "<Cut>");
    let cap = json!({"content_type": "system_error", "name": "ChatGPTAgentToolRateLimitException"});
    check(&*turn(&[said("", json!({"author": {"role": "tool"}, "content": cap}))]), "<rate_limited>");
}

#[test]
fn a_background_task_gives_only_this_turns_images() {
    let of = |exchange| json!({"metadata": {"turn_exchange_id": exchange}});
    let task = said("", json!({"author": {"role": "tool"}, "metadata": {"image_gen_async": true}}));
    let mut decoder = testing::following(SITE);
    decoder.socket_frame(&update("async-task-completed", image("early", of("before"))));
    decoder.chunk("send", &events(&[add(0, &with(task, of("ours"))), complete()]));
    for (kind, message, expected) in [
        ("add-messages", image("late", of("before")), "<Drawing>"),
        ("async-task-update-message", image("a", json!({"status": "in_progress"})), "<Drawing>"),
        ("async-task-update-message", image("a", of("ours")), "<Likely> +a"),
        ("async-task-completed", image("b", of("ours")), " +a +b"),
    ] {
        decoder.socket_frame(&update(kind, message));
        check(&*decoder, expected);
    }
}

#[test]
fn a_stored_conversation_gives_our_turn_in_both_forms() {
    let later = with(prompt(), json!({"id": "later"}));
    let context = with(later.clone(), json!({"metadata": {"is_visually_hidden_from_conversation": true}}));
    check(&*stored(&[answer("Old."), prompt(), context, answer("Ours."), later, answer("New.")], json!({})), "Ours.");
    let mapping = json!({
        "p": {"message": prompt(), "parent": null},
        "a": {"message": answer("Dropped."), "parent": "p"},
        "b": {"message": answer("Kept."), "parent": "p"},
    });
    check(&*stored(&[], json!({"mapping": mapping, "current_node": "b"})), "Kept.");
}

#[test]
fn a_turn_stored_in_part_does_not_end_a_cut_stream() {
    for messages in [&[answer("Old.")][..], &[prompt()], &[prompt(), call()], &[prompt(), preamble()]] {
        check(&*stored(messages, json!({})), "<Cut>");
    }
    check(&*stored(&[prompt(), image("first", json!({}))], json!({"async_status": 3})), "<Drawing>");
    check(&*stored(&[], json!({"status": "FAILURE"})), "<incomplete>");
}
