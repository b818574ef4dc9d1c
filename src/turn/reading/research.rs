//! Following research, which outlasts its turn. A look at it is one read of its stored chat, from any page of the site.

use crate::base::excerpt;
use crate::base::failure::{Code, Result};
use crate::sites::{Answer, Reading, TurnIds, Witness};
use crate::turn::account::ChatForm;
use crate::turn::terms::{Fate, Heard, Question};
use crate::turn::visit::Visit;
use crate::turn::wire::Wire;

pub(super) const STARTING: &str = "starting research";

pub struct ResearchRun<'v, 'a> {
    pub visit: &'v mut Visit<'a>,
}

impl ResearchRun<'_, '_> {
    /// A reply to a request for research may be a question, or only the notice that research has begun in a form that we
    /// do not know. The stored chat tells which.
    pub async fn doubt_reply(&mut self, question: &Question, reply: Answer) -> Result<Heard<Answer>> {
        if reply.witness == Witness::Stored {
            return Ok(Heard::Answer(reply.into()));
        }
        let ids = self.visit.wire.decoder.ids();
        self.visit.wire = Wire::new(self.visit.site);
        self.look(question, &ids).await.map_err(|failure| match self.visit.fate {
            Fate::Failed => failure,
            _ => {
                // A chat that has only just begun may not be stored yet.
                self.visit.fate = Fate::Unseen;
                let words = excerpt(&reply.markdown.text, 600);
                failure.and(format!("So it is not known whether research began. The site said: \"{words}\""))
            }
        })
    }

    pub async fn look(&mut self, question: &Question, ids: &TurnIds) -> Result<Heard<Answer>> {
        self.visit.wire.follow_earlier(ids, question.chat.is_none());
        let chat = ids.chat.as_ref().ok_or_else(|| Code::SiteChanged.because("The site has not named the chat."))?;
        let read = self.visit.account().stored_chat(chat, ChatForm::LatestTurns).await;
        let document = read.inspect_err(|failure| {
            self.visit.fate = if failure.code == Code::ChatGone { Fate::Absent } else { Fate::Unseen }
        })?;
        let lacks_prompt = ids.prompt.as_ref().is_some_and(|prompt| !document.to_string().contains(prompt));
        self.visit.wire.document(document);
        let (failure, fate) = match self.visit.wire.reading() {
            Reading::Finished(answer) | Reading::Likely(answer) => return Ok(Heard::Answer(answer.into())),
            Reading::Researching(progress) => return Ok(Heard::Researching(progress)),
            Reading::Running | Reading::Cut | Reading::Drawing => return Ok(Heard::Researching(STARTING.into())),
            Reading::Failed(failure) if failure.needs_person() => (failure, Fate::Unfinished),
            Reading::Failed(failure) => (failure, Fate::Failed),
            Reading::Silent if lacks_prompt => {
                (Code::Unconfirmed.because("Its chat does not hold the prompt. It was not sent again."), Fate::Absent)
            }
            Reading::Silent | Reading::Ended => {
                (Code::SiteChanged.because("The stored chat was not understood."), Fate::Unseen)
            }
        };
        self.visit.fate = fate;
        Err(failure)
    }
}
