//! How large JSON is, found before it is parsed: a parsed value takes up to 200 times the memory of its text.

use super::MAX_DEPTH;

/// A small object takes about 400 bytes, and a request is held in three forms on its way in.
pub const MOST_VALUES: usize = 250_000;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Size {
    /// The items of all arrays and the members of all objects. An empty one counts as if it had one.
    pub values: usize,
    pub depth: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Excess {
    #[error("has more than {MOST_VALUES} JSON values, which is the limit")]
    Values,
    #[error("is nested more than {MAX_DEPTH} levels deep, which is the limit")]
    Depth,
}

impl Size {
    /// Takes any bytes. Those that are not JSON are measured at least as far as a parser would read them.
    pub fn of(json: impl AsRef<[u8]>) -> Self {
        let (mut size, mut depth, mut is_in_string) = (Self::default(), 0_usize, false);
        let mut bytes = json.as_ref().iter();
        while let Some(byte) = bytes.next() {
            match byte {
                b'"' => is_in_string = !is_in_string,
                b'\\' if is_in_string => _ = bytes.next(),
                _ if is_in_string => {}
                b'[' | b'{' => {
                    depth += 1;
                    size = Self { values: size.values + 1, depth: size.depth.max(depth) };
                }
                b']' | b'}' => depth = depth.saturating_sub(1),
                b',' => size.values += 1,
                _ => {}
            }
        }
        size
    }

    /// Of both, side by side.
    pub fn plus(self, other: Self) -> Self {
        Self { values: self.values + other.values, depth: self.depth.max(other.depth) }
    }

    pub fn within_limits(self) -> Result<Self, Excess> {
        match self {
            Self { depth, .. } if depth > MAX_DEPTH => Err(Excess::Depth),
            Self { values, .. } if values > MOST_VALUES => Err(Excess::Values),
            _ => Ok(self),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::Value;

    fn generated(random: &mut fastrand::Rng, levels: usize) -> (Value, Size) {
        if levels == 0 || random.u8(..4) == 0 {
            let text: String =
                (0..random.usize(..6)).filter_map(|_| random.choice(b"\"\\[]{},a")).map(|b| *b as char).collect();
            return (text.into(), Size::default());
        }
        let (items, sizes): (Vec<_>, Vec<_>) = (0..random.usize(1..4)).map(|_| generated(random, levels - 1)).unzip();
        let inner = sizes.into_iter().fold(Size::default(), Size::plus);
        let size = Size { values: inner.values + items.len(), depth: inner.depth + 1 };
        let members = items.iter().enumerate().map(|(index, item)| (format!("[{index},"), item.clone()));
        (if random.bool() { members.collect() } else { items.into() }, size)
    }

    #[test]
    fn text_is_measured_as_its_parsed_value_would_be() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (value, size) = generated(&mut random, 5);
            assert_eq!(Size::of(format!("{value:#}")), size, "{value}");
        }
    }
}
