//! What the page shows, as `page/look.js` reports it.

use super::site::Site;
use crate::base::failure::{Code, Failure, Result};
use crate::browser::{BrowserError, Page};
use futures::FutureExt;
use futures::future::BoxFuture;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::time::Duration;
use tokio::time::Instant;
use url::Url;

pub const SCRIPTS: &str = concat!(
    include_str!("page/dom.js"),
    include_str!("page/composer.js"),
    include_str!("page/look.js"),
    include_str!("page/menus.js"),
    include_str!("page/modes.js"),
    include_str!("page/notices.js"),
    include_str!("page/uploads.js"),
    include_str!("page/api.js"),
    include_str!("page/survey.js"),
);

const BETWEEN_DOCUMENTS: Duration = Duration::from_millis(20);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Look {
    pub url: String,
    pub status: u16,
    pub editor: bool,
    /// Only of a page without an editor, since a chat can have any title.
    pub title: Option<String>,
    pub blocked: bool,
    pub has_draft: bool,
    pub attachments: usize,
    pub can_send: bool,
    pub stop: bool,
    pub unnamed_stop: bool,
    pub has_mode_switch: bool,
    pub other_mode: bool,
    pub research_on: bool,
    pub signed_in: bool,
    pub signed_out: bool,
    pub human_check: bool,
    pub dialog: Option<String>,
    /// The dialog is the site's notice of too many requests, by its markup.
    pub throttled: bool,
    pub notices: Vec<String>,
    pub banners: Vec<Banner>,
    pub asks_user: bool,
    /// The start of our prompt, once the chat shows it.
    pub prompt: Option<String>,
    pub turn: Option<TurnLook>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Banner {
    pub words: String,
    pub place: BannerPlace,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BannerPlace {
    InTurn,
    /// Outside the turns, since Send was pressed.
    New,
    /// Outside the turns, from before that.
    Standing,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TurnLook {
    pub streaming: bool,
    pub finished: bool,
    pub settled: bool,
    pub has_text: bool,
    pub images: Vec<String>,
    pub failure: Option<String>,
    pub cut_off: Option<String>,
}

#[derive(Deserialize)]
pub struct Glance {
    seen: String,
    changes: u64,
}

/// Calls the page scripts with what they need of the profile, and keeps their latest look.
pub struct PageProbe {
    pub look: Look,
    /// When any text or node last changed.
    pub changed_at: Instant,
    /// Since when `look` has been as it is.
    pub steady_since: Instant,
    pub saw_streaming: bool,
    page: Page,
    view: Value,
    last: Glance,
}

impl Look {
    /// A sign-in or a human check that the page asks for.
    pub fn wants_person(&self, site: &Site) -> Option<Failure> {
        let url = Url::parse(&self.url).ok().filter(|url| url.scheme().starts_with("http"))?;
        let pages = &site.profile.pages;
        let has_title =
            self.title.as_ref().zip(pages.human_check_title.as_ref()).is_some_and(|(title, of)| of.is_match(title));
        if self.human_check || has_title || pages.human_check.has(url.path()) || (self.status == 403 && !self.editor) {
            return Some(site.human_check());
        }
        // Signing in passes through other hosts.
        (self.signed_out || pages.sign_in.has(url.path()) || url.origin() != site.base.origin())
            .then(|| site.signed_out())
    }

    pub fn is_writing(&self) -> bool {
        self.stop || self.turn.as_ref().is_some_and(|turn| turn.streaming)
    }

    /// What the page says outside its turns.
    pub fn said_by_composer(&self) -> impl Iterator<Item = &String> {
        let banners = self.banners.iter().filter(|banner| banner.place != BannerPlace::InTurn);
        self.notices.iter().chain(banners.map(|banner| &banner.words))
    }

    /// The banners that can be about our turn.
    pub fn said_of_turn(&self) -> impl Iterator<Item = &String> {
        self.banners.iter().filter(|banner| banner.place != BannerPlace::Standing).map(|banner| &banner.words)
    }
}

impl PageProbe {
    pub fn new(site: &Site, page: Page) -> Self {
        let profile = &site.profile;
        Self {
            view: json!({ "selectors": profile.selectors, "drop": profile.markup.drop, "modes": profile.modes, "attributes": profile.attributes, "earlier": null }),
            look: Look::default(),
            changed_at: Instant::now(),
            steady_since: Instant::now(),
            saw_streaming: false,
            last: Glance { seen: String::new(), changes: 0 },
            page,
        }
    }

    /// Calls a page script with the view and `extra` as its argument.
    pub async fn call<R: DeserializeOwned>(&self, function: &str, mut extra: Value) -> Result<R, BrowserError> {
        for (key, value) in self.view.as_object().into_iter().flatten() {
            extra[key] = value.clone();
        }
        self.page.call(function, extra).await
    }

    pub async fn set_files(&self, function: &str, files: &[std::path::PathBuf]) -> Result<bool, BrowserError> {
        self.page.set_files(function, &self.view, files).await
    }

    /// From here on, only what comes after the turns now on the page is ours.
    pub async fn mark_earlier_turns(&mut self) -> Result<()> {
        self.view["earlier"] = self.call("markEarlierTurns", json!({})).await?;
        (self.look.prompt, self.look.turn, self.saw_streaming) = (None, None, false);
        self.last.seen.clear();
        Ok(())
    }

    /// Resolves when the page looks different, or after `most`. `None` while it is between documents.
    pub fn glance(&self, most: Duration) -> BoxFuture<'static, Result<Option<Glance>>> {
        let page = self.page.clone();
        let request = json!({ "view": self.view, "known": self.last.seen, "mostMs": most.as_millis() as u64 });
        async move {
            match page.call("nextLook", request).await {
                Err(BrowserError::Refused { .. }) => Ok(tokio::time::sleep(BETWEEN_DOCUMENTS).map(|()| None).await),
                glance => Ok(Some(glance?)),
            }
        }
        .boxed()
    }

    pub fn take(&mut self, glance: Option<Glance>) -> Result<()> {
        let Some(glance) = glance else {
            (self.look, self.last.seen) = Default::default();
            return Ok(());
        };
        if glance.seen != self.last.seen {
            self.look = serde_json::from_str(&glance.seen).map_err(|error| BrowserError::Script(error.to_string()))?;
            self.saw_streaming |= self.look.turn.as_ref().is_some_and(|turn| turn.streaming);
            self.steady_since = Instant::now();
        }
        if (&glance.seen, glance.changes) != (&self.last.seen, self.last.changes) {
            self.changed_at = Instant::now();
        }
        self.last = glance;
        Ok(())
    }

    pub async fn next(&mut self, most: Duration) -> Result<&Look> {
        let glance = self.glance(most).await?;
        self.take(glance)?;
        Ok(&self.look)
    }

    /// Looks until `wanted` holds. False if it does not within `most`.
    pub async fn wait_for(&mut self, most: Duration, wanted: impl Fn(&Look) -> bool) -> Result<bool> {
        let end = Instant::now() + most;
        let mut step = Duration::ZERO;
        while !wanted(self.next(step).await?) {
            if Instant::now() >= end {
                return Ok(false);
            }
            step = (end - Instant::now()).min(Duration::from_secs(1));
        }
        Ok(true)
    }
}

/// The failure for a control that the page does not have.
pub fn missing(site: &Site, role: &str) -> Failure {
    Code::SiteChanged.because(format!(
        "Nothing on the page matched `{role}` ({}). {} may have changed: update gpt-tools, or mend `selectors.{role}` in sites/{}.json5 in its home folder.",
        site.profile.selector(role).join(", "),
        site.id.title(),
        site.id,
    ))
}
