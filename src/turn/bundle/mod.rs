//! What a turn leaves in `debug/`: what it saw, for the person, and a masked copy of that, for `report`.

pub mod survey;

use super::terms::{Question, Sent};
use super::visit::Visit;
use crate::base::VERSION;
use crate::base::failure::{Code, Failure};
use crate::base::home::{Bundle, TURN_FACTS};
use crate::sites::mask::{Mask, Trust};
use crate::sites::rendered;
use regex::bytes::{Captures, Regex};
use serde_json::{Value, json};
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};
use std::{fs, io};
use survey::captured;
use tokio::task::block_in_place;

const KEPT_FOR: Duration = Duration::from_secs(14 * 86_400);
const MOST_BYTES: u64 = 200 << 20;

/// Names and contents.
type Files = Vec<(String, Vec<u8>)>;

pub struct Recorder<'v, 'a> {
    pub visit: &'v Visit<'a>,
    pub question: &'v Question,
}

impl Recorder<'_, '_> {
    /// Adds to a failure what the page can tell of it.
    pub async fn debrief(&self, debug: &Path, name: &str, failure: &mut Failure) {
        if !self.may_show_a_change(failure) {
            return;
        }
        survey::name_missing_roles(self.visit, failure).await;
        let bundle = Bundle::of_failure(debug, name);
        match self.write_bundle(&bundle, failure).await {
            Ok(()) => failure.bundle = Some(bundle.folder),
            Err(error) => tracing::warn!("no debug bundle for job {name}: {error}"),
        }
        block_in_place(|| prune(debug));
    }

    fn may_show_a_change(&self, failure: &Failure) -> bool {
        match failure.code {
            Code::SiteChanged | Code::SiteError | Code::NotSent | Code::Unconfirmed | Code::Internal => true,
            // The part of the answer that came is in the bundle.
            Code::Incomplete | Code::TimedOut | Code::Refused => true,
            Code::NeedsHuman => self.visit.sent != Sent::No || self.visit.probe.look.dialog.is_some(),
            _ => false,
        }
    }

    async fn write_bundle(&self, bundle: &Bundle, failure: &Failure) -> io::Result<()> {
        let mut files = self.recordings(self.visit.wire.last_document()).await;
        self.write_masked(bundle, "failure", Some(failure), &files).await?;
        if self.question.temporary {
            return Ok(());
        }
        let (screenshot, turn) = tokio::join!(
            captured(self.visit.tab.page().screenshot()),
            captured(self.visit.probe.call::<String>("turnHtml", json!({})))
        );
        let shown = || Some(rendered::answer(&self.visit.site.profile, &turn?).ok()?.markdown.text);
        let fragment = Some(self.visit.wire.decoder.fragment()).filter(|text| !text.is_empty()).or_else(shown);
        let steps = String::from_iter(self.timed_steps().map(|(seconds, step)| format!("{seconds:8.3} s  {step}\n")));
        files.push(("steps.txt".into(), format!("{steps}\n{failure}\n\n{:#?}\n", self.visit.probe.look).into_bytes()));
        files.extend(fragment.map(|text| (Bundle::FRAGMENT.into(), text.into_bytes())));
        files.iter().try_for_each(|(name, bytes)| fs::write(bundle.folder.join(name), scrubbed(bytes)))?;
        screenshot.map_or(Ok(()), |png| fs::write(bundle.folder.join("screenshot.png"), png))
    }

    /// The streams, the stored chat and the page, as they came.
    pub async fn recordings(&self, stored: &Value) -> Files {
        let stream = |(number, (source, bytes)): (usize, &(String, Vec<u8>))| {
            let name = if source == "socket" { "socket.jsonl".into() } else { format!("stream-{}.bin", number + 1) };
            (name, self.visit.wire.decoder.uncompressed(bytes))
        };
        let mut files = Files::from_iter(self.visit.wire.recording.iter().enumerate().map(stream));
        files.extend((!stored.is_null()).then(|| ("stored.json".into(), stored.to_string().into_bytes())));
        let page = captured(self.visit.tab.page().call::<String>("pageSource", ())).await;
        files.extend(page.map(|html| ("page.html".into(), html.into_bytes())));
        files
    }

    /// A failure's message can quote the person, so only its code is kept.
    pub async fn write_masked(
        &self,
        bundle: &Bundle,
        subject: &str,
        failure: Option<&Failure>,
        recordings: &Files,
    ) -> io::Result<()> {
        let (roles, browser) =
            tokio::join!(survey::count_roles(self.visit), captured(self.visit.tab.page().browser_version()));
        let (requests, ids) = (self.visit.tab.page().requests(), self.visit.wire.decoder.ids());
        let work = |mask: &mut Mask| {
            // Its words count as the person's even if no recording holds it.
            mask.text(&format!("{} {:?}", self.question.prompt, self.question.uploads));
            let mut files =
                Files::from_iter(recordings.iter().map(|(name, bytes)| (name.clone(), mask.recording(bytes))));
            let [chat, prompt, answer] =
                [&ids.chat, &ids.prompt, &ids.answer].map(|id| id.as_ref().map(|id| mask.name(id, Trust::Known)));
            let steps =
                self.timed_steps().map(|(seconds, step)| format!("{seconds:.3} s {}", mask.name(step, Trust::Site)));
            let steps = Vec::from_iter(steps);
            let requests = requests.iter().map(|seen| {
                // A page or a file can have the person's words in its path. A renamed API must show.
                let trust = if seen.method == "POST" { Trust::Site } else { Trust::Known };
                format!("{} {}", mask.name(&format!("{} {}", seen.method, seen.path), trust), seen.status)
            });
            let facts = json!({
                "site": self.visit.site.id,
                "versions": { "gpt-tools": VERSION, "browser": browser, "system": std::env::consts::OS },
                "failure": failure.map(|failure| failure.code),
                "temporary": self.question.temporary,
                "ids": { "chat": chat, "prompt": prompt, "answer": answer },
                "steps": steps,
                "requests": Vec::from_iter(requests),
                "roles": roles,
            });
            files.push((TURN_FACTS.into(), format!("{facts:#}\n").into_bytes()));
            files
        };
        block_in_place(|| {
            let (files, folder) = (
                Mask::apply(&self.visit.site.profile, work),
                bundle.masked().join(format!("{}-{subject}", self.visit.site.id)),
            );
            fs::create_dir_all(&folder)?;
            files.iter().try_for_each(|(name, bytes)| fs::write(folder.join(name), bytes))
        })
    }

    fn timed_steps(&self) -> impl Iterator<Item = (f32, &str)> {
        self.visit.steps.iter().map(|(at, step)| ((*at - self.visit.steps[0].0).as_secs_f32(), step.as_str()))
    }
}

/// Masks secrets byte for byte, so that binary streams can still be replayed.
fn scrubbed(bytes: &[u8]) -> Vec<u8> {
    static SECRET: LazyLock<Regex> = LazyLock::new(|| {
        let in_url = r"(?:\?|&|&amp;|\\u0026)[\w.-]+=([\w.~%+/=:-]+)";
        let named = r#"(?:token|secret|signature|authorization|cookie|password|verify|api[_-]?key)[\w-]*\\*"?\s*[:=]\s*\\*"(?:Bearer )?([^"\\]+)"#;
        let bare = r"Bearer ([\w.~+/=-]{8,})|(eyJ[\w-]{8,}\.[\w.-]+)|(sk-[\w-]{16,})";
        // A socket's address is itself the key to it.
        let socket = r#"wss?:((?:[^"\\\s]|\\+[/u])+)"#;
        Regex::new(&format!("(?i-u){in_url}|{named}|{bare}|{socket}")).expect("a literal pattern")
    });
    let mut masked = bytes.to_vec();
    let secret = |found: Captures| found.iter().skip(1).flatten().next().map(|secret| secret.range());
    SECRET.captures_iter(bytes).filter_map(secret).for_each(|range| masked[range].fill(b'x'));
    masked
}

/// Removes bundles that are old, then the oldest of the rest until they fit.
pub fn prune(debug: &Path) {
    let mut total = 0;
    for (newer, Bundle { folder }) in Bundle::newest_first(debug).iter().enumerate() {
        let files = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
        total += files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum::<u64>();
        let written = folder.metadata().and_then(|folder| folder.modified()).unwrap_or(SystemTime::now());
        if (total > MOST_BYTES && newer > 0) || written.elapsed().is_ok_and(|age| age > KEPT_FOR) {
            let _ = fs::remove_dir_all(folder);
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
        assert_eq!(scrubbed(br#"{\"url\":\"wss:\\/\/a/key\"}"#), br#"{\"url\":\"wss:xxxxxxxxxx\"}"#);
    }

    #[test]
    fn old_and_surplus_bundles_go_and_nothing_else() {
        let debug = tempfile::tempdir().unwrap();
        for (name, bytes) in
            [("failure-1", 1), ("check-2", MOST_BYTES), ("failure-3", 1), ("failure-4", 1), ("mine", 1)]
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
