//! `replay`: the last answer in a saved stream, conversation or page, or the answers in a report.

use super::{print, remark};
use crate::base::failure::{Result, bad_input};
use crate::base::files;
use crate::base::home::TURN_FACTS;
use crate::server::Front;
use crate::sites::profile::Profile;
use crate::sites::{Answer, Reading, SiteId, TurnIds, replay};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;

const LARGEST_RECORDING: u64 = 256 << 20;
const GZIP_MARK: [u8; 2] = [0x1f, 0x8b];

/// One turn's files, by name.
type Recordings = BTreeMap<String, Vec<u8>>;

#[derive(Deserialize)]
struct Facts {
    site: SiteId,
    ids: TurnIds,
}

pub fn run(front: &Front, site: Option<SiteId>, file: &Path) -> Result<()> {
    let (bytes, name) = (files::read(file, LARGEST_RECORDING)?, file.display());
    if bytes.starts_with(&GZIP_MARK) {
        let turns = unpacked(&bytes).map_err(|error| bad_input(format!("{name} is not a whole report: {error}.")))?;
        return replay_report(front, &turns);
    }
    let site = site.ok_or_else(|| bad_input(format!("{name} is not a report, so name its site with --site.")))?;
    show(&replay::last_answer(site, &Profile::load(site, &front.home.site_overrides())?, &bytes)?)
}

fn show(answer: &Answer) -> Result<()> {
    answer.warnings.iter().for_each(|warning| remark(&format!("warning: {warning}")));
    for (kind, assets) in [("file", &answer.files), ("image", &answer.images)] {
        assets.iter().for_each(|asset| remark(&format!("{kind}: {}", asset.name)));
    }
    let text = answer.markdown.with_links();
    if text.trim().is_empty() { Ok(()) } else { print(&text) }
}

/// Shows what each witness of each turn gives. It fails if none gives an answer.
fn replay_report(front: &Front, turns: &BTreeMap<String, Recordings>) -> Result<()> {
    let mut outcomes = Vec::new();
    for (turn, recordings) in turns {
        let facts = recordings.get(TURN_FACTS).and_then(|facts| serde_json::from_slice::<Facts>(facts).ok());
        let Some(facts) = facts else { continue };
        let profile = Profile::load(facts.site, &front.home.site_overrides())?;
        let saved = |name| Some((name, replay::last_answer(facts.site, &profile, recordings.get(name)?)));
        let wire = wire_answer(&facts, &profile, recordings).map(|answer| ("streams", answer));
        for (witness, answer) in [wire, saved("stored.json"), saved("page.html")].into_iter().flatten() {
            remark(&format!("== {turn}, {witness}"));
            match &answer {
                Ok(answer) => show(answer)?,
                Err(failure) => remark(&failure.to_string()),
            }
            outcomes.push(answer.map(drop));
        }
    }
    let outcome = outcomes.into_iter().reduce(|first, next| if next.is_ok() { next } else { first });
    outcome.unwrap_or_else(|| Err(bad_input("The archive holds no turn of a report.")))
}

/// The streams in their order, and then the socket's frames. `None` if the turn has no stream.
fn wire_answer(facts: &Facts, profile: &Profile, recordings: &Recordings) -> Option<Result<Answer>> {
    let mut streams = Vec::from_iter(recordings.iter().filter(|(name, _)| name.starts_with("stream-")));
    streams.sort_by_key(|(name, _)| name.len());
    let (mut decoder, (_, first)) = (facts.site.decoder(), streams.first()?);
    decoder.expect(&facts.ids, true);
    for (name, bytes) in &streams {
        decoder.chunk(name, bytes);
        decoder.close(name);
    }
    let frames = recordings.get("socket.jsonl").map(|frames| String::from_utf8_lossy(frames)).unwrap_or_default();
    frames.lines().for_each(|frame| _ = decoder.socket_frame(frame));
    Some(match decoder.reading() {
        Reading::Finished(answer) | Reading::Likely(answer) => Ok(answer),
        Reading::Failed(failure) => Err(failure),
        _ => replay::last_answer(facts.site, profile, first),
    })
}

fn unpacked(report: &[u8]) -> io::Result<BTreeMap<String, Recordings>> {
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(report).take(LARGEST_RECORDING));
    let mut turns = BTreeMap::<_, Recordings>::new();
    for entry in archive.entries()? {
        let (mut entry, mut bytes) = (entry?, Vec::new());
        let path = entry.path()?.to_string_lossy().into_owned();
        if let Some((turn, name)) = path.rsplit_once('/').filter(|_| entry.header().entry_type().is_file()) {
            entry.read_to_end(&mut bytes)?;
            turns.entry(turn.to_owned()).or_default().insert(name.to_owned(), bytes);
        }
    }
    Ok(turns)
}
