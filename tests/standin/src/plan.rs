//! Turns a scripted reply into the steps that every wire format then encodes.

use serde::Serialize;

use crate::{
    reply::{Ending, GatePoint, Reply},
    research::Stage,
};

const TEXT_PIECES: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "step", content = "with", rename_all = "snake_case")]
pub enum Step {
    Begin,
    Thinking,
    Preamble(String),
    ToolCall,
    ToolResult,
    /// The tools that make the files of these names.
    Files(Vec<String>),
    ImageCall,
    Preview(usize),
    Image(usize),
    Text(Piece),
    Run(Stage),
    /// Where a stream is cut or recycled.
    Midpoint,
    /// Only in a plan, never in a turn's log.
    Gate(GatePoint),
    End(Ending),
}

/// Some text, and the citations that follow it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Piece {
    pub text: String,
    pub cites: Vec<usize>,
}

pub fn plan(reply: &Reply) -> Vec<Step> {
    let mut steps = vec![Step::Begin, Step::Gate(GatePoint::Start)];
    steps.extend(reply.thinking.then_some(Step::Thinking));
    steps.extend(reply.preamble.clone().map(Step::Preamble));
    if reply.uses_tool() {
        steps.extend([Step::ToolCall, Step::Gate(GatePoint::Tool), Step::ToolResult]);
    }
    if !reply.files.is_empty() {
        steps.push(Step::Files(reply.files.iter().map(|file| file.name.clone()).collect()));
    }
    if reply.images.is_some() {
        steps.extend([Step::ImageCall, Step::Gate(GatePoint::Tool)]);
    }

    let mut body = Vec::new();
    for index in 0..reply.images.map_or(0, |images| images.count) {
        body.extend([Step::Preview(index), Step::Image(index)]);
        body.extend((index == 0).then_some(Step::Gate(GatePoint::FirstImage)));
    }
    let has_images = !body.is_empty();
    body.extend(pieces(reply).into_iter().map(Step::Text));
    let second_half = body.split_off(if has_images { 1 } else { body.len().div_ceil(2) });

    steps.extend(body);
    if reply.ending.comes_halfway() {
        steps.push(Step::Gate(GatePoint::Halfway));
    } else {
        steps.extend([Step::Midpoint, Step::Gate(GatePoint::Halfway)]);
        steps.extend(second_half);
    }
    steps.extend([Step::Gate(GatePoint::End), Step::End(reply.ending)]);
    steps
}

pub fn pieces(reply: &Reply) -> Vec<Piece> {
    let size = reply.text.len().div_ceil(TEXT_PIECES).max(1);
    let mut pieces: Vec<Piece> = Vec::new();
    let mut rest = reply.text.as_str();
    while !rest.is_empty() {
        let (mut text, cite, after) = split_at_citation(rest, reply.citations.len());
        while !text.is_empty() {
            let end = (size..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len());
            pieces.push(Piece { text: text[..end].into(), cites: Vec::new() });
            text = &text[end..];
        }
        match pieces.last_mut() {
            Some(last) => last.cites.extend(cite),
            None => pieces.push(Piece { text: String::new(), cites: cite.into_iter().collect() }),
        }
        rest = after;
    }
    pieces
}

/// A placeholder that names no citation stays in the text.
fn split_at_citation(text: &str, citations: usize) -> (&str, Option<usize>, &str) {
    text.match_indices("{{cite:")
        .find_map(|(at, opening)| {
            let (number, after) = text[at + opening.len()..].split_once("}}")?;
            let index = number.parse().ok().filter(|&index| index < citations)?;
            Some((&text[..at], Some(index), after))
        })
        .unwrap_or((text, None, ""))
}
