//! The second witness: an answer read from the page's HTML.

use super::profile::{Profile, quoted};
use super::{Answer, Witness};
use crate::base::failure::{Code, Failure, Result};
use crate::text::html::{self, HtmlError};
use scraper::{ElementRef, Html, Selector};

/// The answer in the last turn of `html`, which may be a whole page. The caller has seen that it is finished.
pub fn answer(profile: &Profile, html: &str) -> Result<Answer> {
    let page = Html::parse_document(html);
    answer_in(profile, &last_turn(profile, &page)?)
}

/// A saved page counts as finished unless it shows streaming or failure.
pub fn saved_answer(profile: &Profile, html: &str) -> Result<Answer> {
    let page = Html::parse_document(html);
    let turn = last_turn(profile, &page)?;
    let in_page = |role| matches(&[page.root_element()], profile.selector(role));
    let bodies = matches(&turn, profile.selector("body"))?;
    let mut banners = [matches(&turn, profile.selector("turn_failure"))?, in_page("banner")?].concat();
    banners.retain(|banner| !is_within(banner, &bodies) && is_shown(banner));
    let mut words = banners.iter().map(|banner| banner.text().collect::<String>());
    if let Some(failure) = words.find_map(|words| profile.banner(&words).filter(|_| !words.trim().is_empty())) {
        return Err(failure);
    }
    if !matches(&turn, profile.selector("cut_off"))?.is_empty() {
        return Err(Code::Incomplete.because("The page says that the answer was cut off."));
    }
    if in_page("stop")?.iter().any(is_shown) || !matches(&turn, profile.selector("streaming"))?.is_empty() {
        return Err(Code::Incomplete.because("The page was saved while the answer was still being written."));
    }
    answer_in(profile, &turn)
}

fn answer_in(profile: &Profile, turn: &[ElementRef]) -> Result<Answer> {
    let mut answer = Answer { witness: Witness::Page, ..Answer::default() };
    let mut raw = Vec::new();
    for body in bodies(profile, turn)? {
        let converted = html::convert(body, &profile.markup).map_err(unconvertible)?;
        answer.markdown.push_block(converted.markdown);
        raw.push(converted.raw);
    }
    let raw = raw.join("\n\n").trim_matches('\n').to_owned();
    if raw.trim().is_empty() {
        let tried = profile.selector("body").join(", ");
        return Err(
            Code::SiteChanged.because(format!("The page shows no answer text. Nothing matched `body`: {tried}."))
        );
    }
    if profile.is_error_answer(&raw) {
        return Err(profile.banner(&raw).unwrap_or_else(|| quoted(Code::SiteError, &raw)));
    }
    answer.raw = Some(raw);
    let labelled = matches(turn, profile.selector("model_label"))?;
    let mut attributes = labelled.last().into_iter().flat_map(|element| element.value().attrs());
    answer.model = attributes.find(|(name, _)| name.contains("model")).map(|(_, value)| value.to_owned());
    if !matches(turn, profile.selector("card"))?.is_empty() {
        answer
            .warnings
            .push("The answer also has a card or file that is not in this text. Open the chat to see it.".into());
    }
    if !matches(turn, profile.selector("choice"))?.is_empty() {
        answer.warnings.push(super::TWO_ANSWERS.into());
    }
    Ok(answer)
}

/// What follows the last prompt. Where one node holds both, that node.
fn last_turn<'a>(profile: &Profile, page: &'a Html) -> Result<Vec<ElementRef<'a>>> {
    let root = [page.root_element()];
    let prompts = matches(&root, profile.selector("prompt"))?;
    let mut turns = outermost(matches(&root, profile.selector("turn"))?);
    turns.retain(is_shown);
    if let Some(prompt) = prompts.into_iter().rfind(is_shown) {
        // Ids grow in document order.
        turns.retain(|turn| turn.id() > prompt.id() || is_within(&prompt, &[*turn]));
    }
    Ok(turns)
}

/// The first `body` selector that finds any decides. Of two answers on offer, the first is taken.
fn bodies<'a>(profile: &Profile, turn: &[ElementRef<'a>]) -> Result<Vec<ElementRef<'a>>> {
    let mut unwanted = matches(turn, &profile.markup.drop)?;
    unwanted.extend(matches(turn, profile.selector("prompt"))?);
    unwanted.extend(outermost(matches(turn, profile.selector("choice"))?).into_iter().skip(1));
    for selector in profile.selector("body") {
        let mut found = outermost(matches(turn, std::slice::from_ref(selector))?);
        found.retain(|body| !is_within(body, &unwanted));
        if !found.is_empty() {
            return Ok(found);
        }
    }
    Ok(Vec::new())
}

/// The roots and their descendants that match, in document order.
fn matches<'a>(roots: &[ElementRef<'a>], selectors: &[String]) -> Result<Vec<ElementRef<'a>>> {
    if selectors.is_empty() {
        return Ok(Vec::new());
    }
    let list = selectors.join(", ");
    let selector = Selector::parse(&list).map_err(|_| unconvertible(HtmlError::BadSelector(list.clone())))?;
    Ok(roots.iter().flat_map(ElementRef::descendent_elements).filter(|element| selector.matches(element)).collect())
}

fn outermost(mut elements: Vec<ElementRef>) -> Vec<ElementRef> {
    elements.dedup_by(|later, earlier| is_within(later, &[*earlier]));
    elements
}

fn is_within(element: &ElementRef, containers: &[ElementRef]) -> bool {
    let mut lineage = std::iter::once(**element).chain(element.ancestors());
    lineage.any(|node| containers.iter().any(|container| container.id() == node.id()))
}

fn is_shown(element: &ElementRef) -> bool {
    let hides = |node: &scraper::node::Element| {
        node.attr("hidden").is_some() || node.attr("style").is_some_and(|s| s.replace(' ', "").contains("display:none"))
    };
    !std::iter::once(**element).chain(element.ancestors()).filter_map(|node| node.value().as_element()).any(hides)
}

fn unconvertible(error: HtmlError) -> Failure {
    let code = if matches!(error, HtmlError::PartialCode) { Code::Incomplete } else { Code::SiteChanged };
    code.because(format!("The answer could not be read from the page: {error}."))
}
