//! Frames are written by field number, so that these tests check the declared numbers too.

use super::*;
use crate::sites::Request;
use prost::encoding::encode_varint;
use std::io::Write;

/// Protobuf from JSON whose keys are field numbers.
fn encode(fields: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (tag, values) in fields.as_object().unwrap() {
        for value in values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice) {
            let body = value.as_str().map(|text| text.into()).or_else(|| value.is_object().then(|| encode(value)));
            encode_varint(tag.parse::<u64>().unwrap() << 3 | if body.is_some() { 2 } else { 0 }, &mut bytes);
            encode_varint(body.as_ref().map_or_else(|| value.as_u64().unwrap(), |body| body.len() as u64), &mut bytes);
            bytes.extend(body.unwrap_or_default());
        }
    }
    bytes
}

fn frame(flags: u8, payload: &[u8]) -> Vec<u8> {
    [&[flags][..], &(payload.len() as u32).to_be_bytes(), payload].concat()
}

fn event(fields: Value) -> Vec<u8> {
    frame(0, &encode(&json!({"1": fields})))
}

/// The reply's record. With no reason to stop, it is still being written.
fn message(reason: u64) -> Vec<u8> {
    event(json!({"1": {"3": {"1": "answer", "3": 2, "6": reason.min(1), "7": reason, "11": "prompt"}}}))
}

/// A group in the given style with one finished block, but for `fields`.
fn block(index: u64, style: u64, fields: Value) -> Vec<u8> {
    let (id, group) = (format!("block{index}"), format!("group{index}"));
    let block = with(json!({"1": id, "2": group, "4": 1}), fields);
    event(json!({"1": {"4": {"1": group, "2": "answer", "3": index, "4": style}, "5": block}}))
}

fn text(index: u64, text: &str) -> Vec<u8> {
    block(index, 1, json!({"9": text}))
}

fn after(frames: &[Vec<u8>]) -> Box<dyn Decoder> {
    testing::after(SITE, &[&frames.concat()])
}

pub fn sample() -> Vec<u8> {
    let cited = block(2, 1, json!({"9": "Thé 😀 tide turns.", "11": {"2": "T", "3": "https://a.test/", "5": 10}}));
    [message(0), text(0, "Let me look."), cited, block(1, 2, json!({"9": "Searching"})), message(1)].concat()
}

pub fn send() -> Vec<u8> {
    encode(&json!({"1": {"2": "chat"}, "2": {"1": "prompt", "2": "answer", "3": "Why?"}}))
}

#[test]
fn only_a_send_is_a_send() {
    let Request::Send(sent) = SITE.decoder().request("/PerformAction", &send()) else { panic!("not a send") };
    assert_eq!((sent.text.as_deref(), sent.ids.answer.as_deref()), (Some("Why?"), Some("answer")));
    assert_eq!(SITE.decoder().request("/PerformAction", &encode(&json!({"15": {}}))), Request::Other);
}

#[test]
fn inline_groups_join_in_order() {
    check(&*after(&[sample()]), "Let me look.\n\nThé 😀 tide ([T](https://a.test/)) turns.");
}

#[test]
fn a_reply_spans_recycled_and_compressed_streams() {
    let append = event(json!({"2": {"1": "block0", "2": "lf"}}));
    let first = [message(0), block(0, 1, json!({"4": 0, "9": "Ha"})), append, frame(2, b"{}")].concat();
    let cut = testing::after(SITE, &[&first]);
    check(&*cut, "<Cut>");
    assert_eq!(cut.fragment(), "Half");
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(&text(0, "Whole.")[5..]).unwrap();
    check(&*testing::after(SITE, &[&first, &[frame(1, &gzip.finish().unwrap()), message(1)].concat()]), "Whole.");
}

#[test]
fn a_complete_reply_with_a_part_missing_is_no_answer() {
    for part in [
        block(1, 1, json!({"4": 0, "9": "Half"})),
        event(json!({"1": {"4": {"1": "empty", "2": "answer", "4": 1}}})),
        event(json!({"1": {"5": {"1": "stray", "2": "unknown", "4": 1, "9": "Rest"}}})),
        frame(0, b"\xff"),
    ] {
        check(&*after(&[text(0, "Let me look."), part, message(1)]), "<Ended>");
    }
    check(&*after(&[text(0, "a"), text(1, "b"), event(json!({"1": {"11": "group1"}})), message(1)]), "a");
}

#[test]
fn stops_and_errors_are_no_answer() {
    for (ending, expected) in [
        (message(2), "<incomplete>"),
        (message(4), "<refused>"),
        (message(10), "<incomplete>"),
        (message(11), "<site_error>"),
        (message(99), "<incomplete>"),
        (event(json!({"1": {"2": {"3": 3}}})), "<needs_human>"),
        (event(json!({"1": {"2": {"3": 5, "35": 23}}})), "<signed_out>"),
        (event(json!({"3": {"5": {"1": 60}}})), "<rate_limited>"),
        (event(json!({"5": {"3": {"2": "prompt"}}})), "<site_error>"),
        (event(json!({"5": {"3": {"2": "another"}}})), "<Cut>"),
    ] {
        check(&*after(&[message(0), text(0, "a"), ending]), expected);
    }
}

#[test]
fn made_files_are_reported_but_not_uploads_or_removed_ones() {
    let several = json!([{"9": "/out/a.md"}, {"9": "/out/b.csv"}, {"9": "/in/c", "12": 3}, {"9": "/out/d", "26": 2}]);
    let cards =
        [block(1, 2, json!({"13": {"11": {"9": "/out/a.md"}}})), block(2, 1, json!({"13": {"27": {"1": several}}}))];
    check(&*after(&[text(0, "Here."), cards.concat(), message(1)]), "Here. +a.md +b.csv");
}

#[test]
fn a_card_is_read_or_named() {
    let widget = json!({"1": "show_widget", "2": r#"{"widget_code": "<svg/>"}"#});
    for (style, fields, expected) in [
        (1, json!({"13": {"19": {"3": {"2": "Keys", "3": "Found."}}}}), "Here.\n\nSubject: Keys\n\nFound."),
        (2, json!({"13": {"26": widget}}), "Here.\n\n```svg\n<svg/>\n```"),
        (2, json!({"13": {"5": {}}}), "Here."),
        (1, json!({"13": {"5": {}}}), "Here.\n\n[Missing here: card of kind 5] !"),
        (2, json!({"13": {"99": {}}}), "Here.\n\n[Missing here: card of kind 99] !"),
        (1, json!({"13": {"11": {"3": "Plan"}}}), "Here.\n\n[Missing here: artifact Plan] !"),
        (9, json!({"9": "Novel"}), "Here.\n\n[Missing here: text in style 9] !"),
        (1, json!({"13": {"9": {"1": 2}}}), "<Researching>"),
    ] {
        check(&*after(&[text(0, "Here."), block(1, style, fields), message(1)]), expected);
    }
}

#[test]
fn a_glimpse_tells_of_the_newest_block() {
    let frames = [
        message(0),
        block(0, 2, json!({"9": "Let me see.", "12": {"1": "Tides"}})),
        block(1, 2, json!({"9": "web_search"})),
        block(2, 1, json!({"4": 0, "9": "Hi"})),
        event(json!({"2": {"1": "block2", "2": "gh"}})),
    ];
    for (last, expected) in ["", "Thinking: Tides", "Searching", "Writing: Hi", "Writing: High"].iter().enumerate() {
        testing::check_glimpse(&*after(&frames[..=last]), expected);
    }
}
