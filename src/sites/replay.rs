//! The last answer in a saved stream, conversation or page, through the code that live turns use.

use super::profile::Profile;
use super::saved::{Recording, SavedForms};
use super::{Answer, Decoder, Reading, SiteId, TurnIds, rendered};
use crate::base::failure::{Code, Result, bad_input};
use crate::base::files;
use serde_json::Value;

const END_IS_UNSTATED: &str = "The saved chat does not say whether this answer was finished.";

pub fn last_answer(site: SiteId, profile: &Profile, saved: &[u8]) -> Result<Answer> {
    if saved.starts_with(b"PK\x03\x04") {
        return Err(bad_input("The recording is a zip archive. Unpack it, and give its conversations.json."));
    }
    let forms = site.definition().saved_forms;
    let mut recording = match files::decode(saved) {
        Some(page) if page.trim_start().starts_with('<') => return rendered::saved_answer(profile, &page),
        Some(text) => Recording::read(forms, &text),
        None => Recording { streams: vec![saved.to_vec()], ..Recording::default() },
    };
    let mut decoder = last_turn(site, &recording);
    let warnings = consult_chats(forms, &mut *decoder, &mut recording.chats);
    if decoder.reading() == Reading::Silent {
        recording.others.iter().for_each(|value| _ = decoder.document(value));
    }
    match (decoder.reading(), recording.fault) {
        (Reading::Finished(mut answer) | Reading::Likely(mut answer), _) => {
            answer.warnings.extend(warnings);
            answer.unless_all_missing()
        }
        (Reading::Failed(failure), _) => Err(failure),
        (Reading::Researching(progress), _) => {
            Err(Code::Incomplete.because(format!("The recording has no report yet: the site is still {progress}.")))
        }
        (Reading::Running | Reading::Drawing | Reading::Cut, _) => {
            Err(Code::Incomplete.because("The recording stops before the answer's end."))
        }
        (Reading::Ended, _) => Err(Code::SiteChanged.because("The recording ends with no answer that could be read.")),
        (Reading::Silent, Some(fault)) => Err(bad_input(format!("The recording is not valid JSON: {fault}."))),
        (Reading::Silent, None) if decoder.ids().chat.is_some() => {
            Err(Code::Incomplete.because("The recording names a chat, but holds none of its answer."))
        }
        (Reading::Silent, None) => {
            Err(Code::SiteChanged.because(format!("This is not a {} stream, conversation or page.", site.title())))
        }
    }
}

/// A decoder that has heard the streams and socket frames of the recording's last turn.
fn last_turn(site: SiteId, recording: &Recording) -> Box<dyn Decoder> {
    let hear = |decoder: &mut dyn Decoder, number: usize| {
        decoder.chunk(&number.to_string(), &recording.streams[number]);
        decoder.close(&number.to_string());
    };
    let new_decoder = || {
        let mut decoder = site.decoder();
        decoder.expect(&TurnIds::default(), true);
        decoder
    };
    let mut decoder = new_decoder();
    for number in 0..recording.streams.len() {
        let mut alone = new_decoder();
        hear(&mut *alone, number);
        let (ids, its_ids) = (decoder.ids(), alone.ids());
        let is_resumed = its_ids.chat.is_none_or(|chat| Some(chat) == ids.chat)
            && its_ids.prompt.is_none_or(|prompt| Some(prompt) == ids.prompt)
            && matches!(decoder.reading(), Reading::Silent | Reading::Cut);
        if is_resumed || (alone.reading() == Reading::Silent && alone.ids().chat.is_none()) {
            hear(&mut *decoder, number);
        } else {
            decoder = alone;
        }
    }
    match site.definition().saved_forms.after_frames(&recording.frames).filter(|_| decoder.ids().chat.is_none()) {
        Some(following) if decoder.reading() == Reading::Silent => return following,
        _ => recording.frames.iter().for_each(|frame| _ = decoder.socket_frame(&frame.to_string())),
    }
    decoder
}

/// Gives the decoder the latest chat, unless its streams have told enough. Returns the warnings about that chat.
fn consult_chats(forms: &dyn SavedForms, decoder: &mut dyn Decoder, chats: &mut [Value]) -> Vec<String> {
    let (count, reading) = (chats.len(), decoder.reading());
    // Without the prompt's id, nothing ties a stream to a turn of a chat.
    let is_wanted = !reading.is_definite() && (reading == Reading::Silent || decoder.ids().prompt.is_some());
    let latest = chats.iter_mut().max_by_key(|chat| forms.changed_at(chat));
    let Some(chat) = latest.filter(|_| is_wanted) else { return Vec::new() };
    let lacked_its_end = forms.restore_export(chat);
    decoder.document(chat);
    let of_several = (count > 1).then(|| format!("The file has {count} chats. This is the latest."));
    lacked_its_end.then(|| END_IS_UNSTATED.to_owned()).into_iter().chain(of_several).collect()
}
