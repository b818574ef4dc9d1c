//! When a turn uses the menus, and the pages that it loads for them.

use super::entry::PromptEntry;
use crate::base::failure::{Code, Result};
use crate::sites::Outgoing;
use crate::turn::choices::Switch;
use crate::turn::menus::{Chooser, Choosing, Chosen, Lineup, Menus, ModeSwitch, PutBack, Switches};
use crate::turn::opening::Opening;
use crate::turn::terms::Question;
use crate::turn::visit::Visit;

pub struct MenuWork<'v, 'a> {
    pub visit: &'v mut Visit<'a>,
    pub chosen: &'v mut Chosen,
    pub entry: &'v mut PromptEntry,
}

impl<'a> MenuWork<'_, 'a> {
    pub fn menus(&mut self) -> Menus<'_> {
        self.chooser().menus
    }

    fn chooser(&mut self) -> Chooser<'_> {
        let (site, supervisor, quiet) = (self.visit.site, self.visit.supervisor, self.visit.limits.quiet);
        let Visit { tab, probe, wire, .. } = self.visit;
        let menus = Menus { site, supervisor, quiet, tab, probe, wire };
        Chooser { menus, chosen: self.chosen }
    }

    pub async fn leave_other_mode(&mut self) -> Result<()> {
        ModeSwitch { menus: &mut self.menus() }.leave_other_mode().await
    }

    /// Leaves the question's page in chat mode, with its model and effort.
    pub async fn choose(&mut self, question: &Question) -> Result<()> {
        if self.chosen.met_other_mode {
            ModeSwitch { menus: &mut self.menus() }.wait_until_shown().await?;
        }
        self.leave_other_mode().await?;
        if question.choice.uses_picker() {
            self.visit.step("choosing the model");
        }
        while self.chooser().choose(question).await? == Choosing::NeedsAccountsPage {
            if question.chat.is_some() {
                self.opening().load_accounts_chat().await?;
                self.leave_other_mode().await?;
                self.chooser().note_accounts_choice().await?;
            }
            self.opening().open(question).await?;
            self.leave_other_mode().await?;
            self.visit.step("choosing the model");
        }
        Ok(())
    }

    /// Comes after the prompt is entered, because replacing the editor's content removes a chosen tool.
    pub async fn set_switches(&mut self, question: &Question) -> Result<()> {
        // A chat keeps it on after a run. Where the send states it, the check of that is enough to tell.
        let may_research = (question.choice.research.is_some() && self.visit.site.profile.research.can_be_on_unseen())
            || self.visit.probe.look.research_on
            || self.chosen.met_research;
        let switches = Switches { menus: &self.menus() };
        if may_research && !question.wants_research() {
            switches.turn_off(Switch::Research).await?;
        }
        let Some(switch) = question.choice.switch_to_turn_on() else { return Ok(()) };
        self.entry.switched_on = switches.turn_on(switch).await?;
        if self.entry.switched_on.is_none() {
            self.visit.warn("This account has no switch for web search; the model decides whether to search.");
        }
        Ok(())
    }

    /// For the intercepted send.
    pub fn check_choice(&mut self, question: &Question, send: &Outgoing) -> Result<()> {
        let models = &self.visit.site.profile.models;
        self.chosen.check_send(models, &question.choice, send)?;
        if !self.chosen.meets_scarce_effort(models, question, send) {
            return Ok(());
        }
        self.entry.try_again();
        Err(Code::NotSent.because("The page was about to send with the highest effort, which was not asked for."))
    }

    /// Gives the account back the person's own choices. It sends nothing.
    pub async fn put_back_choices(&mut self) -> Result<()> {
        let mut put_back = PutBack::default();
        loop {
            put_back.begin_round(self.visit.site).await?;
            self.opening().load_accounts_chat().await?;
            if put_back.finish_round(&mut self.menus()).await? {
                self.visit.leave_ready(&self.visit.site.accounts_chat(false));
                return Ok(());
            }
        }
    }

    pub async fn lineup(&mut self) -> Result<Lineup> {
        self.opening().load_accounts_chat().await?;
        self.leave_other_mode().await?;
        let lineup = Lineup::read(&self.menus()).await?;
        self.visit.leave_ready(&self.visit.site.accounts_chat(false));
        Ok(lineup)
    }

    fn opening(&mut self) -> Opening<'_, 'a> {
        Opening { visit: self.visit, chosen: self.chosen }
    }
}
