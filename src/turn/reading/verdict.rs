//! Weighs the two witnesses. Only positive evidence for this very turn ends it; quiet text never does.

use crate::base::excerpt;
use crate::base::failure::{Code, Failure};
use crate::sites::profile::{Meaning, Profile, quoted};
use crate::sites::{Answer, Reading};
use crate::turn::probe::Look;
use std::time::Duration;

/// The page must look the same for this long, so that the wire can have its say first.
pub const SETTLE: Duration = Duration::from_millis(150);
/// How long a page may be ahead of a stream that is still open before that is doubted.
const STREAM_LAG: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq)]
pub enum Shows {
    Nothing,
    /// Our turn is there, with no sign of work or of an end.
    Turn,
    Work,
    /// Finished, but for a button that we only guess to be Stop.
    ProbablyFinished,
    Finished,
    Failure(Failure),
}

pub struct Evidence {
    pub reading: Reading,
    pub page: Shows,
    pub page_has_images: bool,
    pub page_steady_for: Duration,
    pub wants_images: bool,
    /// Neither page nor network has shown any activity for the time allowed.
    pub is_quiet: bool,
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Wait,
    /// Wait, and read the stored conversation when that is next due.
    Doubt,
    Answer(Answer),
    ReadPage,
    Fail(Failure),
    /// Nothing more will come. The stored conversation gets one last reading.
    GiveUp,
}

pub fn shows(profile: &Profile, look: &Look, saw_streaming: bool) -> Shows {
    let turn = look.turn.clone().unwrap_or_default();
    let cut_off = turn.cut_off.as_ref().map(|words| quoted(Code::Incomplete, words));
    let known_failure = |words: &String| profile.meaning(words).failure();
    let marked_as_error = turn.failure.as_ref().and_then(|words| profile.banner(words));
    let banner = marked_as_error.or_else(|| look.said_of_turn().find_map(known_failure));
    let has_content = turn.has_text || !turn.images.is_empty();
    // A turn settles after an error too, so beside words that we do not know it takes the surer mark.
    let has_settled = turn.settled && saw_streaming && unknown_banner(profile, look).is_none();
    let has_end_mark = has_content && (turn.finished || has_settled);
    // A notice of a limit can come with the last good answer.
    let notice = look.notices.iter().filter(|_| !has_content).find_map(known_failure);
    match banner.or(cut_off).or(notice) {
        _ if look.asks_user => {
            Shows::Failure(Code::NeedsHuman.because("The turn is waiting for your reply or approval in the chat."))
        }
        _ if look.stop => Shows::Work,
        Some(failure) => Shows::Failure(failure),
        // The mark of streaming stays after a stop or a lost stream.
        None if turn.streaming => {
            if has_end_mark && !look.unnamed_stop {
                Shows::Turn
            } else {
                Shows::Work
            }
        }
        None if has_end_mark => {
            if look.unnamed_stop {
                Shows::ProbablyFinished
            } else {
                Shows::Finished
            }
        }
        None if look.turn.is_none() && look.prompt.is_none() => Shows::Nothing,
        None => {
            if look.unnamed_stop {
                Shows::Work
            } else {
                Shows::Turn
            }
        }
    }
}

/// A sentence that names a banner which came with our turn and means nothing to us. It is no failure.
pub fn unknown_banner(profile: &Profile, look: &Look) -> Option<String> {
    let words = look.said_of_turn().find(|words| matches!(profile.meaning(words), Meaning::Unknown))?;
    Some(format!("The page also showed: \"{}\"", excerpt(words, 200)))
}

pub fn weigh(evidence: Evidence) -> Verdict {
    let Evidence { reading, page, page_has_images, page_steady_for, wants_images, is_quiet } = evidence;
    let is_settled = page_steady_for >= SETTLE;
    let is_finished = is_settled && (page == Shows::Finished || (page == Shows::ProbablyFinished && is_quiet));
    match (reading, page) {
        (Reading::Failed(failure), _) => Verdict::Fail(failure),
        // The page shows only the notice that it has begun.
        (Reading::Researching(_), _) => Verdict::Wait,
        // An image can come by a way that we do not know, so a turn without one waits for the page.
        (Reading::Finished(answer), page) if wants_images && answer.images.is_empty() && !answer.tool_was_capped => {
            match page {
                _ if is_finished && page_has_images => Verdict::ReadPage,
                Shows::Work | Shows::Turn | Shows::Nothing
                    if !is_quiet && (page == Shows::Work || page_steady_for < STREAM_LAG) =>
                {
                    Verdict::Wait
                }
                _ if is_settled => Verdict::Answer(answer),
                _ => Verdict::Wait,
            }
        }
        (Reading::Finished(answer), _) => Verdict::Answer(answer),
        (Reading::Likely(answer), _) if is_finished || is_quiet => Verdict::Answer(answer),
        (Reading::Likely(_), _) => Verdict::Wait,
        (_, Shows::Failure(failure)) if failure.code == Code::NeedsHuman && is_settled => Verdict::Fail(failure),
        (Reading::Silent | Reading::Ended | Reading::Drawing, Shows::Failure(failure)) if is_settled => {
            Verdict::Fail(failure)
        }
        (Reading::Silent | Reading::Ended, _) if is_finished => Verdict::ReadPage,
        // The page may be showing a preview, so the stored conversation is asked first.
        (Reading::Drawing, _) if is_finished && page_has_images => {
            if page_steady_for > STREAM_LAG * 3 {
                Verdict::ReadPage
            } else if page_steady_for > STREAM_LAG {
                Verdict::Doubt
            } else {
                Verdict::Wait
            }
        }
        // An open stream may be silent for as long as the model thinks.
        (Reading::Running, Shows::Nothing | Shows::Turn | Shows::Work) => Verdict::Wait,
        _ if is_quiet => Verdict::GiveUp,
        (Reading::Running, _) if page_steady_for > STREAM_LAG => Verdict::Doubt,
        (Reading::Cut | Reading::Ended, _) => Verdict::Doubt,
        _ => Verdict::Wait,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(reading: Reading, page: Shows, is_quiet: bool) -> Verdict {
        let page_steady_for = Duration::from_secs(60);
        weigh(Evidence { reading, page, is_quiet, page_steady_for, page_has_images: false, wants_images: false })
    }

    #[test]
    fn a_finished_page_never_overrules_a_failed_cut_or_open_stream() {
        let failure = Code::SiteError.because("");
        for is_quiet in [false, true] {
            assert_eq!(
                verdict(Reading::Failed(failure.clone()), Shows::Finished, is_quiet),
                Verdict::Fail(failure.clone())
            );
            for reading in [Reading::Cut, Reading::Running] {
                let expected = if is_quiet { Verdict::GiveUp } else { Verdict::Doubt };
                assert_eq!(verdict(reading, Shows::Finished, is_quiet), expected);
            }
        }
    }

    #[test]
    fn a_banner_fails_a_turn_only_if_it_is_known_and_came_with_it() {
        use crate::turn::probe::{Banner, BannerPlace::*, TurnLook};
        let profile = Profile::load(crate::sites::SiteId::Chatgpt, "/none".as_ref()).unwrap();
        let page = |words: &str, place, finished| {
            let turn = Some(TurnLook { has_text: true, settled: true, finished, ..TurnLook::default() });
            let look = Look { turn, banners: vec![Banner { words: words.into(), place }], ..Look::default() };
            shows(&profile, &look, true)
        };
        for place in [InTurn, New, Standing] {
            assert_eq!(page("New: try voice mode", place, true), Shows::Finished);
        }
        assert_eq!(page("Что-то пошло не так", InTurn, false), Shows::Turn);
        assert_eq!(page("Something went wrong.", Standing, false), Shows::Finished);
        assert!(matches!(page("出了点问题。", New, true), Shows::Failure(failure) if failure.code == Code::SiteError));
    }

    #[test]
    fn quiet_text_is_no_answer() {
        assert_eq!(verdict(Reading::Silent, Shows::Turn, true), Verdict::GiveUp);
        assert_eq!(verdict(Reading::Running, Shows::Turn, true), Verdict::Wait);
        assert_eq!(verdict(Reading::Silent, Shows::Finished, false), Verdict::ReadPage);
    }
}
