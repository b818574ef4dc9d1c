//! A third site that is like neither of the real ones: forms for sends, lines for replies, and no API.

use crate::base::failure::{Code, Failure};
use crate::sites::definition::SiteDefinition;
use crate::sites::parts::{Part, render};
use crate::sites::saved::SavedForms;
use crate::sites::*;
use serde_json::Value;
use std::collections::HashMap;

const PROFILE: &str = r#"{
  pages: { new_chat: "/", temporary_chat: "/?unsaved", chat: "/t/{chat}", project: "/p/{project}", project_id: "^/p/(.+)" },
  wire: { send: ["/say"] },
  selectors: {
    editor: ["textarea"], send: [".go"], prompt: [".mine"], turn: [".reply"], body: [".reply"], finished: [".over"],
  },
}"#;

pub static DEFINITION: SiteDefinition = SiteDefinition {
    name: "toy",
    title: "Toy",
    address: "http://127.0.0.1:1",
    highest_effort_names: &[],
    profile: &[PROFILE],
    decoder: || Box::<LineDecoder>::default(),
    account: &Nothing,
    saved_forms: &Nothing,
};

struct Nothing;

impl Account for Nothing {}

impl SavedForms for Nothing {}

#[derive(Default)]
struct LineDecoder {
    expected: TurnIds,
    heard: Vec<u8>,
    is_closed: bool,
}

impl LineDecoder {
    fn after(&self, start: &str) -> Vec<String> {
        String::from_utf8_lossy(&self.heard).lines().filter_map(|line| Some(line.strip_prefix(start)?.into())).collect()
    }
}

impl Decoder for LineDecoder {
    fn request(&self, _path: &str, body: &[u8]) -> Request {
        let mut form: HashMap<_, _> = url::form_urlencoded::parse(body).into_owned().collect();
        let ids = TurnIds { chat: form.remove("talk").filter(|id| !id.is_empty()), ..TurnIds::default() };
        Request::Send(Box::new(Outgoing { ids, text: form.remove("words"), ..Outgoing::default() }))
    }

    fn expect(&mut self, ids: &TurnIds, _is_last: bool) {
        self.expected.learn(ids);
    }

    fn chunk(&mut self, _stream: &str, bytes: &[u8]) {
        self.heard.extend(bytes);
    }

    fn close(&mut self, _stream: &str) {
        self.is_closed = true;
    }

    fn rejection(&self, status: u16, _body: &Value) -> Failure {
        Code::SiteError.because(format!("The site answered HTTP {status}."))
    }

    fn reading(&self) -> Reading {
        match (self.heard.is_empty(), self.after("end").is_empty(), self.is_closed) {
            (true, ..) => Reading::Silent,
            (_, false, _) => Reading::Finished(render(vec![Part::Text(self.fragment())])),
            (.., false) => Reading::Running,
            (.., true) => Reading::Cut,
        }
    }

    fn fragment(&self) -> String {
        self.after("line ").join("\n")
    }

    fn ids(&self) -> TurnIds {
        TurnIds { chat: self.expected.chat.clone().or(self.after("talk ").pop()), ..TurnIds::default() }
    }
}
