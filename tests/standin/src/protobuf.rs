//! Just enough protobuf and Connect framing for Claude's merged app.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};

#[derive(Clone, Default)]
pub struct Proto(Vec<u8>);

pub fn proto() -> Proto {
    Proto::default()
}

impl Proto {
    /// Zero is left out, as proto3 does.
    pub fn number(self, field: u64, value: u64) -> Self {
        if value == 0 { self } else { self.varint(field << 3).varint(value) }
    }

    pub fn flag(self, field: u64, value: bool) -> Self {
        self.number(field, value.into())
    }

    pub fn double(self, field: u64, value: f64) -> Self {
        self.varint(field << 3 | 1).raw(&value.to_le_bytes())
    }

    pub fn text(self, field: u64, value: &str) -> Self {
        if value.is_empty() { self } else { self.delimited(field, value.as_bytes()) }
    }

    pub fn child(self, field: u64, value: Proto) -> Self {
        self.delimited(field, &value.0)
    }

    pub fn merge(self, other: Proto) -> Self {
        self.raw(&other.0)
    }

    /// Larger frames are gzipped, so one stream mixes both kinds.
    pub fn framed(self) -> Vec<u8> {
        if self.0.len() < 256 {
            return frame(0, &self.0);
        }
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        frame(1, &gzip.write_all(&self.0).and_then(|()| gzip.finish()).expect("memory takes every write"))
    }

    fn delimited(self, field: u64, bytes: &[u8]) -> Self {
        self.varint(field << 3 | 2).varint(bytes.len() as u64).raw(bytes)
    }

    fn raw(mut self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }

    fn varint(mut self, mut value: u64) -> Self {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.raw(&[value as u8])
    }
}

pub fn trailer(json: &str) -> Vec<u8> {
    frame(2, json.as_bytes())
}

fn frame(flag: u8, payload: &[u8]) -> Vec<u8> {
    [&[flag][..], &(payload.len() as u32).to_be_bytes(), payload].concat()
}

/// A received message. It knows the two wire types that the page writes.
#[derive(Clone, Copy, Default)]
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    /// Each occurrence of a field: the bytes of a delimited one, the encoding of a number.
    pub fn all(self, field: u64) -> Vec<Fields<'a>> {
        let mut rest = self.0;
        std::iter::from_fn(|| take_field(&mut rest)).filter(|found| found.0 == field).map(|found| found.1).collect()
    }

    pub fn child(self, field: u64) -> Option<Fields<'a>> {
        self.all(field).pop()
    }

    pub fn text(self, field: u64) -> String {
        String::from_utf8_lossy(self.child(field).unwrap_or_default().0).into_owned()
    }

    pub fn flag(self, field: u64) -> bool {
        self.child(field).is_some_and(|value| value.0 == [1])
    }
}

fn take_field<'a>(rest: &mut &'a [u8]) -> Option<(u64, Fields<'a>)> {
    let key = take_varint(rest)?;
    let length = match key & 7 {
        0 => rest.iter().position(|byte| byte & 0x80 == 0)? + 1,
        2 => take_varint(rest)? as usize,
        _ => return None,
    };
    Some((key >> 3, Fields(rest.split_off(..length)?)))
}

fn take_varint(rest: &mut &[u8]) -> Option<u64> {
    let bytes = rest.split_off(..=rest.iter().position(|byte| byte & 0x80 == 0)?)?;
    Some(bytes.iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f)))
}
