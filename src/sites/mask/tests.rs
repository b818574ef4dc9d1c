use super::words::{Words, blank, pieces};
use super::*;
use crate::sites::{SiteId, replay};
use serde_json::json;
use std::path::{Path, PathBuf};

const PLANTED: [&str; 5] = ["zanzibar", "Quokka", "ZEPHYR", "熊猫竹林", "секрет"];

fn profile(site: SiteId) -> Profile {
    Profile::load(site, "/none".as_ref()).unwrap()
}

fn masked(site: SiteId, recording: &[u8]) -> Vec<u8> {
    Mask::apply(&profile(site), |mask| mask.recording(recording))
}

fn masked_text(recording: &str) -> String {
    String::from_utf8(masked(SiteId::Chatgpt, recording.as_bytes())).unwrap()
}

/// All of a replay's outcome but its words.
fn structure(site: SiteId, recording: &[u8]) -> String {
    let shape = |text: &str| String::from_iter(text.chars().map(blank)).replace('1', "x");
    match replay::last_answer(site, &profile(site), recording) {
        Ok(answer) => {
            let counts = [answer.warnings.len(), answer.files.len(), answer.images.len()];
            // A document's title is left out if its heading repeats it, as a masked heading often seems to.
            let text = shape(&answer.markdown.with_links());
            format!("{counts:?} {}", regex!(r"(?m)^\*\*[x ]+\*\*\n\n#").replace_all(&text, "#"))
        }
        Err(failure) => failure.code.to_string(),
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

fn framed(payload: &[u8]) -> Vec<u8> {
    [&[0][..], &(payload.len() as u32).to_be_bytes(), payload].concat()
}

fn field(number: u8, value: &[u8]) -> Vec<u8> {
    let mut field = vec![number << 3 | 2];
    prost::encoding::encode_varint(value.len() as u64, &mut field);
    [&field, value].concat()
}

#[test]
fn no_planted_word_survives_in_any_place_of_any_format() {
    let text = r#"@ <@ @="@">@</@> {@} \@ :::@{type="@"} ```@
        [@](https://@.test/@/@.csv?@=@) /home/@/x @@@.test {"@": "@", "type": "@", "id": "@"} \u718a %E7%86%8A"#;
    let nested = json!({ "@": { "status": "@", "text": text } }).to_string();
    let event = json!({
        "title": "@", "name": "@", "email": "@.b@c.test", "user_id": "user-@", "unheard_of": ["@"], "token": "a.@.b",
        "type": "@", "@": 1, "input": { "@": { "code": "@" } }, "parts": [text, nested], "latitude": 48.8583,
    });
    let page = r#"<html><title>@</title><script a="@">let @ = "<b class='@'>"</script><style>.@{}</style><!-- @ -->
        <a href="/c/@?@" aria-label="@" title='@' data-name=@ id="h-@" class="k @" data-testid="file-@" data-@
        style="background: url(/@.png)">@</a><input value="@"><svg><text>@</text></svg> <b @ <p>Too many requests, @"#;
    let events = format!("event: delta\ndata: {event}\n\nid: @\n: @\ndata: {{\"v\": \"@\"}}\n\ndata: {{\"cut\": \"@");
    let socket = json!([{ "payload": { "encoded_item": events } }]).to_string();
    for word in PLANTED {
        let planted = |template: &str| template.replace('@', word).into_bytes();
        let fields = [
            field(1, &planted("@")),
            field(9, &planted(text)),
            field(2, &planted("\u{1b}@")),
            field(3, &planted("@-1")),
        ];
        let frames = framed(&field(1, &fields.concat()));
        for recording in [planted(&event.to_string()), planted(page), planted(&events), planted(&socket), frames] {
            let masked = String::from_utf8_lossy(&masked(SiteId::Chatgpt, &recording)).to_lowercase();
            let lower = word.to_lowercase();
            for trace in [String::from_iter(lower.chars().skip(1).take(3)).as_str(), "718a", "%e7", "8583"] {
                assert!(!masked.contains(trace), "{trace} in {masked}");
            }
        }
    }
}

#[test]
fn the_sites_new_names_stay_and_everyday_words_in_text_do_not() {
    let event =
        json!({ "wombat_level": 3, "type": "wombat_started", "title": "my data file", "input": { "marmot": 1 } });
    let expected =
        json!({ "wombat_level": 1, "type": "wombat_started", "title": "xx xxxx xxxx", "input": { "xxxxxy": 1 } });
    assert_eq!(masked_text(&event.to_string()), format!("{expected}\n"));
    assert_eq!(
        masked_text(
            r#"<p data-wombat-state="open" class="font-wombat" aria-label="Remove my file">Too many requests, Ann"#
        ),
        r#"<p data-wombat-state="open" class="font-wombat" aria-label="Remove xx xxxx">Too many requests, xxx"#
    );
}

#[test]
fn a_name_that_is_also_a_language_is_masked_and_a_code_header_still_matches() {
    assert_eq!(
        masked_text(r#"<b>Ruby</b><i>dart</i><code class="language-dart" data-language="ruby">"#),
        r#"<b>xxxx</b><i>xxxx</i><code class="language-xxxx" data-language="xxxx">"#
    );
}

#[test]
fn ids_that_were_equal_still_are_and_no_others() {
    let [one, two] = [(); 2].map(|()| uuid::Uuid::new_v4().to_string());
    let document =
        json!({ "mapping": { &one: { "parent": two }, "wombat": {} }, "id": one, "children": ["wombat", "marmot"] });
    let found: Value = serde_json::from_str(&masked_text(&document.to_string())).unwrap();
    let node = |id: &Value| found["mapping"].get(id.as_str().unwrap());
    assert!(node(&found["id"]).is_some_and(|node| node["parent"] != found["id"]) && found["id"] != one, "{found}");
    assert_eq!([0, 1].map(|at| node(&found["children"][at]).is_some()), [true, false]);
}

#[test]
fn a_text_is_masked_alike_however_a_stream_cuts_it() {
    let text = "# 熊猫 😀\n\n<box gap=\"2\">Quokka</box> \u{e200}cite\u{e202}turn0search3\u{e201} {\"type\": \"document\"}\n```rust\n";
    let whole = "# 一一 🙂\n\n<box gap=\"1\">xxxxxx</box> \u{e200}cite\u{e202}turn0search3\u{e201} {\"type\": \"document\"}\n```rust\n";
    let (mut rng, profile) = (fastrand::Rng::with_seed(1), profile(SiteId::Chatgpt));
    for _ in 0..20 {
        let (mut rest, mut sent) = (text.chars().peekable(), String::new());
        let mut deltas = vec![json!({ "p": "", "o": "add", "c": 3, "v": { "parts": [""] } })];
        while rest.peek().is_some() {
            let piece = String::from_iter(rest.by_ref().take(rng.usize(1..6)));
            sent += &piece;
            let append = json!({ "p": "/parts/0", "o": "append", "v": piece + "Quokka" });
            let cut = json!({ "p": "/parts/0", "o": "truncate", "v": sent.encode_utf16().count() });
            deltas.push(json!({ "p": "", "o": "patch", "v": [append, cut] }));
        }
        let masked = Mask::apply(&profile, |mask| Vec::from_iter(deltas.iter().map(|delta| mask.event(delta))));
        let mut joined = Vec::new();
        for steps in masked[1..].iter().map(|delta| &delta["v"]) {
            joined.extend(steps[0]["v"].as_str().unwrap().encode_utf16());
            joined.truncate(steps[1]["v"].as_u64().unwrap() as usize);
        }
        assert_eq!(String::from_utf16(&joined).unwrap(), whole);
    }
}

#[test]
fn any_input_is_masked_with_its_lengths_kept() {
    let parts = r#"< > </ <a <script> <!-- " ' = \ \u \ue200 \n / https:// . % 20 { } : , é 語 😀 ’ É ```"#.split(' ');
    let parts = Vec::from_iter(parts.chain([" ", "\n", "\u{a0}", "\u{e200}", "type", "class", "Ab1", "data:", "\t"]));
    let (mut rng, profile) = (fastrand::Rng::with_seed(2), profile(SiteId::Claude));
    let widths = |text: &str| Vec::from_iter(text.chars().map(char::len_utf8));
    Mask::apply(&profile, |mask| {
        let mut rng = rng.clone();
        for _ in 0..500 {
            let text = String::from_iter((0..rng.usize(..25)).map(|_| *rng.choice(&parts).unwrap()));
            assert_eq!(widths(&mask.text(&text)), widths(&text), "{text}");
            assert_eq!(widths(&mask.name(&text, Trust::Site)), widths(&text), "{text}");
            let frames = framed(&field(1, text.as_bytes()));
            assert_eq!(mask.recording(&frames).len(), frames.len());
            mask.recording(format!("<a {text}>{text}").as_bytes());
        }
    });
    let noise = Vec::from_iter(std::iter::repeat_with(|| rng.u8(..)).take(2_000));
    assert!(masked(SiteId::Claude, &framed(&noise))[5..].iter().all(|byte| *byte == b'x'));
}

/// A name that is not in the vocabulary is masked as soon as a chat says one of its words.
#[test]
fn the_vocabulary_has_every_name_that_a_decoder_reads() {
    let (words, mut absent) = (Words::new(""), std::collections::BTreeSet::new());
    let sources = ["src/sites", "src/text/html"].map(|folder| Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    for file in sources.iter().flat_map(|folder| files_in(folder)) {
        let source = std::fs::read_to_string(&file).unwrap();
        let is_product = !regex!("test|/mask/").is_match(file.to_string_lossy().rsplit("/src/").next().unwrap());
        let product = source.split("#[cfg(test)]\nmod tests {").next().filter(|_| is_product).unwrap_or_default();
        let names = regex!(r#""[[:word:].:/-]+""#).find_iter(product).flat_map(|name| pieces(name.as_str()));
        absent
            .extend(names.filter(|word| word.parse::<u64>().is_err() && !words.is_known(word)).map(str::to_lowercase));
    }
    assert!(absent.is_empty(), "Add to vocabulary.txt: {}", Vec::from_iter(absent).join(" "));
}

fn assert_same_once_masked(variable: &str) {
    let files = files_in(std::env::var(variable).expect(variable).as_ref());
    let (mut count, mut differences) = (0, Vec::new());
    for file in &files {
        let name = file.iter().rev().take(2).map(|part| part.to_string_lossy()).collect::<Vec<_>>().join(" ");
        let Some(site) = SiteId::ALL.into_iter().find(|site| name.contains(&site.to_string())) else { continue };
        let recording = std::fs::read(file).unwrap();
        let masked = masked(site, &recording);
        let (before, after) = (structure(site, &recording), structure(site, &masked));
        let same = before.chars().zip(after.chars()).take_while(|(one, other)| one == other).count();
        let around = |text: &str| String::from_iter(text.chars().skip(same.saturating_sub(80)).take(200));
        let warnings = || replay::last_answer(site, &profile(site), &masked).map(|answer| answer.warnings);
        let told = || format!("{name}:\n{:?}\n{:?}\n{:?}", around(&before), around(&after), warnings());
        differences.extend((before != after).then(told));
        count += 1;
    }
    assert!(count > 0 && differences.is_empty(), "of {count}:\n{}", differences.join("\n"));
}

#[test]
#[ignore = "needs recordings of the real sites in GPT_TOOLS_CAPTURES"]
fn every_capture_replays_the_same_once_masked() {
    assert_same_once_masked("GPT_TOOLS_CAPTURES");
}

#[test]
#[ignore = "needs the inputs in GPT_TOOLS_MISREAD"]
fn every_input_that_was_once_misread_replays_the_same_once_masked() {
    assert_same_once_masked("GPT_TOOLS_MISREAD");
}
