//! The status page and what it reads. Nothing here delivers a result or shows a temporary chat.

use super::protocol::Request;
use super::{Front, Snapshot};
use crate::base::failure::{Failure, Result};
use crate::base::{excerpt, files};
use crate::jobs::{Exchange, Picture, split_id};
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Serialize;
use std::sync::Arc;
use tokio::task::block_in_place;

const MOST_PICTURES: usize = 40;
const LARGEST_IMAGE: u64 = 100 << 20;
const MOST_PROMPT_CHARS: usize = 300;

#[derive(Serialize)]
struct Answer {
    id: String,
    temporary: bool,
    prompt: Option<String>,
    text: Option<String>,
    model: Option<String>,
    error: Option<String>,
}

/// One picture through its revisions, oldest first.
#[derive(Serialize)]
struct Series {
    #[serde(skip)]
    group: String,
    versions: Vec<Version>,
}

#[derive(Serialize)]
struct Version {
    subject: String,
    urls: Vec<String>,
}

pub fn routes() -> Router<Arc<Front>> {
    let asset = |kind: &'static str, text: &'static str| get(async move || ([(CONTENT_TYPE, kind)], text));
    Router::new()
        .route("/", asset("text/html; charset=utf-8", include_str!("index.html")))
        .route("/status/page.css", asset("text/css; charset=utf-8", include_str!("page.css")))
        .route("/status/page.js", asset("text/javascript; charset=utf-8", include_str!("page.js")))
        .route("/status/state", get(state))
        .route("/status/answers/{id}", get(answers))
        .route("/status/gallery", get(gallery))
        .route("/status/images/{job}/{number}", get(image))
        .route("/status/show-browser", post(show_browser))
}

async fn state(State(front): State<Arc<Front>>) -> Result<Json<Snapshot>> {
    Snapshot::take(&front).await.map(Json)
}

async fn show_browser(State(front): State<Arc<Front>>) -> Result<Json<bool>> {
    front.ask(Request::ShowBrowser).await.map(Json)
}

async fn answers(State(front): State<Arc<Front>>, Path(id): Path<String>) -> Result<Json<Vec<Answer>>> {
    Ok(Json(exchanges(&front, &id).await?.into_iter().map(Answer::from).collect()))
}

async fn gallery(State(front): State<Arc<Front>>) -> Result<Json<Vec<Series>>> {
    let pictures: Vec<Picture> = front.ask(Request::Pictures { most: MOST_PICTURES }).await?;
    let mut gallery = Vec::<Series>::new();
    for Picture { job, group, subject, images } in pictures {
        let urls = (1..=images.len()).map(|number| format!("/status/images/{job}/{number}")).collect();
        let earlier = gallery.extract_if(.., |series| series.group == group).next();
        let mut series = earlier.unwrap_or(Series { group, versions: Vec::new() });
        series.versions.push(Version { subject, urls });
        gallery.insert(0, series);
    }
    Ok(Json(gallery))
}

async fn image(State(front): State<Arc<Front>>, Path((job, number)): Path<(String, usize)>) -> Response {
    let found = async {
        let mut shown = exchanges(&front, &job).await.ok()?.into_iter().filter(|exchange| !exchange.temporary);
        let done = shown.find(|exchange| exchange.id == job)?.outcome?.result.ok()?;
        let kept = done.images.get(number.checked_sub(1)?)?;
        let bytes = block_in_place(|| files::read(&kept.path, LARGEST_IMAGE)).ok()?;
        // The bytes decide the type, and no type that can hold a script is ever guessed.
        Some(([(CONTENT_TYPE, image::guess_format(&bytes).ok()?.to_mime_type())], bytes))
    };
    found.await.ok_or(StatusCode::NOT_FOUND).into_response()
}

/// The jobs that `id` names, without the rest of their chats.
async fn exchanges(front: &Front, id: &str) -> Result<Vec<Exchange>> {
    let mut all: Vec<Exchange> = front.ask(Request::History { id: id.into() }).await?;
    all.retain(|exchange| exchange.id == id || split_id(&exchange.id).0 == id);
    Ok(all)
}

impl From<Exchange> for Answer {
    fn from(Exchange { id, temporary, prompt, outcome, .. }: Exchange) -> Self {
        let done = outcome.as_ref().and_then(|outcome| outcome.result.as_ref().ok());
        // A failure's message can quote the answer.
        let words = |failure: &Failure| if temporary { failure.code.to_string() } else { failure.to_string() };
        Self {
            id,
            temporary,
            prompt: (!temporary).then(|| excerpt(&prompt, MOST_PROMPT_CHARS)),
            text: done.filter(|_| !temporary).map(|done| done.text.clone()),
            model: done.and_then(|done| done.model.clone()),
            error: outcome.as_ref().and_then(|outcome| outcome.failure()).map(words),
        }
    }
}
