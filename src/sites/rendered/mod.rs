//! The second witness: an answer read from the page's HTML. `docs/reading-the-page.md` says what is kept and named.

#[cfg(test)]
mod tests;
mod turn;

use std::collections::HashSet;

use scraper::ElementRef;

use super::profile::{Meaning, Profile, quoted};
use super::{Answer, Asset, Witness};
use crate::base::excerpt;
use crate::base::failure::{Code, Failure, Result};
use crate::text::html::{self, HtmlError, Words};
use turn::{ShownPart, ShownTurn, find};

const LONGEST_QUOTE: usize = 600;

/// The answer in `html`, which holds the nodes of our turn. The caller has seen that it is finished.
pub fn answer(profile: &Profile, html: &str) -> Result<Answer> {
    let page = html::parse(html).map_err(unconvertible)?;
    // The page scripts find the images, because only they can fetch them.
    answer_in(profile, &ShownTurn::ours(profile, &page)?, Vec::new())
}

/// The last answer in a saved page, which counts as finished unless it shows streaming or failure.
pub fn saved_answer(profile: &Profile, html: &str) -> Result<Answer> {
    let page = html::parse(html).map_err(unconvertible)?;
    let turn = ShownTurn::last(profile, &page)?;
    let in_page = |role| find(&[page.root_element()], profile.selector(role));
    for (notices, is_error) in [(turn.find("turn_failure")?, true), (in_page("banner")?, false)] {
        for notice in notices.into_iter().filter(|notice| !turn.is_in_body(*notice)) {
            let words = words_of(notice);
            match profile.meaning(&words) {
                Meaning::Failure(failure) => return Err(failure),
                Meaning::Unknown if is_error && !words.is_empty() => return Err(quoted(Code::SiteError, &words)),
                _ => {}
            }
        }
    }
    if !turn.find("cut_off")?.is_empty() {
        return Err(Code::Incomplete.because("The page says that the answer was cut off."));
    }
    if !in_page("stop")?.is_empty() || !turn.find("streaming")?.is_empty() {
        return Err(Code::Incomplete.because("The page was saved while the answer was still being written."));
    }
    answer_in(profile, &turn, assets(&turn.images))
}

fn answer_in(profile: &Profile, turn: &ShownTurn, images: Vec<Asset>) -> Result<Answer> {
    if let Some(notice) = turn.find("load_failure")?.first() {
        return Err(not_drawn(&words_of(*notice)));
    }
    let mut answer = Answer { witness: Witness::Page, images, ..Answer::default() };
    let (mut raw, mut missing, mut asides) = (Vec::new(), Vec::new(), Vec::new());
    let (mut has_text, mut widget_words) = (false, Vec::new());
    for part in turn.parts()? {
        let (element, words) = match part {
            ShownPart::Body(element) | ShownPart::Widget(element) => (element, Words::Answer),
            ShownPart::Other(element) => (element, Words::Aside),
            ShownPart::Text(text) => {
                asides.push(text.to_owned());
                continue;
            }
        };
        let converted = html::convert(element, words, &turn.rules).map_err(unconvertible)?;
        match part {
            ShownPart::Body(_) => has_text |= converted.has_text,
            _ if converted.has_text => widget_words.push(converted.raw.clone()),
            _ => {}
        }
        answer.markdown.push_block(converted.markdown);
        raw.extend(Some(converted.raw).filter(|_| converted.has_text));
        missing.extend(converted.missing);
        asides.extend(converted.asides);
    }
    let raw = raw.join("\n\n");
    if profile.load_notices.iter().any(|notice| notice.is_match(&raw)) {
        return Err(not_drawn(&raw));
    }
    if let Some(error) = asides.iter().chain([&raw]).find(|words| profile.is_error_answer(words)) {
        return Err(profile.meaning(error).failure().unwrap_or_else(|| quoted(Code::SiteError, error)));
    }
    if !has_text && answer.images.is_empty() {
        return Err(no_text(profile, turn, &missing, &[widget_words, asides].concat()));
    }
    let sentences = [
        listed(&missing).map(|list| format!("This text lacks what the page shows: {list}. Open the chat to see it.")),
        quote(&widget_words).map(|_| "This text includes the words of a card that the page shows beside it.".into()),
        quote(&asides).map(|words| format!("The page also shows this, which was not taken for the answer: {words}")),
        (!turn.find("choice")?.is_empty()).then(|| super::TWO_ANSWERS.into()),
    ];
    answer.warnings.extend(sentences.into_iter().flatten());
    answer.raw = Some(raw);
    let labelled = turn.find("model_label")?;
    let mut attributes = labelled.last().into_iter().flat_map(|element| element.value().attrs());
    answer.model = attributes.find(|(name, _)| name.contains("model")).map(|(_, value)| value.to_owned());
    Ok(answer)
}

/// The site has the answer, so this is no error of the turn's, for which the prompt would be sent again.
fn not_drawn(notice: &str) -> Failure {
    let words = excerpt(notice, LONGEST_QUOTE);
    Code::Incomplete.because(format!("The page could not draw the answer. It says: \"{words}\""))
}

/// Why a turn gave no answer, with what it shows instead.
fn no_text(profile: &Profile, turn: &ShownTurn, missing: &[String], words: &[String]) -> Failure {
    if let Some(failure) = words.iter().find_map(|words| profile.meaning(words).failure()) {
        return failure;
    }
    let shown: Vec<String> = listed(missing).into_iter().chain(quote(words)).collect();
    let only = listed(&shown).map(|list| format!(", only {list}")).unwrap_or_default();
    if turn.bodies.is_empty() && missing.is_empty() {
        let role = if turn.nodes.is_empty() { "turn" } else { "body" };
        let tried = profile.selector(role).join(", ");
        Code::SiteChanged.because(format!("The page shows no answer text{only}. Nothing matched `{role}`: {tried}."))
    } else {
        Code::Incomplete.because(format!("The page shows no answer text{only}. Open the chat to see the turn."))
    }
}

/// Each item once.
fn listed(items: &[String]) -> Option<String> {
    let mut seen = HashSet::new();
    let distinct: Vec<&str> = items.iter().filter(|item| seen.insert(*item)).map(String::as_str).collect();
    (!distinct.is_empty()).then(|| distinct.join("; "))
}

fn quote(words: &[String]) -> Option<String> {
    let words = listed(words).filter(|words| words.contains(char::is_alphanumeric))?;
    Some(format!("\"{}\"", excerpt(&words, LONGEST_QUOTE)))
}

fn words_of(notice: ElementRef) -> String {
    notice.text().flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

/// The page draws each image in several layers.
fn assets(images: &[ElementRef]) -> Vec<Asset> {
    let mut seen = HashSet::new();
    let distinct = images.iter().filter(|image| seen.insert(image.attr("src")));
    let asset = |image: &ElementRef| Asset {
        name: image.attr("alt").filter(|alt| !alt.trim().is_empty()).unwrap_or("An image").to_owned(),
        path: image.attr("src").unwrap_or_default().to_owned(),
        ..Asset::default()
    };
    distinct.map(asset).collect()
}

fn unconvertible(error: HtmlError) -> Failure {
    let code = if matches!(error, HtmlError::PartialCode) { Code::Incomplete } else { Code::SiteChanged };
    code.because(format!("The answer could not be read from the page: {error}."))
}
