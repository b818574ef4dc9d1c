//! The check of the page's send while it is intercepted. Only positive evidence drops it.

use super::choosing::MenuWork;
use super::entry::PromptEntry;
use super::fidelity::{self, Fidelity};
use crate::base::excerpt;
use crate::base::failure::{Code, Result};
use crate::base::next_step::NextStep;
use crate::sites::{Outgoing, Place, Tool};
use crate::turn::choices::Switch;
use crate::turn::menus::Chosen;
use crate::turn::terms::Question;
use crate::turn::visit::Visit;

pub struct Inspection<'v, 'a> {
    pub visit: &'v mut Visit<'a>,
    pub chosen: &'v mut Chosen,
    pub entry: &'v mut PromptEntry,
}

impl Inspection<'_, '_> {
    /// An error drops the send.
    pub fn check_send(&mut self, question: &Question, send: &Outgoing) -> Result<()> {
        self.check_chat(question, send)?;
        self.check_mode(question, send)?;
        self.check_project(question, send)?;
        MenuWork { visit: self.visit, chosen: self.chosen, entry: self.entry }.check_choice(question, send)?;
        self.check_tools(question, send)?;
        self.check_files(question, send)?;
        match &send.text {
            Some(text) => self.check_text(text, &self.without_mention(send)),
            None => {
                self.visit.warn("The request could not be read, so the prompt was checked in the editor only.");
                Ok(())
            }
        }
    }

    fn check_chat(&mut self, question: &Question, send: &Outgoing) -> Result<()> {
        match (&question.chat, send.temporary) {
            (Some(chat), _) if send.text.is_some() && send.ids.chat.as_ref() != Some(chat) => {
                Err(Code::ChatGone.because("The page was about to start another chat instead of continuing this one."))
            }
            (None, Some(false)) if question.temporary => {
                Err(Code::NotSent
                    .because("A temporary chat was asked for, and the page was about to start a saved one."))
            }
            (None, None) if question.temporary && !self.visit.site.is_temporary_chat(&self.visit.probe.look.url) => Err(Code::NotSent
                .because("A temporary chat was asked for, and neither the request nor the page's address says that this is one.")),
            (None, None) if question.temporary => {
                self.visit.warn("The page's address says that the chat is temporary. The request did not say.");
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn check_mode(&mut self, question: &Question, send: &Outgoing) -> Result<()> {
        let Some(mode) = send.other_mode else { return Ok(()) };
        if question.chat.is_none() && !std::mem::replace(&mut self.chosen.met_other_mode, true) {
            self.entry.try_again();
        }
        let id = self.visit.site.id;
        Err(Code::NotSent
            .because(format!("The page was about to send in its {mode} mode."))
            .then(NextStep::in_login_window(id, "switch it to Chat")))
    }

    fn check_project(&mut self, question: &Question, send: &Outgoing) -> Result<()> {
        let Some(id) = self.chosen.project.as_ref().filter(|_| question.project.is_some()) else { return Ok(()) };
        let place = match &send.place {
            // The id may come with the project's name after it.
            Place::Project(stated) if stated == id || stated.starts_with(&format!("{id}-")) => return Ok(()),
            Place::Project(_) => "in another project",
            Place::OutsideProjects => "outside the project",
            Place::Unstated => {
                self.visit.warn("The request did not say which project the chat is in.");
                return Ok(());
            }
        };
        Err(Code::NotSent.because(format!("The page was about to start the chat {place}.")))
    }

    fn check_tools(&mut self, question: &Question, send: &Outgoing) -> Result<()> {
        let unasked = |tool: &str| {
            Err(Code::NotSent
                .because(format!("The page was about to send with a tool that was not asked for: {tool}.")))
        };
        let lacking = |tool: &str| {
            Err(Code::NotSent.because(format!("{tool} was asked for, and the page was about to send without it.")))
        };
        let researches = if self.without_mention(send).is_empty() { send.researches } else { Some(true) };
        match (self.entry.switched_on.as_ref().map(|on| on.switch), &send.other_tool) {
            (Some(Switch::Search), _) if send.searches == Some(false) => lacking("Web search"),
            (Some(Switch::Research), _) if researches == Some(false) => lacking("Research"),
            (None | Some(Switch::Search), _) if researches == Some(true) => {
                if !std::mem::replace(&mut self.chosen.met_research, true) {
                    self.entry.try_again();
                }
                unasked("research")
            }
            (_, Some(Tool::Images)) if !question.wants_images => unasked("image creation"),
            (_, Some(Tool::Other(name))) => unasked(name),
            _ => Ok(()),
        }
    }

    /// The text without each mention of the research app in turn, if it has more of them than the prompt.
    fn without_mention(&self, send: &Outgoing) -> Vec<String> {
        let (Some(mention), Some(text)) = (&self.visit.site.profile.research.mention, &send.text) else {
            return Vec::new();
        };
        let found = mention.places_in(text);
        if found.len() <= mention.places_in(self.entry.words()).len() {
            return Vec::new();
        }
        // The page puts it at one end.
        let ends = [found.first(), found.last()].into_iter().flatten();
        ends.map(|place| [&text[..place.start], &text[place.end..]].concat()).collect()
    }

    fn check_files(&mut self, question: &Question, send: &Outgoing) -> Result<()> {
        let due = question.uploads.len() + self.entry.files();
        match send.attachments {
            Some(count) if count < due && self.visit.site.profile.uploads.are_counted => {
                if !std::mem::replace(&mut self.entry.lacked_files, true) {
                    self.entry.try_again();
                }
                Err(Code::NotSent.because("The page was about to send without all of the files."))
            }
            Some(count) if count > due => {
                Err(Code::NotSent.because("The page was about to send an attachment that is not part of this prompt."))
            }
            _ => Ok(()),
        }
    }

    fn check_text(&mut self, text: &str, other_readings: &[String]) -> Result<()> {
        let (asked, profile) = (self.entry.words(), &self.visit.site.profile);
        let is_pill = |label: &str| {
            self.entry.switched_on.as_ref().is_some_and(|on| {
                let labels = if on.switch == Switch::Search { &profile.search.label } else { &profile.research.label };
                on.labels.iter().any(|known| known == label)
                    || labels.first().is_some_and(|exact| exact.is_match(label))
            })
        };
        let grade = |reading: &str| fidelity::compare(asked, reading, is_pill);
        match other_readings.iter().map(|reading| grade(reading)).fold(grade(text), Ord::min) {
            Fidelity::OtherWords => {
                let (asked, sent) = fidelity::first_difference(asked, text);
                return Err(Code::NotSent.because(format!(
                    "The page was about to send other words than the prompt's: \"{}\" for \"{}\".",
                    excerpt(&sent, 60),
                    excerpt(&asked, 60)
                )));
            }
            _ if !self.entry.is_in_editor() => {}
            Fidelity::Exact => {}
            Fidelity::Respaced => self.visit.warn("The site changed blank lines or the ends of lines in the prompt."),
            // Prose reads the same with its punctuation escaped, which is not worth a file.
            Fidelity::Escaped if self.entry.was_dropped() && !fidelity::has_code(asked) => {
                self.visit.warn("The site escaped punctuation in the prompt.");
            }
            Fidelity::Escaped | Fidelity::Damaged => {
                self.entry.try_next_way(profile.entry.len());
                return Err(Code::NotSent
                    .because("The page was about to send the prompt with other indentation or backslashes."));
            }
        }
        Ok(())
    }
}
