//! The account's saved chats: those made by hand, their search, and requests to change them.

use std::{collections::HashSet, sync::Arc};

use axum::{
    extract::{Request, State},
    middleware::Next,
    response::Response,
};

use crate::{
    clock,
    models::Offer,
    plan::pieces,
    projects::{Listed, chat_path},
    record::Sent,
    reply::Reply,
    research::Stage,
    turn::Turn,
    world::{Shared, World, new_id},
};

pub const DEFAULT_TITLE: &str = "Stand-in chat";

pub struct Saved {
    pub id: String,
    pub title: String,
    pub project_id: Option<String>,
    pub updated_s: u64,
    turns: Vec<Arc<Turn>>,
}

/// Where a search found its words, when the title lacks them.
pub struct Excerpt {
    pub message_id: String,
    pub text: String,
}

impl Saved {
    /// The id and the text of each message. A report counts as its turn's reply.
    fn messages(&self) -> Vec<(String, String)> {
        let messages = |turn: &Arc<Turn>| {
            let report = turn.run.as_ref().filter(|run| run.stage() == Some(Stage::Done));
            let said = pieces(report.map_or(&turn.reply, |run| &run.report)).into_iter().map(|piece| piece.text);
            let reply = turn.ending().map(|_| (turn.reply_id.clone(), said.collect()));
            [(turn.sent.message_id.clone(), turn.sent.prompt.clone())].into_iter().chain(reply)
        };
        self.turns.iter().flat_map(messages).collect()
    }
}

/// Where the first of the query's words starts, in code points, if `text` has them all.
pub fn position(text: &str, query: &str) -> Option<usize> {
    let (text, query) = (text.to_lowercase(), query.to_lowercase());
    let places: Option<Vec<_>> = query.split_whitespace().map(|word| text.find(word)).collect();
    places?.first().map(|&at| text[..at].chars().count())
}

/// Some items from `start` on, and where the next page starts.
pub fn page<T>(items: Vec<T>, start: usize, limit: usize) -> (Vec<T>, Option<usize>) {
    let next = Some(start.saturating_add(limit)).filter(|&next| next < items.len());
    (items.into_iter().skip(start).take(limit).collect(), next)
}

pub fn cursor(start: usize) -> String {
    format!("page+{start:x}=")
}

/// `None` for a cursor that the site never gave, such as one that was not escaped in an address.
pub fn start_of(cursor: Option<&str>) -> Option<usize> {
    match cursor {
        None | Some("0") => Some(0),
        Some(cursor) => usize::from_str_radix(cursor.strip_prefix("page+")?.strip_suffix('=')?, 16).ok(),
    }
}

impl World {
    pub fn title(&self, id: &str) -> String {
        self.titles.lock().unwrap().get(id).map_or(DEFAULT_TITLE, String::as_str).into()
    }

    pub fn project_id(&self, chat: &str) -> Option<String> {
        self.chat(chat).first().and_then(|turn| turn.sent.project_id.clone())
    }

    /// Stores a finished chat that no page sent, and gives its path.
    pub fn add_chat(&self, title: &str, turns: &[(&str, Reply)], project: Option<&str>) -> Result<String, String> {
        let (id, setup) = (new_id(), self.setup());
        let listed = project.map(|name| Listed::named(self.front, name));
        if listed.as_ref().is_some_and(|listed| Listed::find(self.front, &setup, &listed.id).is_none()) {
            return Err(format!("the setup has no project named {:?}", project.unwrap_or_default()));
        }
        if turns.is_empty() {
            return Err("a chat needs a turn".into());
        }
        let choice = Offer(self.front, &setup).remembered();
        for (index, (prompt, reply)) in turns.iter().enumerate() {
            let sent = Sent {
                prompt: prompt.to_string(),
                model: choice.model.clone(),
                research: reply.research.is_some(),
                project: project.map(String::from),
                project_id: listed.as_ref().map(|listed| listed.id.clone()),
                conversation_id: id.clone(),
                message_id: new_id(),
                at_ms: clock::now_ms() - 1000 * (turns.len() - index) as u64,
                ..Sent::default()
            };
            let reply = self.fitted(reply.clone(), &sent);
            self.add_turn(sent, reply, new_id()).finish_at_once();
        }
        self.chat_choices.lock().unwrap().insert(id.clone(), choice);
        self.titles.lock().unwrap().insert(id.clone(), title.into());
        Ok(chat_path(self.front, listed.as_ref(), &id))
    }

    /// Adds a finished turn that no page sent, as another device would, and gives the id of its reply.
    pub fn continue_chat(&self, id: &str, prompt: &str, reply: Reply) -> String {
        let last = self.chat(id).pop().expect("a chat to continue");
        let sent = Sent { prompt: prompt.into(), message_id: new_id(), at_ms: clock::now_ms(), ..last.sent.clone() };
        let reply = self.fitted(reply, &sent);
        let turn = self.add_turn(sent, reply, new_id());
        turn.finish_at_once();
        turn.reply_id.clone()
    }

    /// The latest first.
    pub fn saved_chats(&self) -> Vec<Saved> {
        let (turns, mut seen) = (self.turns.borrow().clone(), HashSet::new());
        let ids = turns.iter().rev().map(|turn| &turn.sent.conversation_id).filter(|id| seen.insert(*id));
        let saved = |id: &String| {
            let turns = self.chat(id);
            let last = turns.last().filter(|turn| !turn.sent.temporary && !turn.sent.guest)?;
            let (project_id, updated_s) = (last.sent.project_id.clone(), last.sent.at_ms / 1000);
            Some(Saved { id: id.clone(), title: self.title(id), project_id, updated_s, turns })
        };
        ids.filter_map(saved).collect()
    }

    /// Records a request for one page of a search, and gives every match.
    pub fn search(&self, query: &str, excerpt_length: usize) -> Vec<(Saved, Option<Excerpt>)> {
        self.received.send_modify(|received| received.searches.push(query.into()));
        let excerpt = |(message_id, text): (String, String)| {
            let start = position(&text, query)?.saturating_sub(excerpt_length / 4);
            Some(Excerpt { message_id, text: text.chars().skip(start).take(excerpt_length).collect() })
        };
        let found = |chat: Saved| match position(&chat.title, query) {
            Some(_) => Some((chat, None)),
            None => chat.messages().into_iter().find_map(excerpt).map(|excerpt| (chat, Some(excerpt))),
        };
        self.saved_chats().into_iter().filter_map(found).collect()
    }

    pub fn note_write(&self, request: String) {
        self.received.send_modify(|received| received.account_writes.push(request));
    }
}

/// Sees every request, those for which the site has no route too.
pub async fn watch_writes(State(world): Shared, request: Request, next: Next) -> Response {
    let path = request.uri().path();
    let is_about_chats = match path.split('/').skip(1).collect::<Vec<_>>()[..] {
        [.., "completion" | "stop_response" | "init"] => false,
        ["backend-api", "conversation" | "conversations" | "projects" | "gizmos", ..] => true,
        ["api", "organizations", _, kind, ..] => kind == "chat_conversations" || kind.starts_with("projects"),
        _ => false,
    };
    if is_about_chats && !request.method().is_safe() && !request.headers().contains_key("x-page-request") {
        world.note_write(format!("{} {path}", request.method()));
    }
    next.run(request).await
}
