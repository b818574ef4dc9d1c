//! The check of the page's send while it is held. Only positive evidence drops it.

use super::{Question, Turn};
use crate::base::excerpt;
use crate::base::failure::{Code, Result};
use crate::sites::Outgoing;

impl Turn<'_> {
    /// An error drops the send.
    pub(super) fn check_held(&mut self, question: &Question, send: &Outgoing) -> Result<()> {
        for warning in check(question, send, self.site.profile.uploads.are_counted)? {
            self.warnings.extend((!self.warnings.contains(&warning)).then_some(warning));
        }
        Ok(())
    }

    pub(super) fn warn_of_unchecked_send(&mut self, question: &Question) {
        if !self.wire.entered_exactly {
            self.warnings.push("The editor changed white space in the prompt.".into());
        }
        if question.temporary {
            self.warnings
                .push("The send was not recognised, so it is not confirmed that the chat is temporary.".into());
        }
    }
}

/// The warnings for a send that may go, or why it may not.
fn check(question: &Question, send: &Outgoing, counts_uploads: bool) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    match &send.text {
        None => warnings.push("The request could not be read, so the prompt was checked in the editor only.".into()),
        Some(text) if text.trim() == question.prompt.trim() => {}
        Some(text) if substance(text) == substance(&question.prompt) => {
            warnings.push("The site changed white space or escaping in the prompt.".into());
        }
        Some(text) => {
            let same = text.char_indices().zip(question.prompt.chars()).find(|((_, sent), asked)| sent != asked);
            let at = same.map_or(text.len().min(question.prompt.len()), |((at, _), _)| at);
            return Err(Code::NotSent.because(format!(
                "The page was about to send other words than the prompt's: from byte {at}, \"{}\" for \"{}\".",
                excerpt(&text[at..], 60),
                excerpt(&question.prompt[at..], 60)
            )));
        }
    }
    if question.choice.search == Some(true) && send.searches == Some(false) {
        return Err(Code::NotSent.because("Web search was asked for, and the page was about to send without it."));
    }
    if counts_uploads && send.attachments.is_some_and(|count| count < question.uploads.len()) {
        return Err(Code::NotSent.because("The page was about to send without all of the files."));
    }
    if send.attachments.is_some_and(|count| count > question.uploads.len()) {
        return Err(Code::NotSent.because("The page was about to send an attachment that is not part of this prompt."));
    }
    match (&question.chat, send.temporary) {
        (Some(chat), _) if send.text.is_some() && send.ids.chat.as_ref() != Some(chat) => {
            return Err(
                Code::ChatGone.because("The page was about to start another chat instead of continuing this one.")
            );
        }
        (None, Some(false)) if question.temporary => {
            return Err(
                Code::NotSent.because("A temporary chat was asked for, and the page was about to start a saved one.")
            );
        }
        (None, None) if question.temporary => {
            warnings.push("The request did not say whether the chat is temporary.".into())
        }
        _ => {}
    }
    Ok(warnings)
}

/// The text without what a Markdown editor adds or changes.
fn substance(text: &str) -> String {
    let plain = text
        .replace("&#x20;", "")
        .replace("&nbsp;", "")
        .replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&amp;", "&");
    plain.chars().filter(|character| !character.is_whitespace() && *character != '\\').collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(asked: &str, sent: &str) -> Result<usize, Code> {
        let question = Question { prompt: asked.into(), ..Question::default() };
        let send = Outgoing { text: Some(sent.into()), ..Outgoing::default() };
        check(&question, &send, true).map(|warnings| warnings.len()).map_err(|failure| failure.code)
    }

    #[test]
    fn only_other_words_drop_a_send() {
        assert_eq!(outcome("a *b*\n", "a *b*"), Ok(0));
        assert_eq!(outcome("a *b*\n c", "a \\*b\\*\\\n\n&#x20;c"), Ok(1));
        assert_eq!(outcome("a *b*", "a b"), Err(Code::NotSent));
        assert_eq!(outcome("é and more", "é"), Err(Code::NotSent));
        assert_eq!(outcome("é", "é, said an old draft"), Err(Code::NotSent));
    }
}
