//! A reply as Claude's blocks, which both transports and the stored chat are written from.

use super::tools::Tool;
use crate::{
    plan::Step,
    reply::Ending,
    research::{RESEARCH_CLOSING, Run, Stage},
    turn::Turn,
};

pub const THINKING_SUMMARY: &str = "Weighing the question.";

#[derive(Default)]
pub struct Transcript {
    pub blocks: Vec<Block>,
    pub ending: Option<Ending>,
    pub steps_seen: usize,
    stages: Vec<Stage>,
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
        if transcript.ending.is_some() {
            let late = turn.run.iter().flat_map(Run::history).skip(transcript.stages.len());
            late.for_each(|(stage, _)| transcript.reach(stage));
        }
        transcript
    }

    fn reach(&mut self, stage: Stage) {
        self.stages.push(stage);
        if stage == Stage::Done {
            self.blocks.retain(|block| *block != Block::ToolUse(Tool::HalfReport));
        }
        self.blocks.extend(match stage {
            Stage::Planned => vec![Block::ToolUse(Tool::Launch), Block::ToolResult(Tool::Launch)],
            Stage::Refused => vec![Block::ToolUse(Tool::Launch), Block::ToolResult(Tool::FailedLaunch)],
            Stage::Working(_) => Vec::new(),
            Stage::Writing => vec![Block::ToolUse(Tool::HalfReport)],
            Stage::Done => {
                let closing = Block::Text { text: RESEARCH_CLOSING.into(), spans: Vec::new() };
                vec![Block::ToolUse(Tool::Report), Block::ToolResult(Tool::Report), closing]
            }
            Stage::Failed => vec![Block::ToolResult(Tool::FailedLaunch)],
        });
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
            Step::Run(stage) => self.reach(*stage),
            Step::End(ending) => self.ending = Some(*ending),
            _ => {}
        }
    }

    pub fn is_in_text(&self) -> bool {
        matches!(self.blocks.last(), Some(Block::Text { .. }))
    }

    /// In words and as the merged app's number. A lost reply never gets one, nor does a half-written report.
    pub fn stop_reason(&self) -> Option<(&'static str, u64)> {
        match self.ending.filter(|_| self.stages.last() != Some(&Stage::Writing))? {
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
