//! What a failed turn leaves in `debug/`: screenshot, page, streams, steps and any fragment, without credentials.

use super::Turn;
use crate::base::failure::Failure;
use crate::sites::rendered;
use regex::bytes::{Captures, Regex};
use serde_json::json;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};
use tokio::time::timeout;

const TIME_TO_CAPTURE: Duration = Duration::from_secs(3);
const KEPT_FOR: Duration = Duration::from_secs(14 * 86_400);
const MOST_BYTES: u64 = 200 << 20;
const PREFIX: &str = "failure-";

impl Turn<'_> {
    /// Adds to a failure what the page can tell of it.
    pub async fn debrief(&mut self, debug: &Path, name: &str, failure: &mut Failure) {
        match self.write_bundle(debug, name, failure).await {
            Ok(folder) => failure.bundle = Some(folder),
            Err(error) => tracing::warn!("no debug bundle for job {name}: {error}"),
        }
    }

    /// Writes the bundle in a new folder under `debug`, and gives that folder.
    async fn write_bundle(&self, debug: &Path, name: &str, failure: &Failure) -> std::io::Result<PathBuf> {
        let page = self.tab.page();
        let (screenshot, source, turn) = tokio::join!(
            timeout(TIME_TO_CAPTURE, page.screenshot()),
            timeout(TIME_TO_CAPTURE, page.call::<String>("pageSource", ())),
            timeout(TIME_TO_CAPTURE, self.eyes.call::<String>("turnHtml", json!({}))),
        );
        let started = self.steps.first().map(|(at, _)| *at);
        let steps = self
            .steps
            .iter()
            .map(|(at, step)| format!("{:8.3} s  {step}\n", (*at - started.unwrap_or(*at)).as_secs_f32()));
        let steps = format!("{}\n{failure}\n\n{:#?}\n", steps.collect::<String>(), self.eyes.look);
        let shown = turn.ok().and_then(Result::ok).and_then(|html| rendered::answer(&self.site.profile, &html).ok());
        let fragment = Some(self.wire.decoder.fragment())
            .filter(|text| !text.is_empty())
            .or(shown.map(|answer| answer.markdown.text));
        let stored = Some(self.wire.last_document()).filter(|document| !document.is_null());

        let mut files = vec![("steps.txt".to_owned(), steps.into_bytes())];
        files.extend(source.ok().and_then(Result::ok).map(|html| ("page.html".into(), html.into_bytes())));
        files.extend(fragment.map(|text| ("fragment.md".into(), text.into_bytes())));
        files.extend(stored.map(|document| ("stored.json".into(), document.to_string().into_bytes())));
        for (number, (source, bytes)) in self.wire.recording.iter().enumerate() {
            let name = if source == "socket" { "socket.jsonl".into() } else { format!("stream-{}.bin", number + 1) };
            files.push((name, self.wire.decoder.uncompressed(bytes)));
        }
        let folder = debug.join(format!("{PREFIX}{}-{name}", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S")));
        fs::create_dir_all(&folder)?;
        for (name, bytes) in files {
            fs::write(folder.join(name), scrubbed(&bytes))?;
        }
        if let Ok(Ok(png)) = screenshot {
            fs::write(folder.join("screenshot.png"), png)?;
        }
        prune(debug);
        Ok(folder)
    }
}

/// Masks secrets byte for byte, so that binary streams can still be replayed.
fn scrubbed(bytes: &[u8]) -> Vec<u8> {
    static SECRET: LazyLock<Regex> = LazyLock::new(|| {
        let in_url = r"(?:\?|&|&amp;|\\u0026)[\w.-]+=([\w.~%+/=:-]+)";
        let named = r#"(?:token|secret|signature|authorization|cookie|password|verify|api[_-]?key)[\w-]*\\*"?\s*[:=]\s*\\*"(?:Bearer )?([^"\\]+)"#;
        let bare = r"Bearer ([\w.~+/=-]{8,})|(eyJ[\w-]{8,}\.[\w.-]+)|(sk-[\w-]{16,})";
        Regex::new(&format!("(?i-u){in_url}|{named}|{bare}")).expect("a literal pattern")
    });
    let mut masked = bytes.to_vec();
    let secret = |found: Captures| found.iter().skip(1).flatten().next().map(|secret| secret.range());
    SECRET.captures_iter(bytes).filter_map(secret).for_each(|range| masked[range].fill(b'x'));
    masked
}

/// Removes bundles that are old, then the oldest of the rest until they fit.
pub fn prune(debug: &Path) {
    let entries = fs::read_dir(debug).into_iter().flatten().flatten();
    let mut bundles: Vec<_> = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX)).collect();
    bundles.sort_by_key(|bundle| std::cmp::Reverse(bundle.file_name()));
    let mut total = 0;
    for (newer, bundle) in bundles.iter().enumerate() {
        let files = fs::read_dir(bundle.path()).into_iter().flatten().flatten();
        total += files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum::<u64>();
        let written = bundle.metadata().and_then(|folder| folder.modified()).unwrap_or(SystemTime::now());
        if (total > MOST_BYTES && newer > 0) || written.elapsed().is_ok_and(|age| age > KEPT_FOR) {
            let _ = fs::remove_dir_all(bundle.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_masked_in_place() {
        let found = br#"{"token": "abc", "u":"/c?id=1&sig=Zm9v%3D", "e":"{\"resumeToken\":\"q1\"}", "stop_tokens":[2]} eyJhbGciOiJI.b.c"#;
        let masked = br#"{"token": "xxx", "u":"/c?id=x&sig=xxxxxxx", "e":"{\"resumeToken\":\"xx\"}", "stop_tokens":[2]} xxxxxxxxxxxxxxxx"#;
        assert_eq!(String::from_utf8(scrubbed(found)), String::from_utf8(masked.to_vec()));
    }

    #[test]
    fn old_and_surplus_bundles_go_and_nothing_else() {
        let debug = tempfile::tempdir().unwrap();
        for (name, bytes) in
            [("failure-1", 1), ("failure-2", MOST_BYTES), ("failure-3", 1), ("failure-4", 1), ("mine", 1)]
        {
            fs::create_dir(debug.path().join(name)).unwrap();
            fs::File::create(debug.path().join(name).join("page.html")).unwrap().set_len(bytes).unwrap();
        }
        fs::File::open(debug.path().join("failure-3")).unwrap().set_modified(SystemTime::now() - KEPT_FOR * 2).unwrap();
        prune(debug.path());
        let mut left: Vec<_> = fs::read_dir(debug.path()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        left.sort();
        assert_eq!(left, ["failure-4", "mine"]);
    }
}
