//! A JSON, JSON5 or TOML settings file, edited so that whatever is not changed stays as it was written.

use crate::base::failure::{Failure, Result, bad_input};
use crate::base::files;
use crate::cli::places::cannot_write;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use jsonc_parser::{ParseOptions, parse_to_serde_value};
use serde::Serialize;
use serde_json::{Map, Value, json};
use std::path::{Path, PathBuf};
use toml_edit::{DocumentMut, Item, Table, TableLike};

/// Claude Code keeps its history in its settings.
const LARGEST_FILE: u64 = 256 << 20;
const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct SettingsFile {
    /// With links followed, so that saving does not replace one.
    file: PathBuf,
    tree: SyntaxTree,
    has_mark: bool,
    has_crlf: bool,
    pub values: Value,
}

enum SyntaxTree {
    Json(CstRootNode),
    Toml(DocumentMut),
}

/// A value to set at these keys, or none to remove them.
pub type Edit<'a> = (Vec<&'a str>, Option<&'a Value>);

impl SettingsFile {
    /// A file that is missing or blank holds nothing.
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = if path.exists() { files::read(path, LARGEST_FILE)? } else { Vec::new() };
        let text = files::decode(&bytes).ok_or_else(|| refusal(path, "it is not UTF-8 text"))?;
        let is_toml = path.extension().is_some_and(|extension| extension == "toml");
        let (tree, values) = parse(&text, is_toml).map_err(|cause| refusal(path, &cause))?;
        Ok(Self {
            file: files::resolve("/".as_ref(), path),
            has_mark: bytes.starts_with(BYTE_ORDER_MARK.as_bytes()),
            has_crlf: bytes.split(|byte| *byte == b'\n').next().is_some_and(|line| line.ends_with(b"\r")),
            tree,
            values,
        })
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Value> {
        keys.iter().try_fold(&self.values, |value, key| value.get(key))
    }

    pub fn set(&mut self, keys: &[&str], wanted: Option<&Value>) -> Result<()> {
        let before = self.get(keys).cloned();
        let edited = edits(keys, before.as_ref(), wanted).into_iter().try_for_each(|edit| match &mut self.tree {
            SyntaxTree::Json(root) => edit_json(root, edit),
            SyntaxTree::Toml(root) => edit_toml(root, edit),
        });
        edited.ok_or_else(|| {
            refusal(&self.file, &format!("something other than an object holds `{}`", keys.join(".")))
        })?;
        // Reading the result back catches a key that is written twice.
        let reread = parse(&self.text(), matches!(self.tree, SyntaxTree::Toml(_)));
        (self.tree, self.values) = reread.map_err(|cause| refusal(&self.file, &cause))?;
        if self.get(keys) != wanted {
            return Err(refusal(&self.file, &format!("part of `{}` is written twice", keys.join("."))));
        }
        Ok(())
    }

    pub fn check_writable(&self) -> Result<()> {
        files::check_writable(&self.file).map_err(cannot_write(&self.file))
    }

    pub fn save(&self) -> Result<()> {
        let text = if self.has_crlf { self.text().replace('\n', "\r\n") } else { self.text() };
        let mark = if self.has_mark { BYTE_ORDER_MARK } else { "" };
        files::write(&self.file, format!("{mark}{text}").as_bytes()).map_err(cannot_write(&self.file))
    }

    /// True if not even a comment is in it.
    pub fn is_blank(&self) -> bool {
        self.text().chars().all(|letter| letter.is_whitespace() || "{}".contains(letter))
    }

    pub fn delete(&self) -> Result<()> {
        std::fs::remove_file(&self.file).map_err(cannot_write(&self.file))
    }

    fn text(&self) -> String {
        match &self.tree {
            SyntaxTree::Json(root) => root.to_string(),
            SyntaxTree::Toml(root) => root.to_string(),
        }
    }
}

/// The smallest edits that turn `before` into `after`. Small edits spare the comments around them.
pub fn edits<'a>(keys: &[&'a str], before: Option<&'a Value>, after: Option<&'a Value>) -> Vec<Edit<'a>> {
    let (old, new) = match (before, after) {
        _ if before == after => return Vec::new(),
        (Some(Value::Object(old)), Some(Value::Object(new))) => (Some(old), new),
        (None, Some(Value::Object(new))) if !new.is_empty() => (None, new),
        _ => return vec![(keys.to_vec(), after)],
    };
    let removed = old.into_iter().flat_map(Map::keys).filter(|key| !new.contains_key(*key));
    let within = |key: &'a String| edits(&[keys, &[key]].concat(), old.and_then(|old| old.get(key)), new.get(key));
    new.keys().chain(removed).flat_map(within).collect()
}

fn parse(text: &str, is_toml: bool) -> Result<(SyntaxTree, Value), String> {
    if is_toml {
        let root: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
            // Its own wording quotes the line, which may hold a secret.
            let line =
                error.span().map_or(0, |span| text.bytes().take(span.start).filter(|byte| *byte == b'\n').count());
            format!("{} on line {}", error.message(), line + 1)
        })?;
        let values = toml_edit::de::from_document(root.clone()).map_err(|error| error.to_string())?;
        return Ok((SyntaxTree::Toml(root), values));
    }
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let root = CstRootNode::parse(text, &options).map_err(|error| error.to_string())?;
    let values: Option<Value> = parse_to_serde_value(text, &options).map_err(|error| error.to_string())?;
    let values = values.unwrap_or(json!({}));
    if values.is_object() { Ok((SyntaxTree::Json(root), values)) } else { Err("it holds no JSON object".into()) }
}

fn edit_json(root: &CstRootNode, (keys, value): Edit) -> Option<()> {
    let (name, parents) = keys.split_last()?;
    let object =
        parents.iter().try_fold(root.object_value_or_create()?, |object, key| object.object_value_or_create(key))?;
    match (object.get(name), value.map(json_input)) {
        (Some(property), Some(value)) => property.set_value(value),
        (None, Some(value)) => _ = object.append(name, value),
        (property, None) => property?.remove(),
    }
    Some(())
}

fn json_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(json_input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), json_input(value))).collect())
        }
    }
}

fn edit_toml(root: &mut DocumentMut, (keys, value): Edit) -> Option<()> {
    let (name, parents) = keys.split_last()?;
    let mut table: &mut dyn TableLike = root.as_table_mut();
    for key in parents {
        if !table.contains_key(key) {
            let mut headless = Table::new();
            headless.set_implicit(true);
            table.insert(key, Item::Table(headless));
        }
        table = table.get_mut(key)?.as_table_like_mut()?;
    }
    let Some(value) = value else { return table.remove(name).map(drop) };
    let mut value = value.serialize(toml_edit::ser::ValueSerializer::new()).ok()?;
    match table.get_mut(name).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => _ = table.insert(name, Item::Value(value)),
    }
    Some(())
}

fn refusal(file: &Path, cause: &str) -> Failure {
    bad_input(format!("{} is left as it is: {cause}. Mend it and run this again.", file.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(name: &str, text: &str, keys: &[&str], value: Value) -> Result<String> {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join(name);
        std::fs::write(&file, text).unwrap();
        let mut document = SettingsFile::open(&file)?;
        document.set(keys, Some(&value))?;
        document.save()?;
        Ok(std::fs::read_to_string(file).unwrap())
    }

    #[test]
    fn only_what_differs_is_rewritten() {
        for (name, before, after) in [
            ("a.json", "", "{\n  \"s\": {\n    \"a\": 2\n  }\n}\n"),
            ("a.json5", "{s: {a: 0x1 /* why */}, n: .5,} // end", "{s: {a: 2 /* why */}, n: .5,} // end"),
            ("a.json", "\u{feff}{\r\n\t\"s\": {}\r\n}", "\u{feff}{\r\n\t\"s\": {\r\n\t\t\"a\": 2\r\n\t}\r\n}"),
            ("a.toml", "", "[s]\na = 2\n"),
            ("a.toml", "\u{feff}[s]\r\n# top\r\na  = 1 # why\r\n", "\u{feff}[s]\r\n# top\r\na  = 2 # why\r\n"),
            ("a.toml", "s = { a = 1 }\nday = 2026-01-02\n", "s = { a = 2 }\nday = 2026-01-02\n"),
        ] {
            assert_eq!(edited(name, before, &["s"], json!({ "a": 2 })).unwrap(), after);
        }
    }

    #[test]
    fn a_file_that_is_not_understood_is_refused_with_the_cause() {
        for (name, text, cause) in [
            ("a.json", "{\n\"a\": 1\n\"b\": 2}", "line 2"),
            ("a.json", "[]", "no JSON object"),
            ("a.json", r#"{"s": []}"#, "other than an object"),
            ("a.json", r#"{"s": {}, "s": {}}"#, "written twice"),
            ("a.toml", "a = 1\nkey = \"secret", "line 2"),
            ("a.toml", "s = 1", "other than an object"),
        ] {
            let message = edited(name, text, &["s", "a"], json!(2)).unwrap_err().message;
            assert!(message.contains(cause) && !message.contains("secret"), "{message}");
        }
    }
}
