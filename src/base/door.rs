//! The ways in, and what each calls the things that a caller can do.

use super::next_step::NextStep;

/// How long a caller with no limit of its own is told to wait.
pub const SUGGESTED_WAIT_SECONDS: f64 = 600.0;

/// The arguments that the command line sets. Any other can come only from a batch's file, under its own name.
pub const FLAGS: [(&str, &str); 21] = [
    ("aspect_ratio", "--aspect-ratio"),
    ("continuation_id", "--continue"),
    ("edit", "--edit"),
    ("fallback", "--fallback"),
    ("filename_prefix", "--name"),
    ("files", "--file"),
    ("json_schema", "--schema"),
    ("model", "--model"),
    ("models", "--model"),
    ("output_file", "--output"),
    ("output_json", "--json"),
    ("page", "--page"),
    ("project", "--project"),
    ("prompt_file", "--prompt-file"),
    ("provider", "--provider"),
    ("reasoning_effort", "--effort"),
    ("save_dir", "--dir"),
    ("temporary_chat", "--temporary"),
    ("timeout_ms", "--timeout-ms"),
    ("use_websearch", "--search"),
    ("wait_for_reset", "--wait-for-reset"),
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Door {
    Mcp,
    Http,
    /// Also wherever else a person reads: the status page, a log or a sheet.
    #[default]
    CommandLine,
}

impl Door {
    pub fn sentence(self, step: &NextStep) -> String {
        let (repeat, name) = (self.repeating(), |key| self.argument(key));
        match step {
            NextStep::Collect(id) => {
                format!("To collect it, {}, or {repeat}. Neither sends it again.", self.awaiting(id))
            }
            NextStep::LookAgain(id) => {
                format!("To look in its chat again, {}. If you {repeat}, it is asked anew.", self.getting(id))
            }
            NextStep::WriteAgain(id) => format!("Once that is mended, {} or {repeat} to write it.", self.getting(id)),
            NextStep::ReadKept(id) => format!("To read what was kept, {}.", self.getting(id)),
            NextStep::AwaitResult(id) => format!("For its result, {}.", self.awaiting(id)),
            NextStep::Repeat => format!("To collect what was sent and send what was not, {repeat}."),
            NextStep::ListJobs => {
                let list = self.pick("call check_status with no id", "request `GET /v1/jobs`", "run `gpt-tools jobs`");
                format!("To list recent jobs, {list}.")
            }
            NextStep::StartNewChat => format!("To start a new chat, ask without {}.", name("continuation_id")),
            NextStep::AskForRest(id) => {
                format!("For the rest, {} and a prompt that says to go on.", self.continuing("chat", "ask", id))
            }
            NextStep::AnswerAboutImage(id) => format!(
                "If that is a question, {} and your answer as the prompt.",
                self.continuing("gpt_image_gen", "image", id)
            ),
            NextStep::AnswerAboutResearch(id) => format!(
                "If that is a question, {} and your answer as the {}. Give any {} again.",
                self.continuing("deep_research", "research", id),
                self.pick("query", "query", "prompt"),
                name("output_file")
            ),
            NextStep::AskForImage => format!("For an image, {}.", self.using("gpt_image_gen", "image")),
            NextStep::CarryToOtherSite => format!(
                "To carry it to another site, {} with the same {}.",
                self.using("conversation", "consensus"),
                name("continuation_id")
            ),
            NextStep::ShortenChat if self == Self::CommandLine => self.sentence(&NextStep::StartNewChat),
            NextStep::ShortenChat => format!("To shorten it, {}.", self.using("summarize_conversation", "")),
            NextStep::WaitForReset => format!(
                "Ask again after retry_at, or {} to wait until then.",
                self.pick("pass `wait_for_reset: true`", "send `\"wait_for_reset\": true`", "add `--wait-for-reset`")
            ),
            NextStep::AllowMoreTime => format!("For long answers, raise {}.", name("timeout_ms")),
            NextStep::ByPerson(clause) => match self {
                Self::Mcp => format!("Ask the user to {clause}."),
                Self::Http => format!("On the server's machine, {clause}."),
                Self::CommandLine => format!("{}.", capitalized(clause)),
            },
        }
    }

    /// An argument of a tool, as this door's caller gave it.
    pub fn argument(self, key: &str) -> String {
        match (self, key, FLAGS.iter().find(|(known, _)| *known == key)) {
            (Self::CommandLine, "prompt" | "query", _) => "the prompt".into(),
            (Self::CommandLine, "requests", _) => "the batch".into(),
            (Self::CommandLine, _, Some((_, flag))) => format!("`{flag}`"),
            _ => format!("`{key}`"),
        }
    }

    /// `words` are all ours, and have the names of arguments between backticks.
    pub fn naming_arguments(self, words: &str) -> String {
        let named = |(at, part): (usize, &str)| if at % 2 == 1 { self.argument(part) } else { part.to_owned() };
        capitalized(&String::from_iter(words.split('`').enumerate().map(named)))
    }

    /// The exact request that waits for a job.
    pub fn wait_for(self, id: &str, seconds: f64) -> String {
        self.pick(
            format!("check_status(continuation_id=\"{id}\", wait_seconds={seconds})"),
            format!("GET /v1/jobs/{id}?wait_seconds={seconds}"),
            format!("gpt-tools jobs {id} --wait"),
        )
    }

    /// A clause that asks for a job's result as it is now.
    pub fn getting(self, id: &str) -> String {
        self.pick(
            format!("call check_status with continuation_id {id}"),
            format!("request `GET /v1/jobs/{id}`"),
            format!("run `gpt-tools jobs {id}`"),
        )
    }

    /// A clause that asks for another page of a list.
    pub fn turning_to(self, page: usize) -> String {
        self.pick(
            format!("call again with `page: {page}`"),
            format!("ask again with {page} as `page`"),
            format!("add `--page {page}`"),
        )
    }

    pub fn repeating(self) -> &'static str {
        self.pick("repeat the same call", "send the same request again", "run the same command again")
    }

    fn awaiting(self, id: &str) -> String {
        match self {
            // A client's own limit cuts the wait short, so no number is right for all of them.
            Self::Mcp => format!("{} and wait_seconds", self.getting(id)),
            Self::Http => format!("request `{}`", self.wait_for(id, SUGGESTED_WAIT_SECONDS)),
            Self::CommandLine => format!("run `{}`", self.wait_for(id, SUGGESTED_WAIT_SECONDS)),
        }
    }

    fn using(self, tool: &str, command: &str) -> String {
        self.pick(
            format!("call {tool}"),
            format!("request `POST /v1/tools/{tool}`"),
            format!("run `gpt-tools {command}`"),
        )
    }

    fn continuing(self, tool: &str, command: &str, id: &str) -> String {
        let with_id = self.pick(
            format!("continuation_id {id}"),
            format!("`\"continuation_id\": \"{id}\"`"),
            format!("`--continue {id}`"),
        );
        format!("{} with {with_id}", self.using(tool, command))
    }

    fn pick<T>(self, mcp: T, http: T, command_line: T) -> T {
        match self {
            Self::Mcp => mcp,
            Self::Http => http,
            Self::CommandLine => command_line,
        }
    }
}

fn capitalized(words: &str) -> String {
    let mut characters = words.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}
