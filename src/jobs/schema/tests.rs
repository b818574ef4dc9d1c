use super::*;

fn fault(schema: &Value, answer: Value) -> String {
    check_fit(schema, &answer.to_string()).unwrap_err().message
}

/// Thirty levels, each of which refers twice to the next.
fn doubling(keyword: &str) -> Value {
    let level =
        |n: usize| (format!("d{n}"), json!({ keyword: vec![json!({ "$ref": format!("#/$defs/d{}", n + 1) }); 2] }));
    let levels: Value = (0..30).map(level).chain([("d30".into(), json!({ "type": "string" }))]).collect();
    json!({ "$ref": "#/$defs/d0", "$defs": levels })
}

#[test]
fn the_meter_changes_no_verdict_and_no_message() {
    let schema = json!({
        "properties": { "const": { "const": { "a": {} } }, "enum": { "enum": [{ "b": 1 }] }, "c": { "not": { "type": "null" } } },
        "additionalProperties": false,
        "dependentRequired": { "const": ["enum"] },
    });
    check_usable(&schema).unwrap();
    check_fit(&schema, r#"{"const": {"a": {}}, "enum": {"b": 1}}"#).unwrap();
    assert_eq!(
        fault(&schema, json!({ "c": null })),
        r#"The JSON does not fit the schema: at `/c`, {"type":"null"} is not allowed for null."#
    );
}

#[test]
fn work_that_doubles_with_each_level_is_stopped() {
    for keyword in ["anyOf", "oneOf"] {
        assert!(check_usable(&doubling(keyword)).unwrap_err().message.contains("too much work"), "{keyword}");
    }
    let branch = json!({ "type": "array", "items": { "$ref": "#" } });
    let recursive = json!({ "anyOf": [branch, branch] });
    check_usable(&recursive).unwrap();
    assert_eq!(
        fault(&recursive, (0..60).fold(json!(1), |inner, _| json!([inner]))),
        "The JSON does not fit the schema."
    );
}

#[test]
fn of_very_many_faults_the_first_is_named() {
    let names: Vec<_> = (0..300).map(|number| format!("n{number}")).collect();
    let message = fault(&json!({ "items": { "required": names } }), vec![json!({}); 50_000].into());
    assert_eq!(message, "The JSON does not fit the schema: at `/0`, \"n0\" is a required property.");
}

#[test]
fn a_schema_may_be_as_deep_as_the_limit_and_no_deeper() {
    let nested = |levels| (1..levels).fold(json!({ "type": "string" }), |inner, _| json!({ "items": inner }));
    check_usable(&nested(100)).unwrap();
    assert!(check_usable(&nested(101)).unwrap_err().message.contains("more than 100 levels"));
}
