//! Flat schemas that every client can read, and arguments as agents really send them.

use super::context::excess_length;
use crate::base::excerpt;
use crate::base::failure::{Result, bad_argument, bad_input};
use crate::text::json::Size;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use std::borrow::Cow;

/// A schema with no references or unions, and one plain type for each property.
pub fn schema<T: JsonSchema>() -> Map<String, Value> {
    let settings =
        SchemaSettings::default().with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None));
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    simplify(&mut schema);
    describe_once(&mut schema);
    let Value::Object(schema) = schema else { unreachable!("arguments are a struct") };
    schema
}

fn simplify(schema: &mut Value) {
    let Value::Object(keywords) = schema else { return };
    keywords.retain(|keyword, value| {
        !matches!(keyword.as_str(), "title" | "format" | "minimum" | "additionalProperties") && !value.is_null()
    });
    if let Some(first) = keywords.get("type").and_then(|types| types.get(0)).cloned() {
        keywords.insert("type".into(), first);
    }
    if let Some(Value::String(description)) = keywords.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    if let Some(Value::Array(choices)) = keywords.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    // A struct's own comment is for maintainers.
    if keywords.contains_key("properties") {
        keywords.shift_remove("description");
    }
    keywords.get_mut("items").into_iter().for_each(simplify);
    keywords
        .get_mut("properties")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(Map::values_mut)
        .for_each(simplify);
}

/// An option that a batch and its items both take is described for the batch alone. An item's default is the batch's value.
fn describe_once(schema: &mut Value) {
    let of_batch = Vec::from_iter(schema["properties"].as_object().into_iter().flat_map(Map::keys).cloned());
    let of_items = schema.pointer_mut("/properties/requests/items/properties").and_then(Value::as_object_mut);
    for (_, option) in of_items.into_iter().flatten().filter(|(name, _)| of_batch.contains(name)) {
        let Some(keywords) = option.as_object_mut() else { continue };
        keywords.retain(|keyword, _| !matches!(keyword.as_str(), "description" | "default"));
    }
}

/// The known arguments in their declared types, and the others.
pub fn coerced(schema: &Map<String, Value>, given: Map<String, Value>) -> Result<(Value, Map<String, Value>)> {
    let (mut known, mut unknown, mut parsed) = (Map::new(), Map::new(), Size::default());
    for (key, value) in given {
        match schema.get("properties").and_then(|properties| properties.get(&key)) {
            None => _ = unknown.insert(key, value),
            Some(property) => known.extend(coerce(&key, property, value, &mut parsed)?.map(|value| (key, value))),
        }
    }
    let mut required = schema.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
    match required.find(|key| !known.contains_key(*key)) {
        Some(key) if unknown.is_empty() => Err(bad_argument(format!("`{key}` is required and must not be empty."))),
        Some(key) => Err(bad_argument(format!("`{key}` is required.")).and(name_unknown(schema, unknown.keys()))),
        None => Ok((Value::Object(known), unknown)),
    }
}

pub fn name_unknown<'a>(schema: &Map<String, Value>, unknown: impl Iterator<Item = &'a String>) -> String {
    let unknown: Vec<_> = unknown.map(String::as_str).collect();
    format!("Unknown key `{}`. {}", excerpt(&unknown.join("`, `"), 200), name_known(schema))
}

pub fn name_known(schema: &Map<String, Value>) -> String {
    let known: Vec<_> = schema["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str).collect();
    format!("The keys are: {}.", known.join(", "))
}

pub fn typed<T: DeserializeOwned>(known: Value) -> Result<T> {
    T::deserialize(known).map_err(|error| bad_input(format!("The arguments are not valid: {error}.")))
}

/// A batch's item or list, which may have come as a string of JSON.
pub fn item(given: &Value) -> Cow<'_, Value> {
    let parsed = given.as_str().and_then(|text| parse("requests", text, &mut Size::default()).ok()?);
    parsed.map_or(Cow::Borrowed(given), Cow::Owned)
}

/// The strings that a value stands for as an argument of one string or of a list of them.
pub fn texts(given: &Value) -> Vec<String> {
    let list = json!({ "type": "array", "items": { "type": "string" } });
    let listed = coerce("", &list, given.clone(), &mut Size::default()).ok().flatten();
    let as_written = || given.as_str().filter(|text| !text.is_empty()).map(str::to_owned).into_iter().collect();
    listed.and_then(|listed| typed(listed).ok()).unwrap_or_else(as_written)
}

/// `None` if `text` is no JSON. `parsed` adds up all such strings, since each could be as large as a request.
pub fn parse(key: &str, text: &str, parsed: &mut Size) -> Result<Option<Value>> {
    *parsed =
        parsed.plus(Size::of(text)).within_limits().map_err(|excess| bad_argument(format!("`{key}` {excess}.")))?;
    Ok(serde_json::from_str(text).ok())
}

/// `None` for a value that stands for "not given".
fn coerce(key: &str, property: &Value, value: Value, parsed: &mut Size) -> Result<Option<Value>> {
    let kind = property["type"].as_str().unwrap_or_default();
    let value = match value {
        Value::String(text) if text.is_empty() => Value::Null,
        Value::String(text) if kind == "boolean" => {
            parse(key, &text.to_lowercase(), parsed)?.unwrap_or(Value::String(text))
        }
        Value::String(text) if kind != "string" => match parse(key, &text, parsed)? {
            Some(meant) if kind != "array" || !meant.is_number() => meant,
            _ => Value::String(text),
        },
        Value::Number(number) if kind == "string" => number.to_string().into(),
        other => other,
    };
    let whole = value.as_f64().filter(|number| number.fract() == 0.0 && *number >= 0.0);
    let choices = property["enum"].as_array();
    let fitted = match (kind, &value) {
        (_, Value::Null) => return Ok(None),
        ("string", Value::String(text)) if choices.is_some() => {
            choices.into_iter().flatten().find(|choice| **choice == text.trim().to_lowercase()).cloned()
        }
        ("string", Value::String(text)) => {
            return excess_length(text)
                .map_or(Ok(Some(value)), |excess| Err(bad_argument(format!("`{key}` {excess}"))));
        }
        ("boolean", Value::Bool(_)) | ("object", Value::Object(_)) => {
            return Ok(Some(value));
        }
        ("boolean", _) => whole.filter(|number| *number <= 1.0).map(|number| Value::Bool(number == 1.0)),
        ("integer", _) => whole.map(|number| (number as u64).into()),
        ("number", Value::Number(number)) => number.as_f64().filter(|number| *number >= 0.0).map(Value::from),
        ("array", _) => {
            let items = if let Value::Array(items) = value { items } else { vec![value] };
            // An item of a batch fails alone, so its tool checks it.
            if property["items"]["type"] == "object" {
                return Ok(Some(items.into()));
            }
            let items = items.into_iter().filter_map(|item| coerce(key, &property["items"], item, parsed).transpose());
            return items.collect::<Result<Value>>().map(Some);
        }
        _ => None,
    };
    let wanted = match (kind, choices) {
        (_, Some(choices)) => format!("one of {}", Value::from(choices.clone())),
        ("integer", _) => "a whole number, 0 or more".into(),
        ("number", _) => "a number, 0 or more".into(),
        ("boolean", _) => "true or false".into(),
        ("object", _) => "a JSON object".into(),
        _ => "text".into(),
    };
    fitted.map(Some).ok_or_else(|| {
        bad_argument(format!("`{key}` must be {wanted},")).and(format!("not {}.", excerpt(&value.to_string(), 60)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn known(given: Value) -> Result<Value> {
        let schema = json!({"properties": {
            "flag": {"type": "boolean"}, "count": {"type": "integer"}, "name": {"type": "string"}, "shape": {"type": "object"},
            "list": {"type": "array", "items": {"type": "string"}}, "site": {"type": "string", "enum": ["claude"]},
        }});
        coerced(schema.as_object().unwrap(), given.as_object().unwrap().clone()).map(|(known, _)| known)
    }

    #[test]
    fn values_sent_as_strings_take_their_declared_types() {
        let given = json!({"flag": "True", "count": "3.0", "name": "null", "shape": "{\"a\":1}", "list": "[\"a\", 2]", "site": "Claude"});
        let meant =
            json!({"flag": true, "count": 3, "name": "null", "shape": {"a": 1}, "list": ["a", "2"], "site": "claude"});
        assert_eq!(known(given).unwrap(), meant);
        assert_eq!(
            known(json!({"list": "[x].rs", "flag": null, "count": "null", "name": ""})).unwrap(),
            json!({"list": ["[x].rs"]})
        );
    }

    #[test]
    fn a_wrong_value_is_refused_by_name() {
        for (key, value) in [
            ("flag", json!("maybe")),
            ("count", json!(-1)),
            ("count", json!(1.5)),
            ("site", json!("x")),
            ("name", json!([])),
        ] {
            assert!(known(json!({ key: value })).unwrap_err().message.starts_with(&format!("`{key}` must be")));
        }
    }
}
