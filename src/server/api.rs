//! Plain HTTP for pipelines: every tool and every job, as typed JSON.

use super::health::Health;
use super::models::ModelList;
use super::oversized::{self, LARGEST_MESSAGE};
use super::{Front, Receipt, Update};
use crate::base::door::Door;
use crate::base::failure::{Code, Failure, bad_input};
use crate::jobs::is_unknown_id;
use crate::sites::SiteId;
use crate::tools::clients::Client;
use crate::tools::{self, ListPage, Report, ToolResult};
use axum::body::{Body, to_bytes};
use axum::extract::{Path, Query, State};
use axum::http::header::{CONTENT_TYPE, LOCATION, RETRY_AFTER};
use axum::http::{HeaderValue, Method, StatusCode, Uri};
use axum::middleware::map_response;
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures::channel::mpsc::unbounded;
use futures::{Stream, StreamExt, stream};
use jiff::Timestamp;
use serde_json::{Map, Value, json};
use std::sync::Arc;

pub const LISTED_JOBS: usize = 100;
/// `check_status` has no way to say "until it ends".
const A_YEAR_IN_SECONDS: u32 = 365 * 24 * 3_600;

type Arguments = Map<String, Value>;

enum News {
    Progress(Update),
    Ended(Box<(ToolResult, Receipt)>),
}

pub fn routes() -> Router<Arc<Front>> {
    Router::new()
        .route("/v1/tools/{name}", post(call_tool))
        .route("/v1/jobs", get(list_jobs))
        .route("/v1/jobs/{id}", get(await_job).delete(cancel_job))
        .route("/v1/jobs/{id}/events", get(follow_job))
        .route("/v1/models", get(list_models))
        .route("/v1/health", get(async |State(front): State<Arc<Front>>| Health::of(&front).await.map(Json)))
        .route_layer(map_response(refusal_as_json))
}

/// The library words in plain text what it cannot read of a path or a query.
async fn refusal_as_json(response: Response) -> Response {
    let is_json = response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == "application/json");
    if is_json || response.status() != StatusCode::BAD_REQUEST {
        return response;
    }
    let words = to_bytes(response.into_body(), LARGEST_MESSAGE).await.unwrap_or_default();
    bad_input(format!("{}.", String::from_utf8_lossy(&words))).into_response()
}

pub async fn unknown_route(uri: Uri) -> (StatusCode, Failure) {
    let words = format!("There is nothing at {}. `GET /v1/openapi.json` lists the routes.", uri.path());
    (StatusCode::NOT_FOUND, bad_input(words))
}

pub async fn wrong_method(method: Method, uri: Uri) -> (StatusCode, Failure) {
    let words = format!("{} does not take {method}. The Allow header names the methods that it takes.", uri.path());
    (StatusCode::METHOD_NOT_ALLOWED, bad_input(words))
}

/// The content type is ignored, because `curl -d` calls everything a form. A disconnect drops this future, and so the call.
async fn call_tool(State(front): State<Arc<Front>>, Path(name): Path<String>, body: Body) -> Response {
    if let Err(unknown) = tools::find(&name) {
        return (StatusCode::NOT_FOUND, unknown).into_response();
    }
    let Ok(bytes) = to_bytes(body, LARGEST_MESSAGE).await else {
        return (StatusCode::PAYLOAD_TOO_LARGE, oversized::too_long()).into_response();
    };
    if let Err(failure) = oversized::check(&bytes) {
        return failure.into_response();
    }
    let arguments = serde_json::from_slice(if bytes.trim_ascii().is_empty() { b"{}" } else { &bytes });
    drop(bytes);
    match arguments {
        Ok(arguments) => respond(front.call(&name, arguments, Client::HTTP, &drop).await),
        Err(error) => bad_input(format!("The body must be a JSON object of arguments: {error}.")).into_response(),
    }
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Paging {
    page: Option<usize>,
}

async fn list_jobs(State(front): State<Arc<Front>>, Query(paging): Query<Paging>) -> Result<Json<Report>, Failure> {
    Ok(Json(front.list(None, ListPage::new(paging.page, LISTED_JOBS)?, Door::Http).await?.report))
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct OneSite {
    site: Option<SiteId>,
}

async fn list_models(State(front): State<Arc<Front>>, Query(only): Query<OneSite>) -> Response {
    let list = ModelList::read(&front, only.site, Door::Http).await;
    (list.failure().map_or(StatusCode::OK, |failure| status_of(failure.code)), Json(list)).into_response()
}

async fn await_job(
    State(front): State<Arc<Front>>,
    Path(id): Path<String>,
    Query(query): Query<Arguments>,
) -> Response {
    respond_about(&id, call_about(&front, "check_status", &id, query, &drop).await)
}

async fn cancel_job(State(front): State<Arc<Front>>, Path(id): Path<String>) -> Response {
    respond_about(&id, call_about(&front, "cancel_job", &id, Map::new(), &drop).await)
}

async fn follow_job(State(front): State<Arc<Front>>, Path(id): Path<String>) -> Response {
    let ((sender, news), job) = (unbounded(), id.clone());
    let call = stream::once(async move {
        let arguments = Map::from_iter([("wait_seconds".into(), A_YEAR_IN_SECONDS.into())]);
        let on_update = |update| _ = sender.unbounded_send(News::Progress(update));
        let ended = call_about(&front, "check_status", &job, arguments, &on_update).await;
        _ = sender.unbounded_send(News::Ended(Box::new(ended)));
    });
    // The call is part of the stream, so that it is dropped with the connection.
    let mut news = stream::select(news, call.filter_map(async |()| None)).boxed();
    let first = match news.next().await {
        Some(News::Ended(ended)) if ended.0.report.whole.continuation_id.is_none() => {
            return respond_about(&id, *ended);
        }
        first => first,
    };
    let events = stream::iter(first).chain(news).flat_map(|news| match news {
        News::Progress(Update { id, ended, total, message, .. }) => {
            let progress = json!({ "continuation_id": id, "ended": ended, "total": total, "message": message });
            stream::iter([Event::default().event("progress").json_data(progress)]).left_stream()
        }
        News::Ended(ended) => {
            let (result, receipt) = *ended;
            // A line break in an event's data would split it, and JSON taken from an answer has them.
            let line = serde_json::to_string(&result.report).unwrap_or_default().replace(['\r', '\n'], "");
            hand_over(Ok(Event::default().event("result").data(line)), receipt).right_stream()
        }
    });
    Sse::new(events).into_response()
}

async fn call_about(
    front: &Front,
    tool: &str,
    id: &str,
    mut arguments: Arguments,
    on_update: &(dyn Fn(Update) + Sync),
) -> (ToolResult, Receipt) {
    arguments.insert("continuation_id".into(), id.into());
    front.call(tool, arguments, Client::HTTP, on_update).await
}

fn respond_about(id: &str, ended: (ToolResult, Receipt)) -> Response {
    match &ended.0.report.whole.error {
        Some(failure) if is_unknown_id(failure, id) => (StatusCode::NOT_FOUND, respond(ended)).into_response(),
        _ => respond(ended),
    }
}

fn respond((ToolResult { report, .. }, receipt): (ToolResult, Receipt)) -> Response {
    let body = serde_json::to_string(&report).map(|json| json + "\n");
    let mut response =
        ([(CONTENT_TYPE, "application/json")], Body::from_stream(hand_over(body, receipt))).into_response();
    let failure = report.whole.error.as_ref();
    *response.status_mut() = match report.status {
        tools::State::Done => StatusCode::OK,
        tools::State::Running => StatusCode::ACCEPTED,
        tools::State::Held => StatusCode::CONFLICT,
        tools::State::Failed => status_of(failure.map_or(Code::Internal, |failure| failure.code)),
    };
    if let Some(time) = failure.and_then(|failure| failure.retry_at) {
        let seconds = time.duration_since(Timestamp::now()).as_secs_f64().ceil() as u64;
        response.headers_mut().insert(RETRY_AFTER, seconds.into());
    }
    if let Some(id) = report.whole.continuation_id.filter(|_| report.status == tools::State::Running)
        && let Ok(path) = HeaderValue::try_from(format!("/v1/jobs/{id}"))
    {
        response.headers_mut().insert(LOCATION, path);
    }
    response
}

/// Confirms once the connection has taken `result`, and before the response ends: a repeat after that is a new call.
fn hand_over<T>(result: T, receipt: Receipt) -> impl Stream<Item = T> {
    let confirmed = stream::once(async { tokio::spawn(receipt.confirm()).await });
    stream::iter([result]).chain(confirmed.filter_map(async |_| None))
}

fn status_of(code: Code) -> StatusCode {
    match code {
        Code::BadInput => StatusCode::BAD_REQUEST,
        Code::Cancelled | Code::OwnerConflict => StatusCode::CONFLICT,
        Code::ChatGone => StatusCode::GONE,
        Code::ModelUnavailable | Code::Refused => StatusCode::UNPROCESSABLE_ENTITY,
        Code::RateLimited | Code::OverBudget => StatusCode::TOO_MANY_REQUESTS,
        Code::Internal | Code::WriteFailed => StatusCode::INTERNAL_SERVER_ERROR,
        Code::SiteError | Code::SiteChanged | Code::Incomplete | Code::InvalidJson | Code::InvalidPatch => {
            StatusCode::BAD_GATEWAY
        }
        Code::NotSent | Code::Unconfirmed => StatusCode::BAD_GATEWAY,
        Code::SignedOut | Code::NeedsHuman | Code::AccountWarning => StatusCode::SERVICE_UNAVAILABLE,
        Code::NoBrowser | Code::NoDisplay | Code::NoNetwork | Code::BrowserLost => StatusCode::SERVICE_UNAVAILABLE,
        Code::TimedOut => StatusCode::GATEWAY_TIMEOUT,
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        respond((ToolResult::failed(&self, Door::Http), Receipt::default()))
    }
}
