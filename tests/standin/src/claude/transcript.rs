//! A reply as Claude's blocks, which both transports and the stored chat are written from.

use super::tools::Tool;
use crate::{plan::Step, reply::Ending, turn::Turn};

pub const THINKING_SUMMARY: &str = "Weighing the question.";

#[derive(Default)]
pub struct Transcript {
    pub blocks: Vec<Block>,
    pub ending: Option<Ending>,
    pub steps_seen: usize,
}

#[derive(PartialEq)]
pub enum Block {
    Thinking,
    ToolUse(Tool),
    ToolResult(Tool),
    Text { text: String, spans: Vec<Span> },
}

/// The code points that one citation vouches for.
#[derive(PartialEq)]
pub struct Span {
    pub citation: usize,
    pub start: usize,
    pub end: usize,
}

impl Transcript {
    pub fn of(turn: &Turn) -> Self {
        let mut transcript = Self::default();
        for step in turn.steps() {
            transcript.feed(&step);
        }
        transcript
    }

    pub fn feed(&mut self, step: &Step) {
        self.steps_seen += 1;
        match step {
            Step::Thinking => self.blocks.push(Block::Thinking),
            Step::ToolCall => self.blocks.push(Block::ToolUse(Tool::Lookup)),
            Step::ToolResult => self.blocks.push(Block::ToolResult(Tool::Lookup)),
            Step::Files(names) => self
                .blocks
                .extend(Tool::for_files(names.len()).flat_map(|tool| [Block::ToolUse(tool), Block::ToolResult(tool)])),
            Step::Preamble(text) => self.blocks.push(Block::Text { text: text.clone(), spans: Vec::new() }),
            Step::Text(piece) => {
                if !self.is_in_text() {
                    self.blocks.push(Block::Text { text: String::new(), spans: Vec::new() });
                }
                if let Some(Block::Text { text, spans }) = self.blocks.last_mut() {
                    for &citation in &piece.cites {
                        let start = text.chars().count();
                        spans.push(Span { citation, start, end: start + piece.text.chars().count() });
                    }
                    text.push_str(&piece.text);
                }
            }
            Step::End(ending) => self.ending = Some(*ending),
            _ => {}
        }
    }

    pub fn is_in_text(&self) -> bool {
        matches!(self.blocks.last(), Some(Block::Text { .. }))
    }

    /// In words and as the merged app's number. A lost reply never gets one.
    pub fn stop_reason(&self) -> Option<(&'static str, u64)> {
        match self.ending? {
            Ending::Finished => Some(("end_turn", 1)),
            Ending::LengthLimited => Some(("max_tokens", 2)),
            Ending::WaitsForUser => Some(("tool_use", 3)),
            Ending::Refused => Some(("refusal", 4)),
            Ending::Stopped => Some(("user_canceled", 10)),
            Ending::StreamError => Some(("error", 11)),
            Ending::Lost | Ending::ErrorBanner => None,
        }
    }
}
