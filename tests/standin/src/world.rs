//! Everything that one site's handlers share.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    sync::{Arc, Mutex},
};

use axum::{
    extract::State,
    http::{HeaderMap, StatusCode, header},
};
use serde_json::Value;
use tokio::sync::{broadcast, watch};

use crate::{
    chatgpt, clock,
    models::{Choice, Offer},
    projects::Listed,
    record::{Received, Sent},
    reply::{Rejection, Reply, Research},
    setup::{Front, Setup, Stored},
    turn::Turn,
    uploads::Uploads,
};

pub type Shared = State<Arc<World>>;

pub struct World {
    pub front: Front,
    pub foreign_url: String,
    pub setup: watch::Sender<Setup>,
    pub received: watch::Sender<Received>,
    pub turns: watch::Sender<Vec<Arc<Turn>>>,
    /// What ChatGPT tells every page of the account.
    pub account_events: broadcast::Sender<Value>,
    /// New chats whose timeline has been asked for once already.
    pub polled_chats: Mutex<HashSet<String>>,
    /// Connections by tab: a reload overlaps two, and is still one page.
    pub tabs: Mutex<HashMap<String, usize>>,
    pub uploads: Uploads,
    /// Each chat keeps its model and effort, whatever the account chooses later.
    pub chat_choices: Mutex<HashMap<String, Choice>>,
    /// The titles of the chats that were made by hand.
    pub titles: Mutex<HashMap<String, String>>,
    /// Whether each chat has research on for its next message.
    chat_research: Mutex<HashMap<String, bool>>,
    deleted_chats: Mutex<HashSet<String>>,
    scripts: Mutex<Vec<(String, VecDeque<Reply>)>>,
    /// The replies to the next sends, whatever they say.
    pub next_replies: Mutex<VecDeque<Reply>>,
    released: watch::Sender<HashSet<String>>,
}

pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

impl World {
    pub fn new(front: Front, setup: Setup, foreign_url: String) -> Self {
        Self {
            front,
            foreign_url,
            setup: watch::Sender::new(setup),
            received: watch::Sender::default(),
            turns: watch::Sender::default(),
            account_events: broadcast::Sender::new(1024),
            polled_chats: Mutex::default(),
            tabs: Mutex::default(),
            uploads: Uploads::default(),
            chat_choices: Mutex::default(),
            titles: Mutex::default(),
            chat_research: Mutex::default(),
            deleted_chats: Mutex::default(),
            scripts: Mutex::default(),
            next_replies: Mutex::default(),
            released: watch::Sender::default(),
        }
    }

    pub fn setup(&self) -> Setup {
        self.setup.borrow().clone()
    }

    pub fn remember(&self, choice: Choice) {
        self.setup.send_modify(|setup| (setup.model, setup.effort) = (Some(choice.model), Some(choice.effort)));
    }

    pub fn chat_choice(&self, id: &str) -> Option<Choice> {
        self.chat_choices.lock().unwrap().get(id).cloned()
    }

    /// `None` for a chat that has not begun.
    pub fn has_research(&self, id: &str) -> Option<bool> {
        self.chat_research.lock().unwrap().get(id).copied()
    }

    pub fn set_research(&self, id: &str, is_on: bool) {
        self.chat_research.lock().unwrap().insert(id.into(), is_on);
    }

    pub fn delete_chat(&self, id: &str) {
        self.chat(id).iter().for_each(|turn| turn.stop());
        self.deleted_chats.lock().unwrap().insert(id.into());
        self.chat_choices.lock().unwrap().remove(id);
        self.turns.send_modify(|turns| turns.retain(|turn| turn.sent.conversation_id != id));
    }

    pub fn script(&self, key: &str, reply: Reply) {
        let mut scripts = self.scripts.lock().unwrap();
        match scripts.iter_mut().find(|(known, _)| known == key) {
            Some((_, replies)) => replies.push_back(reply),
            None => scripts.push((key.into(), [reply].into())),
        }
    }

    /// The longest key wins, so that "item 12" is not answered as "item 1".
    fn reply_to(&self, prompt: &str) -> Reply {
        let mut scripts = self.scripts.lock().unwrap();
        let best = scripts.iter_mut().filter(|(key, _)| prompt.contains(key)).max_by_key(|(key, _)| key.len());
        let scripted = best
            .and_then(|(_, replies)| if replies.len() > 1 { replies.pop_front() } else { replies.front().cloned() });
        scripted.unwrap_or_else(|| Reply::text(format!("Echo: {}", prompt.chars().take(200).collect::<String>())))
    }

    /// A send that the account's state rejects uses up no scripted reply.
    fn reply_for(&self, sent: &Sent) -> Reply {
        let setup = self.setup();
        let offer = Offer(self.front, &setup);
        if self.deleted_chats.lock().unwrap().contains(&sent.conversation_id) {
            return Reply::rejected(Rejection::ChatGone);
        }
        if offer.is_capped(&sent.model) {
            return Reply::rejected(Rejection::UsageCap { resets_in_s: 3600 });
        }
        let next = self.next_replies.lock().unwrap().pop_front();
        self.fitted(next.unwrap_or_else(|| self.reply_to(&sent.prompt)), sent)
    }

    /// A scripted reply as this site can give it.
    pub fn fitted(&self, mut reply: Reply, sent: &Sent) -> Reply {
        reply.model.get_or_insert_with(|| Offer(self.front, &self.setup()).resolve(&sent.model));
        if self.front.is_claude() || sent.guest {
            reply.images = None;
        }
        if !self.front.is_claude() {
            chatgpt::files::link_made_files(&mut reply);
        }
        reply
    }

    pub fn release(&self, gate: &str) {
        self.released.send_modify(|released| released.extend([gate.to_owned()]));
    }

    pub async fn pass_gate(&self, gate: &str) {
        self.received.send_modify(|received| received.gates_reached.push(gate.into()));
        let _ = self.released.subscribe().wait_for(|released| released.contains(gate)).await;
    }

    /// Completes a send with what its request tells, and records it.
    pub fn record(&self, mut sent: Sent, headers: &HeaderMap) -> Sent {
        sent.at_ms = clock::now_ms();
        sent.page_url = headers.get(header::REFERER).and_then(|url| url.to_str().ok()).unwrap_or_default().into();
        let files = sent.uploads.into_iter();
        sent.uploads = files
            .filter_map(|file| if file.id.is_empty() { Some(file) } else { self.uploads.ready(&file.id) })
            .collect();
        if !self.chat(&sent.conversation_id).is_empty() {
            sent.project_id = self.project_id(&sent.conversation_id);
        }
        let project = sent.project_id.as_ref().and_then(|id| Listed::find(self.front, &self.setup(), id));
        sent.project = project.map(|listed| listed.project.name);
        if sent.conversation_id.is_empty() {
            sent.conversation_id = new_id();
            // On ChatGPT research outlasts a page only in a new chat's draft, which a send uses up.
            if !self.front.is_claude() && !sent.temporary && sent.project.is_none() {
                self.setup.send_if_modified(|setup| std::mem::take(&mut setup.research));
            }
        }
        self.received.send_modify(|received| received.sends.push(sent.clone()));
        sent
    }

    /// Records a send and starts its reply.
    pub fn accept(self: &Arc<Self>, sent: Sent, reply_id: String, headers: &HeaderMap) -> Arc<Turn> {
        let sent = self.record(sent, headers);
        let reply = self.reply_for(&sent);
        if reply.rejection.is_none() {
            let choice = Choice::from_wire(self.front, &sent.model, &sent.effort);
            self.chat_choices.lock().unwrap().insert(sent.conversation_id.clone(), choice);
        }
        let turn = self.add_turn(sent, reply, reply_id);
        tokio::spawn(turn.clone().generate(self.clone()));
        turn
    }

    pub fn add_turn(&self, sent: Sent, reply: Reply, reply_id: String) -> Arc<Turn> {
        if reply.rejection.is_none() {
            self.set_research(&sent.conversation_id, sent.research);
        }
        let parent_id = self.chat(&sent.conversation_id).pop().map(|turn| turn.reply_id.clone());
        let runs = self.turns.borrow().iter().filter(|turn| turn.reply.research == Some(Research::Runs)).count();
        let turn = Arc::new(Turn::new(self.front, sent, reply, reply_id, parent_id, runs));
        self.turns.send_modify(|turns| turns.push(turn.clone()));
        turn
    }

    pub fn amend_send(&self, turn: &Turn, change: impl FnOnce(&mut Sent)) {
        self.received.send_modify(|received| {
            if let Some(sent) = received.sends.iter_mut().rfind(|sent| sent.message_id == turn.sent.message_id) {
                change(sent);
            }
        });
    }

    pub fn press_stop(&self, conversation_id: &str) {
        if let Some(turn) = self.chat(conversation_id).pop() {
            self.amend_send(&turn, |sent| sent.stop_pressed = true);
            if turn.ending().is_none() {
                turn.stop();
            }
        }
    }

    pub fn find_turn(&self, wanted: impl Fn(&Turn) -> bool) -> Option<Arc<Turn>> {
        self.turns.borrow().iter().rfind(|turn| wanted(turn)).cloned()
    }

    /// The accepted turns of a chat, oldest first.
    pub fn chat(&self, id: &str) -> Vec<Arc<Turn>> {
        let turns = self.turns.borrow();
        turns.iter().filter(|turn| turn.sent.conversation_id == id && turn.reply.rejection.is_none()).cloned().collect()
    }

    /// A chat as the stored-conversation endpoints may give it.
    pub fn read_stored(&self, id: &str, headers: &HeaderMap) -> Result<Vec<Arc<Turn>>, StatusCode> {
        let is_by_page = headers.contains_key("x-page-request");
        self.received.send_modify(|received| match is_by_page {
            true => received.stored_reads_by_page += 1,
            false => {
                received.stored_reads += 1;
                received.stored_read_times_ms.push(clock::now_ms());
            }
        });
        let (setup, chat) = (self.setup(), self.chat(id));
        if !is_by_page && setup.most_stored_reads.is_some_and(|most| self.received.borrow().stored_reads > most) {
            return Err(StatusCode::TOO_MANY_REQUESTS);
        }
        let is_saved = chat.first().is_some_and(|turn| !turn.sent.temporary && !turn.sent.guest);
        match setup.stored {
            Stored::Throttled if !setup.unknown_wire => Err(StatusCode::TOO_MANY_REQUESTS),
            Stored::Available if is_saved && !setup.unknown_wire => Ok(chat),
            _ => Err(StatusCode::NOT_FOUND),
        }
    }
}
