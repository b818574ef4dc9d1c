//! Reading what the account holds, through the site's own API and from any of its pages. It changes nothing there.

use super::site::Site;
use crate::base::excerpt;
use crate::base::failure::{Code, Failure, Result, Scope};
use crate::browser::{Page, Returned};
use crate::sites::{Answer, Matches, Project, Reading, StoredPrompt, TurnIds, encoded};
use serde::Deserialize;
use serde_json::{Value, json};

const MOST_PAGES_OF_PROJECTS: usize = 40;

/// A prompt of a stored chat and its answer, which is `None` while the site is at work on it.
pub struct StoredTurn {
    pub prompt: String,
    pub answer: Option<Result<Answer>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SignInState {
    SignedIn,
    SignedOut,
    /// Not the same as signed out.
    Unknown,
    Unreachable,
}

/// How much of a stored chat is wanted. Where a site lacks one form, the other is read.
pub enum ChatForm {
    Whole,
    LatestTurns,
}

pub struct AccountReader<'a> {
    pub(super) site: &'a Site,
    pub(super) page: &'a Page,
}

impl AccountReader<'_> {
    pub(super) async fn sign_in(&self) -> SignInState {
        self.page.call("sessionState", &self.site.profile.api).await.unwrap_or(SignInState::Unknown)
    }

    pub async fn read_chat(&self, chat: &str) -> Result<Vec<StoredTurn>> {
        let document = self.stored_chat(chat, ChatForm::Whole).await?;
        let account = self.site.id.account();
        let prompts = account.prompts(&document).ok_or_else(|| not_understood("The stored chat", &document))?;
        let read = |prompt| stored_turn(self.site.id.decoder(), chat, &document, prompt);
        let mut turns = tokio::task::block_in_place(|| Vec::from_iter(prompts.into_iter().map(read)));
        if account.is_partial(&document) {
            turns[0].prompt.insert_str(0, "[Missing here: earlier turns, which the site did not give]\n\n");
        }
        Ok(turns)
    }

    pub(super) async fn stored_chat(&self, chat: &str, form: ChatForm) -> Result<Value> {
        let forms = match form {
            ChatForm::Whole => ["stored_chat", "latest_turns"],
            ChatForm::LatestTurns => ["latest_turns", "stored_chat"],
        };
        let addresses = forms.iter().filter_map(|form| self.site.profile.api[form].as_str());
        let addresses = Vec::from_iter(addresses.map(|address| address.replace("{chat}", &encoded(chat))));
        match self.read_first(&addresses).await {
            (_, (404 | 410, _)) => {
                Err(Code::ChatGone.because("The account has no such chat. It may have been deleted."))
            }
            (_, reply) => self.body_of("The stored chat", reply),
        }
    }

    pub async fn projects(&self) -> Result<Vec<Project>> {
        const WHAT: &str = "The list of projects";
        let listed = self.site.profile.api["projects"].as_array().into_iter().flatten();
        let addresses = Vec::from_iter(listed.filter_map(Value::as_str).map(str::to_owned));
        let (address, mut reply) = self.read_first(&addresses).await;
        let (mut all, mut seen) = (Vec::new(), 0);
        for _ in 0..MOST_PAGES_OF_PROJECTS {
            let body = self.body_of(WHAT, reply)?;
            let page = self.site.id.account().projects(&body, seen).ok_or_else(|| not_understood(WHAT, &body))?;
            all.extend(page.projects);
            seen += page.count;
            let Some(next) = page.next.filter(|_| page.count > 0) else { return Ok(all) };
            let joint = if address.contains('?') { '&' } else { '?' };
            reply = self.read_json(&format!("{address}{joint}{next}"), None).await;
        }
        Err(Code::SiteChanged.because(format!("{WHAT} has no end. Give the project's link instead of its name.")))
    }

    pub async fn search_history(&self, query: &str) -> Result<Matches> {
        const WHAT: &str = "The search of the account's chats";
        let (account, address) = (self.site.id.account(), self.site.profile.api["search"].as_str().unwrap_or_default());
        let body = self.body_of(WHAT, self.read_json(address, Some(account.search_request(query))).await)?;
        account.matches(&body).ok_or_else(|| not_understood(WHAT, &body))
    }

    /// `None` if the site has no record of the account's model and effort where the profile says.
    pub(super) async fn saved_choice(&self) -> Option<Value> {
        let api = &self.site.profile.api;
        let (address, pointer) = (api["settings"].as_str()?, api["saved_choice"].as_str()?);
        let (status, mut settings) = self.read_json(address, None).await;
        settings.pointer_mut(pointer).map(Value::take).filter(|_| status == 200)
    }

    /// With the address that gave the reply.
    async fn read_first<'a>(&self, addresses: &'a [String]) -> (&'a str, (u16, Value)) {
        let mut last = Default::default();
        for address in addresses {
            last = (address.as_str(), self.read_json(address, None).await);
            if !matches!(last, (_, (400 | 404 | 405 | 410 | 422, _))) {
                break;
            }
        }
        last
    }

    fn body_of(&self, what: &str, (status, body): (u16, Value)) -> Result<Value> {
        let unread = format!("{what} could not be read (HTTP {status}).");
        Err(match status {
            200 => return Ok(body),
            0 => Code::NoNetwork.because("The site no longer responds. Check the network."),
            401 => self.site.signed_out(),
            429 => {
                Failure::limit(Scope::Site, None, format!("{unread} The site throttles reads; try again in a minute."))
            }
            500.. => Code::SiteError.because(unread),
            _ => Code::SiteChanged.because(unread),
        })
    }

    pub(super) async fn read_stored(&self, chat: &str) -> (u16, Value) {
        let address = self.site.profile.api["stored_chat"].as_str().unwrap_or_default();
        self.read_json(&address.replace("{chat}", &encoded(chat)), None).await
    }

    async fn read_json(&self, address: &str, query: Option<Value>) -> (u16, Value) {
        let (status, body) = self.fetch(address, query).await;
        (status, serde_json::from_slice(&body).unwrap_or_default())
    }

    /// A GET from inside the page. The status is 0 if there was no response, and only 200 has a body.
    pub(super) async fn get(&self, address: &str) -> (u16, Vec<u8>) {
        self.fetch(address, None).await
    }

    async fn fetch(&self, address: &str, query: Option<Value>) -> (u16, Vec<u8>) {
        let request = json!({ "api": self.site.profile.api, "address": address, "query": query });
        match self.page.call_for_bytes("siteGet", request).await {
            Ok(Returned::Bytes(body)) => (200, body),
            Ok(Returned::Value(status)) => (u16::deserialize(status).unwrap_or_default(), Vec::new()),
            Err(_) => (0, Vec::new()),
        }
    }
}

fn stored_turn(
    mut decoder: Box<dyn crate::sites::Decoder>,
    chat: &str,
    document: &Value,
    stored: StoredPrompt,
) -> StoredTurn {
    decoder.expect(&TurnIds { chat: Some(chat.to_owned()), ..stored.ids }, false);
    decoder.document(document);
    let doubt = match decoder.reading() {
        Reading::Finished(answer) | Reading::Likely(answer) => Ok(Some(answer)),
        Reading::Researching(_) | Reading::Drawing => Ok(None),
        Reading::Failed(failure) => Err(failure),
        _ => Err(Code::Incomplete.because("The site does not show this answer as finished.")),
    };
    // The person may well have stopped an answer and gone on, so its words still belong to the chat.
    let answer = doubt.transpose().map(|answer| match answer {
        Err(failure) if !stored.reply.trim().is_empty() => {
            let mut fragment = Answer { witness: crate::sites::Witness::Stored, ..Answer::default() };
            fragment.markdown.text = format!("{}\n\n[Missing here: the rest of this answer]", stored.reply);
            fragment.warnings.push(failure.message);
            Ok(fragment)
        }
        other => other,
    });
    let attached =
        (!stored.attachments.is_empty()).then(|| format!("\n\n[Attached: {}]", stored.attachments.join(", ")));
    StoredTurn { prompt: format!("{}{}", stored.text, attached.unwrap_or_default()).trim().to_owned(), answer }
}

/// Only the keys are named, since the values are the person's.
fn not_understood(what: &str, body: &Value) -> Failure {
    let keys = Vec::from_iter(body.as_object().into_iter().flat_map(|fields| fields.keys().map(String::as_str)));
    let seen =
        if keys.is_empty() { "no JSON object".into() } else { format!("the keys {}", excerpt(&keys.join(", "), 200)) };
    Code::SiteChanged.because(format!("{what} was not understood. It has {seen}."))
}
