//! The last answer in a saved stream, conversation or page, through the code that live turns use.

use super::profile::Profile;
use super::{Answer, Reading, SiteId, TurnIds, rendered};
use crate::base::failure::{Code, Result, bad_input};
use crate::base::files;
use serde_json::Value;

pub fn last_answer(site: SiteId, profile: &Profile, saved: &[u8]) -> Result<Answer> {
    let text = files::decode(saved);
    let mut decoder = site.decoder();
    decoder.expect(&TurnIds::default(), true);
    match text.as_deref().map(str::trim_start) {
        Some(page) if page.starts_with('<') => return rendered::saved_answer(profile, page),
        Some(json) if json.starts_with('{') => {
            for document in serde_json::Deserializer::from_str(json).into_iter::<Value>() {
                match document {
                    Ok(document) => _ = decoder.document(&document),
                    Err(_) if decoder.reading() != Reading::Silent => break,
                    Err(error) => return Err(bad_input(format!("The recording is not valid JSON: {error}."))),
                }
            }
        }
        stream => {
            decoder.chunk("saved", stream.map_or(saved, str::as_bytes));
            decoder.close("saved");
        }
    }
    match decoder.reading() {
        Reading::Finished(answer) | Reading::Likely(answer) => Ok(answer),
        Reading::Failed(failure) => Err(failure),
        Reading::Running | Reading::Drawing | Reading::Cut => {
            Err(Code::Incomplete.because("The recording stops before the answer's end."))
        }
        Reading::Ended => Err(Code::SiteChanged.because("The recording ends with no answer that could be read.")),
        Reading::Silent => {
            Err(Code::SiteChanged.because(format!("This is not a {} stream, conversation or page.", site.title())))
        }
    }
}
