//! Following research, which outlasts its turn. A look at it is one read of its stored chat, from any page of the site.

use super::{Fate, Heard, Question, Sent, Turn};
use crate::base::excerpt;
use crate::base::failure::{Code, Result};
use crate::sites::{Answer, Reading, TurnIds, Witness};
use tokio::time::timeout_at;

pub(super) const STARTING: &str = "starting research";

impl Turn<'_> {
    /// Sees how far a run has come. It sends nothing, and leaves the tab's page ready for another turn.
    pub async fn look_in(&mut self, question: &Question, ids: &TurnIds) -> Result<Heard> {
        (self.question, self.sent) = (question.clone(), Sent::Yes(ids.clone()));
        (self.fate, self.is_on_page) = (Fate::Unseen, false);
        let deadline = self.deadline;
        let look = async {
            self.stand_by().await?;
            self.step("looking at the research");
            self.wire.expect(ids, question.chat.is_none());
            self.read_run(question).await
        };
        timeout_at(deadline, look).await.unwrap_or_else(|_| Err(self.overdue()))
    }

    /// A reply to a request for research may be a question, or only the notice that research has begun in a form that we
    /// do not know. The stored chat tells which.
    pub(super) async fn doubt_reply(&mut self, question: &Question, reply: Answer) -> Result<Heard> {
        if reply.witness == Witness::Stored {
            return self.complete(question, reply).await;
        }
        let ids = self.wire.decoder.ids();
        self.wire = super::Wire::new(self.site);
        self.wire.expect(&ids, question.chat.is_none());
        self.read_run(question).await.map_err(|failure| match self.fate {
            Fate::Failed => failure,
            _ => {
                // A chat that has only just begun may not be stored yet.
                self.fate = Fate::Unseen;
                let words = excerpt(&reply.markdown.text, 600);
                failure.and(format!("So it is not known whether research began. The site said: \"{words}\""))
            }
        })
    }

    async fn read_run(&mut self, question: &Question) -> Result<Heard> {
        let ids = self.wire.decoder.ids();
        let chat = ids.chat.ok_or_else(|| Code::SiteChanged.because("The site has not named the chat."))?;
        let read = self.stored_chat(&chat, ["latest_turns", "stored_chat"]).await;
        let document = read.inspect_err(|failure| {
            self.fate = if failure.code == Code::ChatGone { Fate::Absent } else { Fate::Unseen }
        })?;
        let lacks_prompt = ids.prompt.is_some_and(|prompt| !document.to_string().contains(&prompt));
        self.wire.document(document);
        let (failure, fate) = match self.wire.reading() {
            Reading::Finished(answer) | Reading::Likely(answer) => return self.complete(question, answer).await,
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
        self.fate = fate;
        Err(failure)
    }
}
