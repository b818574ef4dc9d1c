//! Protobuf in uncompressed frames. With no schema, each field is judged by its bytes, and masked where it lies.

use super::{Mask, Trust};
use prost::encoding::{WireType, decode_key, decode_varint};
use regex::regex;
use std::ops::Range;

const HEADER: usize = 5;
const DEEPEST: usize = 32;

/// A frame starts with a byte of flags, which no text does.
pub fn are_frames(bytes: &[u8]) -> bool {
    bytes.first().is_some_and(|flags| *flags < 4)
}

impl Mask<'_> {
    /// Leaves out a last frame that is not whole.
    pub(super) fn frames(&mut self, mut bytes: &[u8]) -> Vec<u8> {
        let mut masked = Vec::new();
        while let Some((header @ &[..4, a, b, c, d], rest)) = bytes.split_first_chunk::<HEADER>()
            && let Some((payload, rest)) = rest.split_at_checked(u32::from_be_bytes([a, b, c, d]) as usize)
        {
            let start = masked.len() + HEADER;
            masked.extend(header.iter().chain(payload));
            self.field(&mut masked[start..], 0);
            bytes = rest;
        }
        masked
    }

    fn field(&mut self, bytes: &mut [u8], depth: usize) {
        let is_printable = |text: &&str| !text.contains(|c: char| c.is_control() && !c.is_whitespace());
        let text = str::from_utf8(bytes).ok().filter(is_printable);
        // Many a short text can be read as numbers, which would stay. Hardly any states its own length.
        let is_message = |fields: &Vec<(WireType, _)>| {
            text.is_none() || fields.iter().all(|(kind, _)| *kind == WireType::LengthDelimited)
        };
        match (fields(bytes).filter(is_message).filter(|_| depth < DEEPEST), text) {
            (Some(fields), _) => fields.into_iter().for_each(|(kind, place)| match kind {
                WireType::Varint => {}
                WireType::LengthDelimited => self.field(&mut bytes[place], depth + 1),
                _ => bytes[place].fill(0),
            }),
            (None, Some(text)) => {
                let is_label = regex!("^[[:alnum:]]*(?:[0-9]|[_:-][[:alnum:]])[[:word:]:-]*$").is_match(text);
                let masked = if is_label { self.name(text, Trust::Known) } else { self.text(text) };
                bytes.copy_from_slice(masked.as_bytes());
            }
            (None, None) => bytes.fill(b'x'),
        }
    }
}

/// The kind and the place of each field's value, if the bytes are a message.
fn fields(message: &[u8]) -> Option<Vec<(WireType, Range<usize>)>> {
    let (mut fields, mut rest) = (Vec::new(), message);
    while !rest.is_empty() {
        let (_, kind) = decode_key(&mut rest).ok()?;
        let length = match kind {
            WireType::Varint => decode_varint(&mut rest).ok().map(|_| 0)?,
            WireType::LengthDelimited => decode_varint(&mut rest).ok()? as usize,
            WireType::SixtyFourBit => 8,
            WireType::ThirtyTwoBit => 4,
            WireType::StartGroup | WireType::EndGroup => return None,
        };
        let start = message.len() - rest.len();
        rest = rest.get(length..)?;
        fields.push((kind, start..start + length));
    }
    Some(fields)
}
