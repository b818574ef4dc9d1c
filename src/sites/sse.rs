//! Server-sent events: the data of each whole event, however the bytes were split.

/// The data that closes a response.
pub const DONE: &str = "[DONE]";

/// Whether an event's data has come to its end.
pub fn is_whole(data: &[u8]) -> bool {
    data == DONE.as_bytes() || serde_json::from_slice::<serde::de::IgnoredAny>(data).is_ok()
}

#[derive(Default)]
pub struct Events {
    line: Vec<u8>,
    data: Vec<u8>,
}

impl Events {
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Vec<u8>> {
        let mut events = Vec::new();
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                events.extend(self.end_line());
            }
        }
        events
    }

    /// The last event, if only its closing blank line is missing.
    pub fn finish(mut self) -> Option<Vec<u8>> {
        self.end_line().or_else(|| self.end_line()).filter(|data| is_whole(data))
    }

    fn end_line(&mut self) -> Option<Vec<u8>> {
        let line = std::mem::take(&mut self.line);
        if let Some(data) = line.strip_prefix(b"data:") {
            self.data.extend_from_slice(data);
        }
        let event = line.trim_ascii().is_empty().then(|| std::mem::take(&mut self.data))?;
        Some(event.trim_ascii().to_vec()).filter(|data| !data.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_line_ends_and_padding_are_not_data() {
        let mut events = Events::default();
        let found = events.feed(b": ping\r\n\r\nevent: a\r\ndata: {\"a\":\r\ndata: 1}  \r\n\r\ndata: {\"b\"");
        assert_eq!(found, [b"{\"a\":\r\n 1}"]);
        assert_eq!(events.finish(), None);
    }
}
