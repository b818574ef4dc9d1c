//! Keeping an answered chat in its tab, and going on in it without a page load.

use crate::base::failure::Result;
use crate::turn::account::{ChatForm, SignInState};
use crate::turn::probe::Look;
use crate::turn::site::Site;
use crate::turn::terms::Question;
use crate::turn::visit::Visit;
use std::time::Duration;

/// The page draws the end of an answer a little after the wire has had it.
const TIME_TO_CATCH_UP: Duration = Duration::from_secs(3);

/// Leaves the chat in the tab for a follow-up, after a turn that was answered.
pub fn keep(mut visit: Visit, question: &Question) {
    let (chat, replies) = (visit.wire.decoder.ids().chat, visit.wire.decoder.reply_ids());
    let is_ordinary = !(question.temporary || question.wants_research());
    if let Some(chat) = chat.filter(|_| is_ordinary && visit.wire.has_recognised_send() && !replies.is_empty()) {
        visit.drain_traffic();
        visit.wire.forget_turn();
        visit.tab.keep_chat(visit.site, visit.site.chat(&chat), visit.wire, replies);
    }
}

/// Goes on in the page that gave the chat's last answer. False unless that is as good as the chat loaded afresh.
pub async fn resume(visit: &mut Visit<'_>, chat: &str) -> Result<bool> {
    let Some((wire, replies)) = visit.tab.take_chat(visit.site, &visit.site.chat(chat)) else { return Ok(false) };
    visit.step("opening the chat");
    visit.wire = wire;
    visit.tab.page().keep_rendering(true).await?;
    // The page does not hear of a turn that was added elsewhere, and would start a branch before it.
    let account = visit.account();
    let (sign_in, stored) = tokio::join!(account.sign_in(), account.stored_chat(chat, ChatForm::LatestTurns));
    let last = stored.ok().and_then(|stored| visit.site.id.account().last_message(&stored));
    if sign_in != SignInState::SignedIn || last.is_none_or(|last| !replies.contains(&last)) {
        return Ok(false);
    }
    let site = visit.site;
    let has_ended = |look: &Look| look.editor && !look.is_writing() && site.chat_at(&look.url).as_deref() == Some(chat);
    if !visit.probe.wait_for(TIME_TO_CATCH_UP, has_ended).await? || !is_untroubled(site, &visit.probe.look) {
        return Ok(false);
    }
    visit.drain_traffic();
    visit.wire.forget_turn();
    visit.supervisor.admitted();
    Ok(true)
}

/// A notice from an earlier turn may no longer hold, and would be taken for one about the next.
fn is_untroubled(site: &Site, look: &Look) -> bool {
    let mut said = look.said_by_composer().chain(look.said_of_turn()).chain(&look.dialog);
    let has_failure = said.any(|words| site.profile.meaning(words).failure().is_some());
    !(has_failure || look.blocked || look.asks_user || look.research_on) && look.wants_person(site).is_none()
}
