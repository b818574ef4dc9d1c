//! Giving the account back the person's own choices.

use super::controls::{Menus, unless_unasked};
use super::mode::ModeSwitch;
use super::picker::Picker;
use super::switches::Switches;
use crate::base::failure::{Code, Result};
use crate::browser::Traffic;
use crate::turn::Site;
use crate::turn::choices::{Choice, LiveRecord, Remembered, Switch};
use jiff::{SignedDuration, Timestamp};
use std::collections::HashSet;
use std::time::Duration;
use tokio::time::{Instant, sleep, timeout_at};

/// A page tells the site of a choice in its own time.
const TIME_TO_SAVE: SignedDuration = SignedDuration::from_millis(2_500);
/// The last of these only confirms.
const MOST_ROUNDS: usize = 3;

/// It goes in rounds, each on a page that is loaded for it.
#[derive(Default)]
pub struct PutBack {
    rounds: usize,
    /// Our last change when this round began.
    changed_at: Option<Timestamp>,
    /// As the last round left it.
    record: Option<LiveRecord>,
}

impl PutBack {
    /// Returns when the round's page may be loaded.
    pub async fn begin_round(&mut self, site: &Site) -> Result<()> {
        self.rounds += 1;
        if self.rounds > MOST_ROUNDS {
            return Err(Code::SiteChanged.because("The site does not keep the choices that were put back."));
        }
        // A choice of ours that was still on its way would overwrite the person's.
        let saved_at = site.remembered.lock().await.changed_at().map(|changed| changed + TIME_TO_SAVE);
        let wait = saved_at.map(|saved| saved.duration_since(Timestamp::now()).min(TIME_TO_SAVE));
        sleep(wait.and_then(|wait| Duration::try_from(wait).ok()).unwrap_or_default()).await;
        self.changed_at = site.remembered.lock().await.changed_at();
        Ok(())
    }

    /// On a new chat with the account's choices. True if nothing is left to put back.
    pub async fn finish_round(&mut self, menus: &mut Menus<'_>) -> Result<bool> {
        let (site, supervisor) = (menus.site, menus.supervisor);
        let last_record = self.record.take();
        if site.remembered.lock().await.left_other_mode {
            ModeSwitch { menus }.wait_until_shown().await?;
        }
        if self.changed_at.is_some() {
            ModeSwitch { menus }.leave_other_mode().await?;
        }
        let mut remembered = site.remembered.lock().await;
        if remembered.changed_at() != self.changed_at {
            return Ok(false);
        }
        let record = if remembered.usual().uses_picker() { menus.saved_choice().await } else { None };
        let (shown, changes) = set_usual(menus, &mut remembered).await?;
        if changes > 0 {
            supervisor.remember(&remembered)?;
            drop(remembered);
            wait_for_saves(menus, changes).await;
            if record.is_some() {
                self.record = LiveRecord::between(record, menus.saved_choice().await);
            }
            return Ok(false);
        }
        if let (Some(last_record), Some(shown), Some(record)) = (last_record, shown, record) {
            remembered.sighting = last_record.seen_as(shown, &record);
        }
        remembered.note_returned(menus.tab.loaded_at);
        remembered.mode_resets_itself |= remembered.left_other_mode && menus.probe.look.other_mode;
        let has_switched =
            std::mem::take(&mut remembered.left_other_mode) && ModeSwitch { menus }.return_to_other_mode().await?;
        drop(remembered);
        wait_for_saves(menus, usize::from(has_switched)).await;
        supervisor.remember(&*site.remembered.lock().await).map(|()| true)
    }
}

/// Gives what the picker showed before, and how many changes it took. A choice that is retired or locked is let go.
async fn set_usual(menus: &Menus<'_>, remembered: &mut Remembered) -> Result<(Option<Choice>, usize)> {
    let (mut picker, mut shown, mut changes) = (Picker::new(menus), None, 0);
    if remembered.usual().uses_picker() {
        let offer = picker.read(remembered.usual().model.as_deref()).await?;
        shown = offer.whole_choice();
        remembered.learn(menus.tab.loaded_at, &offer.choice());
        let due = remembered.corrections(menus.tab.loaded_at, &offer.choice());
        // The effort goes first, because the person's model may have none to show.
        if let Some(effort) = due.effort {
            changes += usize::from(unless_unasked(picker.set_effort(effort, |_| Ok(())).await, false)? == Some(true));
        }
        if let Some(label) = due.model.filter(|label| offer.models.iter().any(|row| row.label == *label && !row.locked))
        {
            // A site may hear of a choice only as its picker closes.
            if changes > 0 {
                menus.close().await?;
            }
            picker.press_model(&label).await?;
            changes += 1;
        }
    }
    for (switch, on) in Switch::ALL.into_iter().filter_map(|it| Some((it, it.in_choice(&remembered.usual())?))) {
        let about_to_change = || {
            changes += 1;
            Ok(())
        };
        unless_unasked(Switches { menus }.set(switch, on, about_to_change).await, false)?;
    }
    menus.close().await.map(|_| (shown, changes))
}

/// Leaving the page would lose what it has not yet told the site.
async fn wait_for_saves(menus: &mut Menus<'_>, count: usize) {
    let end = Instant::now() + TIME_TO_SAVE.unsigned_abs();
    let (mut saving, mut saved) = (HashSet::new(), 0);
    while saved < count
        && let Ok(Some(traffic)) = timeout_at(end, menus.tab.traffic().recv()).await
    {
        match &traffic {
            Traffic::Request { id, path, writes: true } if menus.site.profile.wire.saves_choice.has(path) => {
                saving.insert(id.clone());
            }
            Traffic::Response { id, .. } => saved += usize::from(saving.remove(id)),
            _ => {}
        }
        menus.wire.take(traffic);
    }
}
