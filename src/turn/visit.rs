//! What all the steps of a turn share: the tab, what it shows and says, the deadline, and how far the prompt has gone.

use super::account::AccountReader;
use super::dialog::Dialogs;
use super::probe::PageProbe;
use super::site::Site;
use super::supervisor::Supervisor;
use super::tab::ChatTab;
use super::terms::{Fate, Sent, TimeLimits};
use super::wire::Wire;
use crate::base::failure::{Code, Failure, Result};

use crate::sites::Reading;
use tokio::time::Instant;

pub struct Visit<'a> {
    pub site: &'a Site,
    pub tab: &'a mut ChatTab,
    pub supervisor: &'a dyn Supervisor,
    pub limits: TimeLimits,
    pub deadline: Instant,
    pub probe: PageProbe,
    pub wire: Wire,
    pub sent: Sent,
    pub fate: Fate,
    /// For a turn that is collected: whether the last turn on the page is known to be it.
    pub is_on_page: bool,
    pub steps: Vec<(Instant, String)>,
    pub warnings: Vec<String>,
}

impl<'a> Visit<'a> {
    pub fn new(site: &'a Site, tab: &'a mut ChatTab, supervisor: &'a dyn Supervisor, limits: TimeLimits) -> Self {
        Self {
            probe: PageProbe::new(site, tab.page().clone()),
            wire: Wire::new(site),
            deadline: Instant::now() + limits.timeout,
            sent: Sent::No,
            fate: Fate::Unseen,
            is_on_page: true,
            steps: Vec::new(),
            warnings: Vec::new(),
            site,
            tab,
            supervisor,
            limits,
        }
    }

    /// For the next prompt of the same tab, which has its own time.
    pub fn begin_again(&mut self) {
        (self.sent, self.deadline) = (Sent::No, Instant::now() + self.limits.timeout);
    }

    pub fn account(&self) -> AccountReader<'_> {
        AccountReader { site: self.site, page: self.tab.page() }
    }

    pub fn step(&mut self, step: &str) {
        if self.steps.last().is_none_or(|(_, last)| last != step) {
            self.steps.push((Instant::now(), step.to_owned()));
            self.supervisor.step(step);
        }
    }

    pub async fn record(&mut self, sent: Sent) -> Result<()> {
        if sent != self.sent {
            self.supervisor.record(&sent).await?;
            self.sent = sent;
        }
        Ok(())
    }

    pub fn overdue(&self) -> Failure {
        let seconds = self.limits.timeout.as_secs_f32();
        if self.sent != Sent::No && self.wire.reading() == Reading::Cut {
            return Code::Incomplete
                .because(format!("The answer was cut off, and was finished nowhere within {seconds} s."));
        }
        let step = self.steps.last().map_or("starting", |(_, step)| step);
        Code::TimedOut.because(format!("The deadline of {seconds} s passed while {step}."))
    }

    /// Says it once, however often the prompt is composed.
    pub fn warn(&mut self, warning: &str) {
        if !self.warnings.iter().any(|known| known == warning) {
            self.warnings.push(warning.to_owned());
        }
    }

    /// A notice by the composer that explains why nothing can be sent.
    pub fn blocking_notice(&self) -> Option<Failure> {
        self.probe.look.said_by_composer().find_map(|notice| self.site.profile.meaning(notice).failure())
    }

    /// Catches up with the traffic while no send is expected.
    pub fn drain_traffic(&mut self) {
        while let Ok(traffic) = self.tab.traffic().try_recv() {
            self.wire.take(traffic);
        }
    }

    /// Leaves the page, in which nothing has been entered, for another turn.
    pub fn leave_ready(&mut self, address: &str) {
        let wire = std::mem::replace(&mut self.wire, Wire::new(self.site));
        self.tab.keep_ready(self.site, address, wire);
    }

    pub fn dialogs(&self) -> Dialogs<'_> {
        let (site, supervisor, page) = (self.site, self.supervisor, self.tab.page());
        Dialogs { site, supervisor, page, probe: &self.probe, has_pressed_send: self.wire.pressed_at().is_some() }
    }

    /// Closes the dialog last seen if it tells of a limit or blocks the editor. True if it has gone.
    pub async fn dismiss_dialog(&mut self) -> Result<bool> {
        let look = &self.probe.look;
        match &look.dialog {
            Some(words) if look.blocked || self.dialogs().limit_in(words, look.throttled).is_some() => {
                self.dialogs().close(words, look.throttled).await
            }
            _ => Ok(false),
        }
    }
}
