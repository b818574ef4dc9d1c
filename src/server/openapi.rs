//! The OpenAPI description of the plain API, made from the tools' own definitions.

use super::api::LISTED_JOBS;
use super::health::Health;
use super::models::ModelList;
use crate::base::VERSION;
use crate::sites::SiteId;
use crate::tools::{self, Report, TOOLS};
use axum::routing::get;
use axum::{Json, Router};
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

pub fn routes() -> Router {
    Router::new().route("/v1/openapi.json", get(async || Json(description())))
}

fn description() -> Value {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let mut schemas =
        settings.with(|settings| settings.definitions_path = "/components/schemas".into()).into_generator();
    let report = json!({ "application/json": { "schema": schemas.subschema_for::<Report>() } });
    let header = |description, kind| json!({ "description": description, "schema": { "type": kind } });
    let responses = json!({
        "200": { "description": "Done. Some items of a batch may have failed.", "content": report },
        "202": {
            "description": "Still running. For a batch, `items` has those that have ended, each with its `index`.",
            "headers": { "Location": header("Where to wait for the result.", "string") },
            "content": report,
        },
        "default": {
            "description": "Failed, with the reason in `error.code`, or held back.",
            "headers": { "Retry-After": header("Seconds until a limit ends, if that is known.", "integer") },
            "content": report,
        },
    });
    let operation =
        |name: &str, text: &str| json!({ "operationId": name, "description": text, "responses": responses });

    let mut wait = operation("await_job", "Get a job's progress or its result.");
    let of_check_status = tools::find("check_status").map(|tool| tool.schema["properties"].clone()).unwrap_or_default();
    wait["parameters"] = (of_check_status.as_object().into_iter().flatten())
        .filter(|(name, _)| *name != "continuation_id")
        .map(|(name, schema)| json!({ "name": name, "in": "query", "schema": schema }))
        .collect();
    let listed =
        format!("List the calls of all clients, {LISTED_JOBS} to a page. Running and uncollected ones come first.");
    let mut list = operation("list_jobs", &listed);
    list["parameters"] = json!([{ "name": "page", "in": "query", "schema": { "type": "integer", "default": 1 } }]);
    let mut follow = operation("follow_job", "Follow a job until it ends.");
    follow["responses"] = json!({
        "200": {
            "description": "`progress` events with continuation_id, ended, total and message; then a `result` with a Report.",
            "content": { "text/event-stream": { "schema": { "type": "string" } } },
        },
        "default": responses["default"],
    });
    let read = |name: &str, text: &str, schema: Value| {
        let mut read = operation(name, text);
        let found = json!({ "description": "Done.", "content": { "application/json": { "schema": schema } } });
        read["responses"] = json!({ "200": found, "default": responses["default"] });
        json!({ "get": read })
    };
    let health = "Say whether a prompt to each site could be sent now. It opens no site and sends nothing.";
    let listed = json!({ "application/json": { "schema": schemas.subschema_for::<ModelList>() } });
    let mut models = operation("list_models", "List the models and efforts that each account's picker offers.");
    models["parameters"] = json!([{ "name": "site", "in": "query", "schema": schemas.subschema_for::<SiteId>() }]);
    models["responses"] = json!({
        "200": { "description": "At least one site was read. Another may have an `error`.", "content": listed },
        "400": responses["default"],
        "401": responses["default"],
        "403": responses["default"],
        "default": { "description": "No site could be read. Each has its `error`.", "content": listed },
    });
    let id = json!([{ "name": "id", "in": "path", "required": true, "schema": { "type": "string" } }]);
    let mut paths = json!({
        "/v1/models": { "get": models },
        "/v1/jobs": { "get": list },
        "/v1/jobs/{id}": { "parameters": id, "get": wait, "delete": operation("delete_job", "Cancel a job.") },
        "/v1/jobs/{id}/events": { "parameters": id, "get": follow },
        "/v1/health": read("get_health", health, schemas.subschema_for::<Health>().into()),
        "/v1/openapi.json": read("get_description", "Give this description.", json!({ "type": "object" })),
    });
    for tool in TOOLS.iter() {
        let mut call = operation(tool.name, tool.description);
        let is_required = tool.schema.contains_key("required");
        call["requestBody"] =
            json!({ "required": is_required, "content": { "application/json": { "schema": tool.schema } } });
        paths[format!("/v1/tools/{}", tool.name)] = json!({ "post": call });
    }
    json!({
        "openapi": "3.1.0",
        "info": { "title": "gpt-tools", "version": VERSION, "description": env!("CARGO_PKG_DESCRIPTION") },
        "security": [{}, { "token": [] }],
        "paths": paths,
        "components": {
            "schemas": schemas.take_definitions(true),
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
        },
    })
}
