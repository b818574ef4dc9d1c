//! The protobuf records and events of the merged app's timeline.

use super::{
    BUSY, WEEK_RESETS_IN_S, files,
    stored::ROOT,
    tools::Tool,
    transcript::{Block, THINKING_SUMMARY, Transcript},
};
use crate::{
    clock,
    file::File,
    plan::Piece,
    protobuf::{Proto, proto},
    reply::{Ending, Rejection},
    turn::Turn,
};

const UPDATE: u64 = 1;
const APPEND: u64 = 2;
const ERROR: u64 = 3;
const MESSAGE_LIMIT: u64 = 4;
const MUTATION_ACK: u64 = 5;
const HEARTBEAT: u64 = 6;

fn event(kind: u64, body: Proto) -> Vec<u8> {
    proto().child(1, proto().child(kind, body)).framed()
}

pub fn heartbeat() -> Vec<u8> {
    event(HEARTBEAT, proto())
}

pub fn update(turn: &Turn, transcript: &Transcript, position: usize) -> Vec<u8> {
    event(UPDATE, conversation(turn, transcript).merge(records(turn, transcript, position)))
}

/// The whole chat. A rejection that is the latest news is told again, since the page may have missed it.
pub fn snapshot(turns: &[(&Turn, &Transcript)]) -> Vec<u8> {
    let mut update = proto().flag(1, true);
    for (position, (turn, transcript)) in turns.iter().enumerate() {
        let is_last = position + 1 == turns.len();
        update = match turn.reply.rejection {
            Some(_) if is_last => update.child(20, ack(turn)),
            Some(_) => update,
            None if is_last => update.merge(conversation(turn, transcript)).merge(records(turn, transcript, position)),
            None => update.merge(records(turn, transcript, position)),
        };
    }
    event(UPDATE, update)
}

pub fn append(turn: &Turn, transcript: &Transcript, piece: &Piece) -> Vec<u8> {
    let target = || proto().text(1, &block_id(turn, transcript.blocks.len() - 1));
    let marks =
        |field| piece.cites.iter().flat_map(move |&index| event(APPEND, target().child(field, citation(turn, index))));
    marks(4).chain(event(APPEND, target().text(2, &piece.text))).chain(marks(5)).collect()
}

pub fn thinking_summary(turn: &Turn, transcript: &Transcript) -> Vec<u8> {
    let target = proto().text(1, &block_id(turn, transcript.blocks.len() - 1));
    event(APPEND, target.child(6, proto().text(1, THINKING_SUMMARY)))
}

pub fn acknowledgement(turn: &Turn) -> Vec<u8> {
    let limit = match turn.reply.rejection {
        Some(Rejection::UsageCap { resets_in_s }) => limit(true, false, resets_in_s),
        Some(_) => Vec::new(),
        None => limit(turn.reply.exceeded_limit, turn.reply.exceeded_limit, 3600),
    };
    [limit, event(MUTATION_ACK, ack(turn))].concat()
}

pub fn overloaded() -> Vec<u8> {
    event(ERROR, error("overloaded_error", BUSY).flag(4, true).child(6, proto()))
}

fn error(kind: &str, message: &str) -> Proto {
    proto().text(1, kind).text(2, message).text(3, message)
}

fn ack(turn: &Turn) -> Proto {
    let error = match turn.reply.rejection {
        None => return proto().flag(2, true),
        Some(Rejection::UsageCap { resets_in_s }) => {
            error("rate_limit_error", "5-hour limit reached").child(5, proto().number(1, resets_in_s))
        }
        Some(_) => error("api_error", "The message could not be sent."),
    };
    proto().child(3, proto().child(1, error).text(2, &turn.sent.message_id))
}

fn limit(exceeded: bool, on_credits: bool, resets_in_s: u64) -> Vec<u8> {
    let standing = proto().number(1, if exceeded { 3 } else { 1 });
    let standing = standing.child(2, proto().number(1, clock::now_s() + resets_in_s));
    let window = standing.clone().double(3, if exceeded { 1.0 } else { 0.2 });
    let week = proto().number(1, 1).child(2, proto().number(1, clock::now_s() + WEEK_RESETS_IN_S)).double(3, 0.45);
    let entry = |name, window| proto().text(1, name).child(2, window);
    event(MESSAGE_LIMIT, standing.flag(5, on_credits).child(13, entry("5h", window)).child(13, entry("7d", week)))
}

fn conversation(turn: &Turn, transcript: &Transcript) -> Proto {
    let (status, error_class) = match transcript.ending {
        None => (2, 0),
        Some(Ending::WaitsForUser) => (3, 0),
        Some(Ending::StreamError | Ending::ErrorBanner) => (5, 2),
        Some(_) => (1, 0),
    };
    let record = proto().text(1, &turn.sent.conversation_id).number(3, status);
    let settings = proto().text(17, &turn.sent.effort).number(10, if turn.sent.research { 2 } else { 0 });
    let record = record.child(10, settings).text(14, turn.sent.project_id.as_deref().unwrap_or_default());
    proto().child(2, record.child(6, proto().text(2, turn.model())).number(35, error_class))
}

fn block_id(turn: &Turn, index: usize) -> String {
    turn.derived_id(0x200 + index)
}

fn citation(turn: &Turn, index: usize) -> Proto {
    let citation = &turn.reply.citations[index];
    proto().text(1, &turn.derived_id(0x100 + index)).text(2, &citation.title).text(3, &citation.url)
}

/// The display content for the reply's files: one `file`, or a `multi_file`.
fn cards(turn: &Turn) -> Proto {
    const PRESENTED: u64 = 2;
    let card = |(index, file): (usize, &File)| {
        let card = proto().text(1, &turn.made_file_id(index)).text(3, &files::title(file)).text(4, file.media_type());
        card.text(9, &files::sandbox_path(file)).number(12, PRESENTED)
    };
    match &turn.reply.files[..] {
        [only] => proto().child(11, card((0, only))),
        several => {
            proto().child(27, several.iter().enumerate().map(card).fold(proto(), |all, card| all.child(1, card)))
        }
    }
}

fn attachment(file: &File) -> Proto {
    let record = proto().text(1, &file.id).text(2, &file.name).number(3, file.content.len() as u64);
    record.text(4, file.media_type()).text(6, &if file.is_image() { files::preview_url(file) } else { String::new() })
}

/// One block in a display group of its own: inline for text, on the timeline for the rest.
fn grouped_block(owner: &str, id: &str, index: usize, is_inline: bool, block: Proto) -> Proto {
    let group_id = format!("group-{id}");
    let group = proto().text(1, &group_id).text(2, owner).number(3, index as u64);
    let block = proto().text(1, id).text(2, &group_id).merge(block);
    proto().child(4, group.number(4, if is_inline { 1 } else { 2 })).child(5, block)
}

fn records(turn: &Turn, transcript: &Transcript, position: usize) -> Proto {
    let (prompt_id, index) = (&turn.sent.message_id, position as u64 * 2);
    let prompt = proto().text(1, prompt_id).number(3, 1).number(4, index).flag(6, true);
    let prompt = turn.sent.uploads.iter().fold(prompt, |prompt, file| prompt.child(12, attachment(file)));
    let mut records = proto().child(3, prompt.text(11, turn.parent_id.as_deref().unwrap_or(ROOT))).merge(
        grouped_block(prompt_id, &turn.derived_id(0), 0, true, proto().flag(4, true).text(9, &turn.sent.prompt)),
    );
    if transcript.blocks.is_empty() && transcript.ending.is_none() {
        return records;
    }

    let stop_reason = transcript.stop_reason().map_or(0, |(_, number)| number);
    let reply = proto().text(1, &turn.reply_id).number(3, 2).number(4, index + 1).flag(6, stop_reason != 0);
    records = records.child(3, reply.number(7, stop_reason).text(11, prompt_id));
    for (index, block) in transcript.blocks.iter().enumerate() {
        let record = proto().flag(4, stop_reason != 0 || index + 1 < transcript.blocks.len());
        let record = match block {
            Block::Thinking => {
                record.text(9, THINKING_SUMMARY).child(12, proto().text(1, THINKING_SUMMARY)).child(21, proto())
            }
            Block::ToolUse(tool) => record.text(9, tool.name(turn)),
            Block::ToolResult(Tool::Present) => record.child(13, cards(turn)),
            Block::ToolResult(_) => record.text(9, "Tool output."),
            Block::Text { text, spans } => spans.iter().fold(record.text(9, text), |record, span| {
                record.child(11, citation(turn, span.citation).number(4, span.start as u64).number(5, span.end as u64))
            }),
        };
        let is_inline = matches!(block, Block::Text { .. });
        records = records.merge(grouped_block(&turn.reply_id, &block_id(turn, index), index, is_inline, record));
    }
    records
}
