//! Files for the answers of items that name none. A name does not depend on its row's place, so rows can be added.

use super::item::LineItem;
use crate::base::sha1_hex;
use serde_json::{Map, Value};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// In characters, which take up to four bytes each.
const LONGEST_NAME: usize = 48;

/// Beside the batch file. Each provider and model has its own, so that one's answers never replace another's.
pub fn folder(batch_file: &Path, arguments: &Map<String, Value>) -> PathBuf {
    let mut folder = batch_file.with_added_extension("answers");
    folder.extend(["provider", "model"].iter().filter_map(|key| arguments.get(*key)?.as_str()).map(slug));
    folder
}

/// True if any item needed a file.
pub fn assign(rows: &mut [LineItem], folder: &Path, arguments: &Map<String, Value>, is_raw: bool) -> bool {
    let mut taken = HashSet::new();
    for row in rows.iter_mut().filter(|row| row.text("output_file").is_none()) {
        let stem = row.text("label").map(|label| slug(&label)).filter(|stem| !stem.is_empty()).unwrap_or_else(|| {
            let asked = row.text("query").or(row.text("prompt_file")).unwrap_or_default();
            // Rows often ask one question of different files.
            let attached: String =
                ["files", "images"].iter().filter_map(|key| row.item.get(*key)).map(Value::to_string).collect();
            format!("{}-{}", slug(&asked), &sha1_hex(format!("{asked}{attached}"))[..8])
                .trim_start_matches('-')
                .to_owned()
        });
        let (mut name, mut number) = (stem.clone(), 1);
        while !taken.insert(name.clone()) {
            number += 1;
            name = format!("{stem}-{number}");
        }
        let extension = match () {
            _ if is_raw => "txt",
            _ if wants_json(&row.item).or(wants_json(arguments)) == Some(true) => "json",
            _ => "md",
        };
        row.item.insert("output_file".into(), folder.join(format!("{name}.{extension}")).to_string_lossy().into());
    }
    !taken.is_empty()
}

fn wants_json(keys: &Map<String, Value>) -> Option<bool> {
    let given = |key| keys.get(key).filter(|value| !value.is_null());
    let is_on = |flag: &Value| ["true", "1"].contains(&flag.to_string().to_lowercase().trim_matches('"'));
    given("json_schema").map(|_| true).or(given("output_json").map(is_on))
}

fn slug(text: &str) -> String {
    let start: String = text.to_lowercase().chars().take(LONGEST_NAME).collect();
    let words = start.split(|character: char| !character.is_alphanumeric() && character != '_');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}
