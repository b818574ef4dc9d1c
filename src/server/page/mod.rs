//! The status page: its files, and the routes that it reads. Nothing here delivers a result or shows a temporary chat.

mod markup;
mod reading;

use super::Front;
use super::protocol::Request;
use super::snapshot::{self, ShownCall, ShownJob, Snapshot};
use crate::base::door::Door;
use crate::base::failure::{Code, Failure};
use crate::jobs::{CallDetails, JobDetails, Match, Series};
use crate::sites::SiteId;
use crate::tools::Layout;
use crate::turn::{Checkup, Finding, Proof};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use reading::ShownReading;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::Arc;
use tokio::task::block_in_place;

const CALLS_ON_PAGE: usize = 25;
const MATCHES_ON_PAGE: usize = 25;
const SERIES_ON_PAGE: usize = 12;

macro_rules! assets {
    ($kind:literal: $($name:literal),*) => {
        Router::new()$(.route(concat!("/status/", $name), get(async || ([(CONTENT_TYPE, $kind)], include_str!($name)))))*
    };
}

type Shared = State<Arc<Front>>;
type Result<T> = std::result::Result<T, Refusal>;

/// A failure, in a person's words.
struct Refusal(Failure);

/// One page of a list.
#[derive(Serialize)]
struct ShownPage<Item, Place> {
    items: Vec<Item>,
    /// The `from` of the next page.
    next: Option<Place>,
}

#[derive(Deserialize)]
struct PageQuery<Place> {
    from: Option<Place>,
    #[serde(default)]
    query: String,
}

#[derive(Serialize)]
struct ShownDetails {
    #[serde(flatten)]
    call: ShownCall,
    directory: PathBuf,
    is_joinable: bool,
    jobs: Vec<LabelledJob>,
}

#[derive(Serialize)]
struct LabelledJob {
    #[serde(flatten)]
    job: ShownJob,
    label: String,
}

pub fn routes() -> Router<Arc<Front>> {
    Router::new()
        .route("/", get(async || ([(CONTENT_TYPE, "text/html; charset=utf-8")], include_str!("index.html"))))
        .merge(assets!("image/svg+xml": "icon.svg"))
        .merge(assets!("text/css; charset=utf-8": "page.css", "reader.css"))
        .merge(assets!("text/javascript; charset=utf-8":
            "advice.js", "calls.js", "dom.js", "images.js", "job.js", "page.js", "parts.js", "reader.js", "server.js",
            "sites.js", "usage.js", "work.js"))
        .route("/status/state", get(state))
        .route("/status/calls", get(calls))
        .route("/status/calls/{id}", get(call))
        .route("/status/jobs/{id}", get(job))
        .route("/status/jobs/{id}/images/{number}", get(image))
        .route("/status/matches", get(matches))
        .route("/status/series", get(all_series))
        .route("/status/series/{job}", get(series_of))
        .route("/status/sites/{site}/check", post(check_sign_in))
        .route("/status/show-browser", post(show_browser))
}

async fn state(State(front): Shared) -> Result<Json<Snapshot>> {
    Ok(Json(Snapshot::take(&front).await?))
}

/// Pages go by the calls' numbers, so that an older one stays as it is while new calls come.
async fn calls(State(front): Shared, Query(paging): Query<PageQuery<i64>>) -> Result<Json<ShownPage<ShownCall, i64>>> {
    let calls = snapshot::calls(&front, paging.from, CALLS_ON_PAGE + 1).await?;
    Ok(ShownPage::of(calls, CALLS_ON_PAGE, |last| last.line.head.number))
}

async fn matches(
    State(front): Shared,
    Query(paging): Query<PageQuery<usize>>,
) -> Result<Json<ShownPage<Match, usize>>> {
    let skip = paging.from.unwrap_or_default();
    let matches = front.ask(Request::Search { query: paging.query, skip, most: MATCHES_ON_PAGE + 1 }).await?;
    Ok(ShownPage::of(matches, MATCHES_ON_PAGE, |_| skip + MATCHES_ON_PAGE))
}

async fn all_series(
    State(front): Shared,
    Query(paging): Query<PageQuery<usize>>,
) -> Result<Json<ShownPage<Series, usize>>> {
    let skip = paging.from.unwrap_or_default();
    let series = front.ask(Request::AllSeries { skip, most: SERIES_ON_PAGE + 1 }).await?;
    Ok(ShownPage::of(series, SERIES_ON_PAGE, |_| skip + SERIES_ON_PAGE))
}

async fn series_of(State(front): Shared, Path(job): Path<String>) -> Result<Json<Series>> {
    Ok(Json(front.ask(Request::SeriesOf { job }).await?))
}

async fn call(State(front): Shared, Path(id): Path<String>) -> Result<Json<ShownDetails>> {
    let CallDetails { line, plan, jobs, is_joinable } = front.ask(Request::CallDetails { id }).await?;
    let mut entries = Layout::deserialize(&plan.layout).unwrap_or_default().entries.into_iter();
    let labelled = jobs.into_iter().map(|job| LabelledJob {
        // A label can be a part of the prompt, and an item that was refused is not marked as temporary.
        label: entries.next().filter(|_| !line.is_temporary).unwrap_or_default().label,
        job: job.into(),
    });
    Ok(Json(ShownDetails { jobs: labelled.collect(), call: line.into(), directory: plan.directory, is_joinable }))
}

async fn job(State(front): Shared, Path(id): Path<String>) -> Result<Json<Option<ShownReading>>> {
    let details: Option<JobDetails> = front.ask(Request::JobDetails { id }).await?;
    Ok(Json(block_in_place(|| details.map(ShownReading::from))))
}

async fn image(State(front): Shared, Path((id, number)): Path<(String, usize)>) -> Response {
    let found = async {
        let details: Option<JobDetails> = front.ask(Request::JobDetails { id }).await.ok()?;
        let done = details?.outcome?.result.ok()?;
        let kept = done.images.get(number.checked_sub(1)?)?;
        let bytes = block_in_place(|| reading::image_bytes(&kept.path))?;
        // The bytes decide the type, and no type that can hold a script is ever guessed.
        Some(([(CONTENT_TYPE, image::guess_format(&bytes).ok()?.to_mime_type())], bytes))
    };
    found.await.ok_or(StatusCode::NOT_FOUND).into_response()
}

/// Opens the site, and sends nothing. Gives the reason if that did not settle whether it is signed in.
async fn check_sign_in(State(front): Shared, Path(site): Path<SiteId>) -> Result<Json<Option<String>>> {
    let findings: Vec<Finding> = front.ask_site(Request::Check { site, checkup: Checkup::default() }).await?;
    match findings.into_iter().next().map(|sign_in| sign_in.outcome) {
        Some(Ok(Proof::Lacking(reason))) => Ok(Json(Some(reason))),
        Some(Err(failure)) if failure.code != Code::SignedOut => Err(failure.into()),
        _ => Ok(Json(None)),
    }
}

async fn show_browser(State(front): Shared) -> Result<Json<bool>> {
    Ok(Json(front.ask(Request::ShowBrowser).await?))
}

impl<Item, Place> ShownPage<Item, Place> {
    /// `items` has one too many if there is another page.
    fn of(mut items: Vec<Item>, size: usize, place_after: impl FnOnce(&Item) -> Place) -> Json<Self> {
        let has_more = items.len() > size;
        items.truncate(size);
        Json(Self { next: items.last().filter(|_| has_more).map(place_after), items })
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self(failure.worded(Door::CommandLine))
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let is_mistake = self.0.code == Code::BadInput;
        (if is_mistake { StatusCode::BAD_REQUEST } else { StatusCode::SERVICE_UNAVAILABLE }, self.0.message)
            .into_response()
    }
}
