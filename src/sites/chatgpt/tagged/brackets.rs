//! Finding what stands outside all brackets and strings in a piece of code.

/// The length of the bracketed code that `code` starts with.
pub fn closing_bracket(code: &str) -> Option<usize> {
    code.starts_with(['{', '[', '(']).then_some(())?;
    Some(outermost(code).nth(1)? + 1)
}

/// The pieces between the separators that are in no bracket or string.
pub fn split(code: &str, separator: u8) -> Vec<&str> {
    let ends = outermost(code).filter(|at| code.as_bytes()[*at] == separator).chain([code.len()]);
    let mut start = 0;
    ends.map(|end| code[std::mem::replace(&mut start, end + 1)..end].trim()).filter(|piece| !piece.is_empty()).collect()
}

/// The places of the bytes that are within no bracket or string.
fn outermost(code: &str) -> impl Iterator<Item = usize> {
    let (mut depth, mut quote, mut is_escaped) = (0_usize, None, false);
    code.bytes().enumerate().filter_map(move |(at, byte)| {
        let was_outside = depth == 0 && quote.is_none();
        match (quote, byte) {
            _ if std::mem::take(&mut is_escaped) => {}
            (_, b'\\') => is_escaped = true,
            // An apostrophe in a comment opens no string.
            (Some(open), _) if byte == open || (byte == b'\n' && open != b'`') => quote = None,
            (Some(_), _) => {}
            (None, b'"' | b'\'' | b'`') => quote = Some(byte),
            (None, b'{' | b'[' | b'(') => depth += 1,
            (None, b'}' | b']' | b')') => depth = depth.saturating_sub(1),
            _ => {}
        }
        (was_outside || (depth == 0 && quote.is_none())).then_some(at)
    })
}

/// `code` at the same length, with `_` for all that is within brackets and strings.
pub fn outline(code: &str) -> String {
    let mut outline = vec![b'_'; code.len()];
    outermost(code).filter(|at| code.as_bytes()[*at].is_ascii()).for_each(|at| outline[at] = code.as_bytes()[at]);
    outline.into_iter().map(char::from).collect()
}
