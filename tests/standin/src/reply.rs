//! What a test tells a site to answer.

use serde::{Deserialize, Serialize};

use crate::{file::File, png};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reply {
    /// Markdown, in which `{{cite:N}}` cites `citations[N]`.
    pub text: String,
    pub citations: Vec<Citation>,
    /// Spread evenly over the reply's steps, which always lie a few milliseconds apart.
    pub duration_ms: u64,
    pub model: Option<String>,
    pub images: Option<Images>,
    pub files: Vec<File>,
    pub gate: Option<Gate>,
    /// Interim text, followed by a tool call during which the stop button is missing.
    pub preamble: Option<String>,
    pub thinking: bool,
    pub tool_call: bool,
    pub shape: Shape,
    pub transport: Transport,
    pub ending: Ending,
    pub rejection: Option<Rejection>,
    pub image_cap: bool,
    pub exceeded_limit: bool,
    pub throttle_dialog: bool,
    pub code_gap: bool,
    /// The send is accepted and answered, but its connection closes before the response's first byte.
    pub hangs_up: bool,
    /// With it, `text`, `citations`, `duration_ms`, `gate` and `ending` are those of a research run.
    pub research: Option<Research>,
    /// Claude ends the turn after its notice, and the report joins the stored reply later.
    pub ends_stream_early: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Research {
    Runs,
    Capped,
}

impl Reply {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// An image turn with no closing message.
    pub fn images(images: Images) -> Self {
        Self { images: Some(images), ..Self::default() }
    }

    /// The image tool runs and gives nothing; the assistant says `text`.
    pub fn image_refusal(text: impl Into<String>) -> Self {
        Self { images: Some(Images { count: 0, ..Images::default() }), ..Self::text(text) }
    }

    pub fn image_cap() -> Self {
        let text = "You've hit the Plus plan limit for image generation requests. \
                    You can create more images when the limit resets in 3 hours and 36 minutes.";
        Self { image_cap: true, ..Self::image_refusal(text) }
    }

    pub fn research(report: impl Into<String>) -> Self {
        Self { research: Some(Research::Runs), ..Self::text(report) }
    }

    pub fn research_cap() -> Self {
        Self { research: Some(Research::Capped), ..Self::default() }
    }

    pub fn rejected(rejection: Rejection) -> Self {
        Self { rejection: Some(rejection), ..Self::default() }
    }

    pub fn citing(mut self, title: &str, url: &str) -> Self {
        self.citations.push(Citation { title: title.into(), url: url.into() });
        self
    }

    pub fn with_file(mut self, name: &str, content: impl Into<Vec<u8>>) -> Self {
        self.files.push(File::new(name, content));
        self
    }

    pub fn gated(self, name: &str, at: GatePoint) -> Self {
        Self { gate: Some(Gate { name: name.into(), at }), ..self }
    }

    pub fn after_preamble(self, preamble: &str) -> Self {
        Self { preamble: Some(preamble.into()), ..self }
    }

    pub fn lasting(self, duration_ms: u64) -> Self {
        Self { duration_ms, ..self }
    }

    pub fn shaped(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }

    pub fn over(self, transport: Transport) -> Self {
        Self { transport, ..self }
    }

    pub fn ending(self, ending: Ending) -> Self {
        Self { ending, ..self }
    }

    pub fn hanging_up(self) -> Self {
        Self { hangs_up: true, ..self }
    }

    pub(crate) fn uses_tool(&self) -> bool {
        self.tool_call || self.preamble.is_some() || !self.citations.is_empty()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Citation {
    pub title: String,
    pub url: String,
}

impl Citation {
    /// What the pill shows.
    pub(crate) fn site_name(&self) -> &str {
        self.url.split('/').nth(2).unwrap_or(&self.url).trim_start_matches("www.")
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Images {
    pub count: usize,
    pub width: u32,
    pub height: u32,
    /// Noise does not compress: the file takes three bytes a pixel.
    pub noisy: bool,
    /// Different seeds give different pictures.
    pub seed: u64,
    /// The stream ends first, and the images come over the account socket.
    pub asynchronous: bool,
    /// Download URLs point to another origin.
    pub foreign: bool,
}

impl Default for Images {
    fn default() -> Self {
        Self { count: 1, width: 512, height: 384, noisy: false, seed: 0, asynchronous: false, foreign: false }
    }
}

impl Images {
    /// The exact bytes of a final image.
    pub fn png(&self, index: usize) -> Vec<u8> {
        png::picture(self.width, self.height, self.noisy, self.seed.wrapping_mul(1000).wrapping_add(index as u64))
    }

    /// As large as the final image, so that size alone does not tell them apart.
    pub(crate) fn preview_png(&self) -> Vec<u8> {
        png::picture(self.width, self.height, false, u64::MAX)
    }
}

/// Holds a reply until the test releases `name`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gate {
    pub name: String,
    #[serde(default)]
    pub at: GatePoint,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GatePoint {
    /// The send is accepted and nothing is said yet.
    Start,
    /// After the preamble and the tool call, before the tool's result.
    Tool,
    /// After half the text, or after the first preview of an image turn.
    #[default]
    Halfway,
    /// After the first final image.
    FirstImage,
    /// Everything is said, but the end is not marked.
    End,
}

/// How ChatGPT lays out an answer. Claude ignores it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    #[default]
    Plain,
    MergedFragments,
    Snapshot,
    Dil,
    /// An A/B choice between the reply's text and this one.
    Choice(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Transport {
    #[default]
    Direct,
    SocketHandoff,
    ResumeHandoff,
    CutAndResumed,
    CutAndStored,
}

impl Transport {
    pub(crate) fn is_cut(self) -> bool {
        matches!(self, Self::CutAndResumed | Self::CutAndStored)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    #[default]
    Finished,
    Refused,
    LengthLimited,
    WaitsForUser,
    Stopped,
    /// The connection breaks and the reply finishes nowhere.
    Lost,
    /// As `Lost`, and the page shows an error.
    ErrorBanner,
    StreamError,
}

impl Ending {
    pub(crate) fn comes_halfway(self) -> bool {
        self.breaks_connection() || matches!(self, Self::Stopped | Self::StreamError)
    }

    pub(crate) fn breaks_connection(self) -> bool {
        matches!(self, Self::Lost | Self::ErrorBanner)
    }
}

/// The send reaches the server and starts no reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rejection {
    ServerError,
    Overloaded,
    TooLarge,
    Challenge,
    UsageCap { resets_in_s: u64 },
    UnusualActivity,
    FailedAck,
    ChatGone,
}
