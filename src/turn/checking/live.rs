//! Tries each ability with one real message.

use super::finding::{Finding, record_check};
use super::witnesses::difference;
use crate::base::failure::{Code, Failure, Result, internal};
use crate::base::files;
use crate::base::home::Bundle;
use crate::sites::models::Effort;
use crate::sites::{Answer, Witness};
use crate::turn::bundle::survey::name_missing_roles;
use crate::turn::choices::Choice;
use crate::turn::flow::Turn;
use crate::turn::reading::PageReader;
use crate::turn::terms::{Heard, Question};

/// No model could guess it, so an answer that holds it has read the file.
const WORD_IN_FILE: &str = "marzipan";

#[derive(Clone, Copy, PartialEq)]
pub enum Ability {
    Effort,
    Search,
    File,
    FollowUp,
    Image,
}

/// The first two change a choice of the account's, and the fresh chat after them puts it back.
pub fn abilities(with_image: bool) -> impl Iterator<Item = Ability> {
    [Ability::Effort, Ability::Search, Ability::File, Ability::FollowUp]
        .into_iter()
        .chain(with_image.then_some(Ability::Image))
}

impl Ability {
    fn name(self) -> &'static str {
        match self {
            Self::Effort => "effort",
            Self::Search => "search",
            Self::File => "file",
            Self::FollowUp => "follow-up",
            Self::Image => "image",
        }
    }

    fn question(self, bundle: &Bundle, last_chat: Option<String>) -> Result<Question> {
        let plain = |prompt: &str| Question { prompt: prompt.into(), ..Question::default() };
        Ok(match self {
            Self::Effort => Question {
                choice: Choice { effort: Some(Effort::Medium), ..Choice::default() },
                ..plain(
                    "Reply with a heading, a sentence with one bold word, a list of two items and one line of Python.",
                )
            },
            Self::Search => Question {
                choice: Choice { search: Some(true), ..Choice::default() },
                ..plain("Search the web for the latest version of Python. Reply in one sentence, and cite your source.")
            },
            Self::File => {
                let file = bundle.folder.join("note.txt");
                files::write(&file, format!("The word is {WORD_IN_FILE}.\n").as_bytes()).map_err(internal)?;
                Question { uploads: vec![file], ..plain("Reply with the word that the attached note names.") }
            }
            Self::FollowUp => {
                Question { chat: last_chat, ..plain("Reply with one short sentence about your last answer.") }
            }
            Self::Image => Question { wants_images: true, ..plain("Create an image of a blue circle on white.") },
        })
    }

    /// Why an answer does not show that the ability works. That is the model's choice, and so no fault.
    fn doubt(self, answer: &Answer) -> Option<&'static str> {
        match self {
            Self::Search if answer.markdown.citations.is_empty() => Some("the answer cites no source"),
            Self::File if !answer.raw_text().to_lowercase().contains(WORD_IN_FILE) => {
                Some("the answer does not quote the file")
            }
            _ => None,
        }
    }
}

pub struct LiveCheck<'t, 'a> {
    pub turn: &'t mut Turn<'a>,
    pub bundle: &'t Bundle,
}

impl LiveCheck<'_, '_> {
    pub(super) async fn try_abilities(&mut self, with_image: bool, findings: &mut Vec<Finding>) {
        let (mut last_chat, mut is_stopped) = (None, false);
        for ability in abilities(with_image) {
            if is_stopped || (ability == Ability::FollowUp && last_chat.is_none()) {
                findings.push(Finding::unproven(ability.name(), "not tried, after the fault above"));
                continue;
            }
            self.turn.visit.steps.clear();
            self.turn.visit.begin_again();
            let finding = match self.try_ability(ability, last_chat.clone()).await {
                Err(absent) if absent.code == Code::ModelUnavailable => {
                    Finding::unproven(ability.name(), absent.message)
                }
                Err(mut failure) => {
                    is_stopped = !concerns_one_turn(&failure);
                    self.turn.visit.supervisor.noticed(&failure);
                    name_missing_roles(&self.turn.visit, &mut failure).await;
                    Finding::failed(ability.name(), failure)
                }
                Ok(finding) => {
                    last_chat = self.turn.visit.wire.decoder.ids().chat;
                    finding
                }
            };
            let stored = match self.turn.visit.wire.decoder.ids().chat.filter(|_| !is_stopped) {
                Some(chat) => self.turn.visit.account().read_stored(&chat).await.1,
                None => Default::default(),
            };
            findings.extend(
                record_check(self.turn, self.bundle, ability.name(), finding.outcome.as_ref().err(), &stored).await,
            );
            findings.push(finding);
        }
    }

    async fn try_ability(&mut self, ability: Ability, last_chat: Option<String>) -> Result<Finding> {
        let (subject, heard) = (ability.name(), self.turn.ask(&ability.question(self.bundle, last_chat)?).await?);
        let Heard::Answer(reply) = heard else {
            return Ok(Finding::unproven(subject, "the site began research instead of answering"));
        };
        let answer = reply.answer;
        let mut doubts = Vec::from_iter(ability.doubt(&answer).map(String::from));
        let passed = if ability == Ability::Image { "made and fetched" } else { "the stream and the page agree" };
        match answer.witness {
            _ if ability == Ability::Image => {}
            Witness::Page => doubts.push("only the page gave the answer; the site's stream was not understood".into()),
            Witness::Stored => doubts.push("the stream did not finish, and the stored chat gave the answer".into()),
            Witness::Stream => match (PageReader { visit: &mut self.turn.visit })
                .finished(None)
                .await
                .map(|shown| difference(&answer, &shown))
            {
                Ok(None) => {}
                Ok(Some(difference)) => {
                    let failure = Code::SiteChanged.because(format!("The stream and the page {difference}."));
                    return Ok(Finding::failed(subject, failure));
                }
                Err(failure) => doubts.push(format!("only the stream gave the answer. {}", failure.message)),
            },
        }
        let warnings = String::from_iter(answer.warnings.iter().map(|warning| format!("\n      warning: {warning}")));
        Ok(if doubts.is_empty() {
            Finding::new(subject, Ok(format!("{passed}{warnings}")))
        } else {
            Finding::unproven(subject, doubts.join("; ") + &warnings)
        })
    }
}

/// After any other failure, such as a limit, no more is sent.
fn concerns_one_turn(failure: &Failure) -> bool {
    matches!(failure.code, Code::SiteChanged | Code::NotSent | Code::Incomplete | Code::Refused)
}
