//! The order of a turn's steps, for each thing that a tab can be asked to do.

use super::account::AccountReader;
use super::bundle::Recorder;
use super::menus::{Chosen, Lineup};
use super::opening::{Arrival, Opening, kept};
use super::reading::Reader;
use super::sending::{Composer, MenuWork, PromptEntry, Sender};
use super::site::Site;
use super::supervisor::Supervisor;
use super::tab::ChatTab;
use super::terms::{Fate, Heard, Question, Sent, TimeLimits};
use super::visit::Visit;
use crate::base::failure::{Code, Failure, Result};
use crate::sites::{Allowance, TurnIds};
use std::path::Path;
use tokio::time::timeout_at;

const MOST_WAYS_TO_ENTER: usize = 4;

pub struct Turn<'a> {
    pub(super) visit: Visit<'a>,
    chosen: Chosen,
    entry: PromptEntry,
    /// What the turn was last asked.
    question: Question,
}

impl<'a> Turn<'a> {
    pub fn new(site: &'a Site, tab: &'a mut ChatTab, supervisor: &'a dyn Supervisor, limits: TimeLimits) -> Self {
        let visit = Visit::new(site, tab, supervisor, limits);
        Self { visit, chosen: Chosen::default(), entry: PromptEntry::default(), question: Question::default() }
    }

    pub async fn ask(&mut self, question: &Question) -> Result<Heard> {
        self.question = question.clone();
        let mut ways = 1;
        loop {
            let question = &self.chosen.sparing_scarce_effort(&self.visit.site.profile.models, question);
            timeout_at(self.visit.deadline, self.opening().open(question))
                .await
                .map_err(|_| self.visit.overdue())??;
            timeout_at(self.visit.deadline, self.composer().prepare(question))
                .await
                .map_err(|_| self.visit.overdue())??;
            match self.ask_here(question).await {
                Err(failure) if self.may_enter_another_way(&failure) && ways < MOST_WAYS_TO_ENTER => ways += 1,
                outcome => return outcome,
            }
        }
    }

    /// Asks a second question in the chat that the tab shows.
    pub async fn ask_again(&mut self, question: &Question) -> Result<Heard> {
        self.visit.sent = Sent::No;
        self.visit.probe.wait_for(self.visit.limits.quiet, |look| !look.is_writing()).await?;
        self.visit.begin_again();
        self.visit.drain_traffic();
        self.visit.wire.forget_turn();
        match self.ask_here(question).await {
            Err(failure) if self.may_enter_another_way(&failure) && question.chat.is_some() => self.ask(question).await,
            outcome => outcome,
        }
    }

    /// Reopens the chat of a prompt that was sent earlier, and waits for its answer. It sends nothing.
    pub async fn collect(&mut self, question: &Question, ids: &TurnIds) -> Result<Heard> {
        self.take_up(question, ids);
        timeout_at(self.visit.deadline, self.opening().reopen(question, ids))
            .await
            .map_err(|_| self.visit.overdue())??;
        self.reader().read(question).await
    }

    /// Sees how far a run of research has come. It sends nothing, and leaves the tab's page ready for another turn.
    pub async fn look_in(&mut self, question: &Question, ids: &TurnIds) -> Result<Heard> {
        self.take_up(question, ids);
        let deadline = self.visit.deadline;
        let look = async {
            Arrival { visit: &mut self.visit }.stand_by().await?;
            self.reader().look_at_research(question, ids).await
        };
        timeout_at(deadline, look).await.unwrap_or_else(|_| Err(self.visit.overdue()))
    }

    /// Gets the tab to a signed-in page from which to read the account, and leaves that ready for another turn.
    pub async fn account(&mut self) -> Result<AccountReader<'_>> {
        Arrival { visit: &mut self.visit }.stand_by().await?;
        Ok(self.visit.account())
    }

    /// Gives the account back the person's own choices. It sends nothing.
    pub async fn put_back_choices(&mut self) -> Result<()> {
        self.menu_work().put_back_choices().await
    }

    /// What the account's picker offers. It sends nothing, and chooses nothing.
    pub async fn lineup(&mut self) -> Result<Lineup> {
        self.menu_work().lineup().await
    }

    /// Presses Stop on the answer that is being written. False if that may go on.
    pub async fn stop(&mut self) -> bool {
        self.sender().stop().await
    }

    /// Leaves the chat in the tab for a follow-up, after a turn that was answered.
    pub fn keep_chat(self) {
        kept::keep(self.visit, &self.question);
    }

    /// Adds to a failure what the page can tell of it.
    pub async fn debrief(&self, debug: &Path, name: &str, failure: &mut Failure) {
        self.recorder().debrief(debug, name, failure).await;
    }

    /// What the last failure says of the prompt.
    pub fn fate(&self) -> Fate {
        self.visit.fate
    }

    pub fn allowances(&self) -> Vec<Allowance> {
        self.visit.wire.decoder.allowances()
    }

    async fn ask_here(&mut self, question: &Question) -> Result<Heard> {
        let needs_window = question.wants_images && cfg!(target_os = "macos");
        let _restored = if needs_window { self.visit.tab.restore_window().await } else { None };
        (self.visit.sent, self.visit.fate, self.visit.is_on_page) = (Sent::No, Fate::Unseen, true);
        self.sender().send(question).await?;
        self.reader().read(question).await
    }

    fn may_enter_another_way(&self, failure: &Failure) -> bool {
        failure.code == Code::NotSent && self.visit.sent == Sent::No && self.entry.has_another_way()
    }

    fn take_up(&mut self, question: &Question, ids: &TurnIds) {
        self.question = question.clone();
        (self.visit.sent, self.visit.fate, self.visit.is_on_page) = (Sent::Yes(ids.clone()), Fate::Unseen, false);
    }

    fn opening(&mut self) -> Opening<'_, 'a> {
        Opening { visit: &mut self.visit, chosen: &mut self.chosen }
    }

    pub(super) fn menu_work(&mut self) -> MenuWork<'_, 'a> {
        MenuWork { visit: &mut self.visit, chosen: &mut self.chosen, entry: &mut self.entry }
    }

    pub(super) fn composer(&mut self) -> Composer<'_, 'a> {
        Composer { visit: &mut self.visit, chosen: &mut self.chosen, entry: &mut self.entry }
    }

    fn sender(&mut self) -> Sender<'_, 'a> {
        Sender { visit: &mut self.visit, chosen: &mut self.chosen, entry: &mut self.entry }
    }

    fn reader(&mut self) -> Reader<'_, 'a> {
        Reader { visit: &mut self.visit, chosen: &mut self.chosen, entry: &mut self.entry }
    }

    pub(super) fn recorder(&self) -> Recorder<'_, 'a> {
        Recorder { visit: &self.visit, question: &self.question }
    }
}
