//! What both decoders' tests share: a reading in a few words, and the properties that every stream has.

use super::profile::Profile;
use super::{Decoder, Reading, SiteId, TurnIds, rendered};
use fastrand::Rng;
use serde_json::Value;

/// A decoder that follows the prompt `prompt` in the chat `chat`.
pub fn following(site: SiteId) -> Box<dyn Decoder> {
    let mut decoder = site.decoder();
    decoder.expect(&TurnIds { chat: Some("chat".into()), prompt: Some("prompt".into()), answer: None }, true);
    decoder
}

/// After each stream has come and closed in turn.
pub fn after(site: SiteId, streams: &[&[u8]]) -> Box<dyn Decoder> {
    let mut decoder = following(site);
    for (number, stream) in streams.iter().enumerate() {
        decoder.chunk(&number.to_string(), stream);
        decoder.close(&number.to_string());
    }
    decoder
}

pub fn events(all: &[Value]) -> Vec<u8> {
    all.iter().flat_map(|event| format!("data: {event}\n\n").into_bytes()).collect()
}

/// `base` with `fields` laid over it, at any depth.
pub fn with(mut base: Value, fields: Value) -> Value {
    for (key, value) in fields.as_object().unwrap() {
        base[key] = if base[key].is_object() { with(base[key].take(), value.clone()) } else { value.clone() };
    }
    base
}

/// Compares with `text +asset !` (one `!` for each warning), `<error_code>` or `<State>`.
#[track_caller]
pub fn check(decoder: &dyn Decoder, expected: &str) {
    let (prefix, answer) = match decoder.reading() {
        Reading::Finished(answer) => ("", answer),
        Reading::Likely(answer) => ("<Likely>", answer),
        Reading::Failed(failure) => return assert_eq!(format!("<{}>", failure.code), expected, "{failure}"),
        Reading::Researching(_) => return assert_eq!("<Researching>", expected),
        state => return assert_eq!(format!("<{state:?}>"), expected),
    };
    let assets: String = answer.images.iter().chain(&answer.files).map(|asset| format!(" +{}", asset.name)).collect();
    let warnings = " !".repeat(answer.warnings.len());
    assert_eq!(format!("{prefix}{}{assets}{warnings}", answer.markdown.with_links()), expected);
}

/// Compares with `Activity: words`.
#[track_caller]
pub fn check_glimpse(decoder: &dyn Decoder, expected: &str) {
    let glimpse = decoder.glimpse().map(|glimpse| format!("{:?}: {}", glimpse.activity, glimpse.words));
    assert_eq!(glimpse.unwrap_or_default().trim_end_matches([':', ' ']), expected);
}

pub fn any_split_decodes_alike(site: SiteId, stream: &[u8]) {
    let whole = after(site, &[stream]).reading();
    assert!(matches!(whole, Reading::Finished(_)), "{whole:?}");
    let mut rng = Rng::with_seed(1);
    for longest in 1..60 {
        let (mut decoder, mut rest) = (following(site), stream);
        while !rest.is_empty() {
            decoder.chunk("one", rest.split_off(..rng.usize(..=longest).min(rest.len())).unwrap());
        }
        assert_eq!(decoder.reading(), whole);
    }
}

/// `stream` ends with its end mark. `Ended` would let the page's text pass for the answer.
pub fn no_prefix_is_an_answer(site: SiteId, stream: &[u8]) {
    for length in 0..stream.trim_ascii_end().len() {
        let reading = after(site, &[&stream[..length]]).reading();
        assert!(matches!(reading, Reading::Silent | Reading::Cut), "{length} bytes gave {reading:?}");
    }
}

/// Feeds mutations of `samples`, and noise, to every entrance of the decoder.
pub fn no_input_panics(site: SiteId, samples: &[Vec<u8>]) {
    let (mut rng, mut answers) = (Rng::with_seed(2), 0);
    for _ in 0..1500 {
        let sample = rng.choice(samples).unwrap();
        let bytes = mutated(sample, &mut rng);
        let json = serde_json::from_slice(&bytes).unwrap_or_default();
        let mut decoder = after(site, &[&bytes]);
        decoder.socket_frame(&String::from_utf8_lossy(&bytes));
        decoder.document(&json);
        decoder.uncompressed(&bytes);
        decoder.fragment();
        decoder.glimpse();
        ["/chat/completion", "/PerformAction"].iter().for_each(|path| _ = decoder.request(path, &bytes));
        assert!(!decoder.rejection(rng.u16(400..600), &json).message.is_empty());
        if let Reading::Finished(answer) = decoder.reading() {
            assert!(answer.markdown.with_links().len() >= answer.markdown.text.len());
            answers += 1;
        }
    }
    assert!(answers > 0, "no mutation came as far as an answer");
}

fn mutated(sample: &[u8], rng: &mut Rng) -> Vec<u8> {
    const SPLINTERS: [&str; 10] =
        ["\u{e200}", "\u{e201}", "\u{e202}", "😀", "\\\\", "`", "\\n", "-", "99999999999", "/0"];
    let mut bytes = sample.to_vec();
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..=bytes.len());
        let (end, from) = ((at + rng.usize(..20)).min(bytes.len()), rng.usize(..sample.len()));
        match rng.u8(..20) {
            0 => bytes = (0..rng.usize(..60)).map(|_| rng.u8(..)).collect(),
            1..5 => _ = bytes.drain(at..end),
            5..9 => _ = bytes.splice(at..end, sample[from..].iter().copied().take(20)),
            9..14 => bytes[at..end].iter_mut().take(1).for_each(|byte| *byte = rng.u8(..128)),
            _ => _ = bytes.splice(at..at, rng.choice(SPLINTERS).unwrap().bytes()),
        }
    }
    bytes
}

#[test]
fn no_page_panics_or_gives_an_empty_answer() {
    let body = "<h1>T</h1><ol start=3><li>é <a href='https://a.test/'>a</a></ol><pre><code>x</code></pre>\
        <table><tr><td colspan=2>1<td><b>2</b></table>";
    let pages = [
        (SiteId::Chatgpt, format!("<div data-turn-key=1><div class=markdown>{body}</div></div>")),
        (
            SiteId::Claude,
            format!("<div data-testid=transcript-row data-perf-row=assistant><div class=standard-markdown>{body}"),
        ),
    ];
    let mut rng = Rng::with_seed(3);
    for (site, page) in pages {
        let profile = Profile::load(site, "/none".as_ref()).unwrap();
        assert!(rendered::saved_answer(&profile, &page).unwrap().markdown.text.starts_with("# T"));
        for _ in 0..200 {
            let page = mutated(page.as_bytes(), &mut rng);
            if let Ok(answer) = rendered::saved_answer(&profile, &String::from_utf8_lossy(&page)) {
                assert!(!answer.raw_text().trim().is_empty());
            }
        }
    }
}
