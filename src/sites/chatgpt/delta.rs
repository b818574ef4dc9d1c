//! ChatGPT's delta encoding: numbered JSON documents, changed by operations that repeat what they leave out.

use serde_json::Value;
use std::collections::HashMap;

/// The real site's patches do not nest at all.
const DEEPEST_PATH: usize = 32;

#[derive(Default)]
pub struct DeltaDocuments {
    /// In the order in which they first appeared.
    pub all: Vec<DeltaDocument>,
    places: HashMap<u64, usize>,
    last: Repeated,
}

#[derive(Default)]
pub struct DeltaDocument {
    pub value: Value,
    /// A change to it was missed or may have been applied twice.
    pub damaged: bool,
    /// It came whole by another way, so we cannot tell which deltas it already holds.
    is_snapshot: bool,
    cuts: HashMap<String, LastCut>,
}

#[derive(Default)]
struct Repeated {
    number: u64,
    path: String,
    operation: Option<String>,
}

impl DeltaDocuments {
    /// Applies a top-level delta and gives the document that it changed.
    pub fn apply(&mut self, mut delta: Value) -> Option<&DeltaDocument> {
        let last = &mut self.last;
        last.number = delta["c"].as_u64().unwrap_or(last.number);
        if let Some(path) = delta["p"].as_str() {
            path.clone_into(&mut last.path);
        }
        if let Some(operation) = delta["o"].as_str() {
            last.operation = Some(operation.to_owned());
        }
        let operation = last.operation.as_deref().unwrap_or("add");
        let place = *self.places.entry(last.number).or_insert(self.all.len());
        if place == self.all.len() {
            self.all.push(DeltaDocument { damaged: true, ..DeltaDocument::default() });
        }
        let document = &mut self.all[place];
        if last.path.is_empty() && matches!(operation, "add" | "replace") {
            (document.damaged, document.is_snapshot) = (false, false);
        }
        document.damaged |= document.is_snapshot;
        let value = delta.get_mut("v").map(Value::take).unwrap_or_default();
        document.damaged |= change(document, &last.path, operation, value).is_none();
        Some(document)
    }

    /// Takes a whole message that came by another way.
    pub fn put(&mut self, value: Value) {
        let snapshot = DeltaDocument { value, is_snapshot: true, ..DeltaDocument::default() };
        let id = &snapshot.value["message"]["id"];
        match self.all.iter_mut().find(|known| !id.is_null() && known.value["message"]["id"] == *id) {
            Some(known) => *known = snapshot,
            None => self.all.push(snapshot),
        }
    }

    pub fn messages(&self) -> impl Iterator<Item = &Value> {
        self.all.iter().map(|document| &document.value["message"])
    }

    pub fn distrust(&mut self) {
        self.all.iter_mut().for_each(|document| document.damaged = true);
    }
}

fn change(document: &mut DeltaDocument, path: &str, operation: &str, value: Value) -> Option<()> {
    if path.matches('/').count() > DEEPEST_PATH || !(path.is_empty() || path.starts_with('/')) {
        return None;
    }
    let DeltaDocument { value: root, cuts, .. } = document;
    if !(matches!(operation, "patch" | "truncate") || (operation == "append" && value.is_string())) {
        // A change to one item of a list can move the others.
        let changed = path.trim_end_matches(|c: char| c.is_ascii_digit());
        cuts.retain(|cut, _| !cut.starts_with(changed));
    }
    match (operation, path.rsplit_once('/')) {
        ("patch", _) => {
            let Value::Array(steps) = value else { return None };
            for mut step in steps {
                let value = step.get_mut("v").map(Value::take).unwrap_or_default();
                change(document, &format!("{path}{}", step["p"].as_str()?), step["o"].as_str()?, value)?;
            }
        }
        ("remove", Some((parent, key))) => match root.pointer_mut(parent) {
            Some(Value::Array(list)) => _ = list.remove(key.parse().ok().filter(|at| *at < list.len())?),
            Some(Value::Object(map)) => _ = map.shift_remove(&unescaped(key)),
            _ => {}
        },
        ("add", Some((parent, key))) if root.pointer(parent).is_some_and(Value::is_array) => {
            let list = root.pointer_mut(parent)?.as_array_mut()?;
            list.insert(if key == "-" { list.len() } else { key.parse().ok().filter(|at| *at <= list.len())? }, value);
        }
        ("add" | "replace", _) => *slot(root, path)? = value,
        ("append", _) => match (slot(root, path)?, value) {
            (Value::String(text), Value::String(more)) => text.push_str(&more),
            (Value::Array(list), Value::Array(more)) => list.extend(more),
            (Value::Array(list), one) => list.push(one),
            (Value::Object(map), Value::Object(more)) => map.extend(more),
            (empty @ Value::Null, first) => *empty = first,
            _ => return None,
        },
        ("truncate", _) => match (slot(root, path)?, value.as_u64()? as usize) {
            (Value::Array(list), length) => {
                cuts.clear();
                list.truncate(length);
            }
            (Value::String(text), length) => cuts.entry(path.to_owned()).or_default().truncate(text, length)?,
            _ => return None,
        },
        _ => return None,
    }
    Some(())
}

/// Where a string was last cut. The site counts UTF-16 units, and counting from the start each time is quadratic.
#[derive(Default)]
struct LastCut {
    units: usize,
    bytes: usize,
}

impl LastCut {
    fn truncate(&mut self, text: &mut String, units: usize) -> Option<()> {
        let mut after = text.get(self.bytes..)?.chars();
        while self.units < units {
            let Some(character) = after.next() else { return Some(()) };
            (self.units, self.bytes) = (self.units + character.len_utf16(), self.bytes + character.len_utf8());
        }
        let mut before = text[..self.bytes].chars();
        while self.units > units {
            let character = before.next_back()?;
            (self.units, self.bytes) = (self.units - character.len_utf16(), self.bytes - character.len_utf8());
        }
        text.truncate(self.bytes);
        (self.units == units).then_some(())
    }
}

/// The value at a JSON pointer, made if it is missing.
fn slot<'a>(root: &'a mut Value, path: &str) -> Option<&'a mut Value> {
    path.split('/').skip(1).try_fold(root, |parent, key| {
        if parent.is_null() {
            *parent = if key == "0" { Value::Array(Vec::new()) } else { Value::Object(Default::default()) };
        }
        match parent {
            Value::Object(map) => Some(map.entry(unescaped(key)).or_insert(Value::Null)),
            Value::Array(list) => {
                let at = key.parse().ok()?;
                list.extend((at == list.len()).then_some(Value::Null));
                list.get_mut::<usize>(at)
            }
            _ => None,
        }
    })
}

fn unescaped(key: &str) -> String {
    key.replace("~1", "/").replace("~0", "~")
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn after(deltas: Value) -> Vec<(Value, bool)> {
        let mut documents = DeltaDocuments::default();
        deltas.as_array().unwrap().iter().for_each(|delta| _ = documents.apply(delta.clone()));
        documents.all.into_iter().map(|document| (document.value, document.damaged)).collect()
    }

    #[test]
    fn each_missing_field_repeats_on_its_own() {
        let found = after(json!([
            {"p": "", "o": "add", "v": {"t": "a"}, "c": 4},
            {"v": {"t": "x"}, "c": 2},
            {"p": "/t", "o": "append", "v": "y"},
            {"v": "b", "c": 4},
            {"p": "", "o": "patch", "v": [{"p": "/t", "o": "append", "v": "c"}]},
            {"v": [{"p": "/n", "o": "add", "v": 1}]},
        ]));
        assert_eq!(found, [(json!({"t": "abc", "n": 1}), false), (json!({"t": "xy"}), false)]);
    }

    #[test]
    fn every_operation_has_its_effect() {
        let found = after(json!([
            {"p": "", "o": "add", "v": {"t": "😀ab", "l": [1, 3], "m": {"a": 1}, "gone": 1}},
            {"p": "/t", "o": "truncate", "v": 3},
            {"p": "/l/1", "o": "add", "v": 2},
            {"p": "/l", "o": "append", "v": [4]},
            {"p": "/m", "v": {"b": 2}},
            {"p": "/l/0", "o": "remove"},
            {"p": "/gone"},
        ]));
        assert_eq!(found, [(json!({"t": "😀a", "l": [2, 3, 4], "m": {"a": 1, "b": 2}}), false)]);
    }

    #[test]
    fn repeated_cuts_agree_with_counting_from_the_start() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut documents, mut expected) = (DeltaDocuments::default(), String::new());
        documents.apply(json!({"p": "", "o": "add", "v": {"m": {"t": ""}}}));
        for _ in 0..2000 {
            let piece = rng.choice(["ab", "é", "😀x", "語語語"]).unwrap();
            let delta = match rng.u8(..10) {
                0 => {
                    piece.clone_into(&mut expected);
                    json!({"p": "/m", "o": rng.choice(["append", "replace"]), "v": {"t": piece}})
                }
                1..4 => {
                    expected = expected.chars().take(rng.usize(..12)).collect();
                    json!({"p": "/m/t", "o": "truncate", "v": expected.encode_utf16().count()})
                }
                _ => {
                    expected += piece;
                    json!({"p": "/m/t", "o": "append", "v": piece})
                }
            };
            let document = documents.apply(delta).unwrap();
            assert_eq!((document.value["m"]["t"].as_str(), document.damaged), (Some(expected.as_str()), false));
        }
    }

    #[test]
    fn an_unknown_operation_or_a_missed_start_damages_the_document() {
        assert!(after(json!([{"p": "", "o": "add", "v": {"t": ""}}, {"p": "/t", "o": "splice", "v": "x"}]))[0].1);
        assert!(after(json!([{"p": "/t", "o": "append", "v": "the second half"}]))[0].1);
    }
}
