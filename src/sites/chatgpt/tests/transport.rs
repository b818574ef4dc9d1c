//! Hand-offs, resumed streams and errors.

use super::*;
use crate::base::failure::{Code, Scope};

fn handed_off() -> Box<dyn Decoder> {
    let handoff = json!({"type": "stream_handoff", "options": [{"topic_id": "topic"}]});
    testing::after(SITE, &[&[events(&[handoff]), b"data: [DONE]\n\n".into()].concat()])
}

#[test]
fn a_hand_off_goes_on_over_the_socket_without_repeats() {
    let mut decoder = handed_off();
    check(&*decoder, "<Silent>");
    let second = socket_item("2", &[append("b")]);
    let foreign = with(socket_item("9", &[append("x")]), json!({"topic_id": "other"}));
    decoder.socket_frame(&json!([{"reply": {"catchups": [socket_item("1", &[open("a")]), second]}}]).to_string());
    check(&*decoder, "<Running>");
    decoder.socket_frame(&json!([second, foreign, socket_item("3", &[finish(), complete()])]).to_string());
    check(&*decoder, "ab");
}

#[test]
fn only_our_turns_envelopes_are_taken_and_kept() {
    let of = |chat, topic, text| {
        let item = socket_item(text, &[add(1, &answer(text)), complete()]);
        with(item, json!({"topic_id": topic, "payload": {"payload": {"conversation_id": chat}}}))
    };
    let foreign = [of("other", "theirs", "A"), of("other", "topic", "B"), of("chat", "earlier", "C")];
    let mut decoder = handed_off();
    assert_eq!(decoder.socket_frame(&json!(foreign).to_string()), None);
    check(&*decoder, "<Silent>");
    let ours = of("chat", "topic", "Ours.");
    let mixed = json!([foreign[0], {"reply": {"catchups": [foreign[1], ours]}}, foreign[2]]);
    assert_eq!(decoder.socket_frame(&mixed.to_string()), Some(json!([ours]).to_string()));
    check(&*decoder, "Ours.");
}

#[test]
fn a_resume_may_go_on_or_replay_but_not_overlap() {
    let all = [open("a"), append("b"), append("c"), finish(), complete()];
    check(&*streamed(&all[..2]), "<Cut>");
    assert_eq!(streamed(&all[..2]).fragment(), "ab");
    for (offset, expected) in [(2, "abc"), (0, "abc"), (1, "<Ended>")] {
        check(&*testing::after(SITE, &[&events(&all[..2]), &events(&all[offset..])]), expected);
    }
}

#[test]
fn a_replaced_stream_that_wakes_up_leaves_no_gap() {
    let all = [open("a"), append("b"), append("c"), finish(), complete()];
    let mut decoder = testing::following(SITE);
    for (stream, part) in [("old", &all[..2]), ("new", &all[..1]), ("old", &all[2..])] {
        decoder.chunk(stream, &events(part));
    }
    check(&*decoder, "<Running>");
    decoder.chunk("new", &events(&all[1..]));
    check(&*decoder, "abc");
}

#[test]
fn a_socket_that_ran_ahead_of_a_cut_stream_is_not_trusted() {
    let mut decoder = handed_off();
    decoder.chunk("resumed", &events(&[open("a")]));
    decoder.socket_frame(&socket_item("1", &[open("a"), append("b")]).to_string());
    decoder.close("resumed");
    decoder.socket_frame(&socket_item("2", &[append("c"), finish(), complete()]).to_string());
    check(&*decoder, "<Ended>");
}

#[test]
fn a_snapshot_amid_deltas_does_not_double_text() {
    let mut decoder = testing::following(SITE);
    decoder.chunk("send", &events(&[open("a")]));
    decoder.socket_frame(&update("add-messages", said("ab", json!({"id": "answer"}))));
    decoder.chunk("send", &events(&[append("b"), finish(), complete()]));
    check(&*decoder, "<Ended>");
}

#[test]
fn a_lost_delta_spoils_the_answer_but_hides_no_failure() {
    let stop = json!({"p": "/message/metadata/finish_details", "o": "add", "v": {"type": "max_tokens"}});
    for (ending, expected) in [(finish(), "<Ended>"), (stop, "<incomplete>")] {
        let stream = [events(&[open("a")]), b"data: {\"v\n\n".into(), events(&[ending, complete()])].concat();
        check(&*testing::after(SITE, &[&stream]), expected);
    }
    check(
        &*streamed(&[open("a"), json!({"p": "odd", "v": {"message": answer("b")}}), finish(), complete()]),
        "<Ended>",
    );
}

#[test]
fn a_long_answer_is_read_after_every_delta() {
    let (mut decoder, delta) = (streamed(&[open("")]), events(&[append(&"word ".repeat(4))]));
    for _ in 0..20_000 {
        decoder.chunk("0", &delta);
        check(&*decoder, "<Running>");
    }
    assert_eq!(decoder.fragment().len(), 400_000);
}

#[test]
fn an_error_in_the_stream_outweighs_its_text() {
    for (error, expected) in [
        (json!({"message": null, "error": "Oops"}), "<site_error>"),
        (json!({"p": "/error_code", "o": "replace", "v": "usage_limit"}), "<rate_limited>"),
        (json!({"type": "moderation", "moderation_response": {"blocked": true}}), "<refused>"),
        (json!({"type": "moderation", "moderation_response": {"blocked": false}}), "a"),
    ] {
        check(&*streamed(&[open("a"), error, finish(), complete()]), expected);
    }
}

#[test]
fn rejections_are_told_apart() {
    let reject = |status, detail| SITE.decoder().rejection(status, &json!({"detail": detail}));
    let cap = reject(429, json!({"code": "model_cap_exceeded", "clears_in": 60}));
    assert_eq!((cap.code, cap.scope, cap.retry_at.is_some()), (Code::RateLimited, Scope::Model, true));
    let codes = [413, 401, 500].map(|status| reject(status, json!("No.")).code);
    assert_eq!(codes, [Code::BadInput, Code::SignedOut, Code::SiteError]);
}
