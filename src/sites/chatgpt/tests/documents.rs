//! Canvases, research, continued answers and messages of unknown kinds.

use super::*;

fn canvas(tool: &str, call: Value, reply: Value) -> [Value; 2] {
    let call = said(&call.to_string(), json!({"recipient": format!("canmore.{tool}_textdoc"), "end_turn": false}));
    [call, from_tool(json!({"metadata": {"canvas": with(json!({"textdoc_id": "first"}), reply)}}))]
}

fn from_tool(fields: Value) -> Value {
    with(said("", json!({"author": {"role": "tool"}, "end_turn": null})), fields)
}

fn create(kind: &str, content: &str) -> [Value; 2] {
    canvas("create", json!({"name": "Note", "type": kind, "content": content}), json!({"version": 1}))
}

fn edit(pattern: &str, replacement: &str, reply: Value) -> [Value; 2] {
    canvas("update", json!({"updates": [{"pattern": pattern, "replacement": replacement}]}), reply)
}

fn stored(earlier: &[Value], ours: &[Value]) -> Box<dyn Decoder> {
    let mut decoder = testing::following(SITE);
    decoder.document(&json!({"messages": ([earlier, &[prompt()], ours].concat())}));
    decoder
}

#[test]
fn a_canvas_is_given_once_as_it_stands_after_its_edits() {
    let (made, done) = (create("document", "Tea at 4."), [answer("Done.")]);
    let lacks_rest = "**Note**\n\nCake\n\n[Missing here: the rest of an edited document]\n\nDone. !";
    for (edit, expected) in [
        (edit(r"(\w+) at 4", r"\1 for $5", json!({})), "**Note**\n\nTea for $5.\n\nDone."),
        (edit(".*", "# Note\nNew.", json!({})), "# Note\nNew.\n\nDone."),
        (edit("Tea", "Cake", json!({"is_failure": true})), "**Note**\n\nTea at 4.\n\nDone."),
        (edit("(?<=a)b", "Cake", json!({})), lacks_rest),
        (edit("Tea", "Cake", json!({"from_version": 2})), lacks_rest),
    ] {
        check(&*turn(&[&made[..], &edit, &done].concat()), expected);
    }
    check(
        &*turn(&[&create("code/python", "a = '```'")[..], &[answer("")]].concat()),
        "**Note**\n\n````python\na = '```'\n````",
    );
}

#[test]
fn an_edit_of_an_earlier_canvas_needs_the_stored_chat() {
    let (made, ours) = (create("document", "Tea at 4."), [&edit("4", "5", json!({}))[..], &[answer("Done.")]].concat());
    check(&*turn(&ours), "5\n\n[Missing here: the rest of an edited document]\n\nDone. !");
    check(&*stored(&made, &ours), "**Note**\n\nTea at 5.\n\nDone.");
    check(&*stored(&made, &[answer("Other.")]), "Other.");
}

#[test]
fn a_notice_that_research_has_begun_is_never_the_answer() {
    let widget = |state: Value| from_tool(json!({"metadata": {"chatgpt_sdk": {"widget_state": state.to_string()}}}));
    let source = json!({"matched_text": "«cite¦turn1view0»", "safe_urls": ["https://a.test/", "https://b.test/"]});
    let report = marked("Ferns. «cite¦turn1view0»", json!({"content_references": [source]}));
    let call = said(r#"{"path": "/Deep Research App/start"}"#, json!({"recipient": "api_tool.call_tool"}));
    for (work, expected) in [
        (call, "<Researching>"),
        (from_tool(json!({"metadata": {"async_task_type": "research"}})), "<Researching>"),
        (widget(json!({"status": "researching"})), "<Researching>"),
        (widget(json!({"status": "rate_limited", "report_message": null})), "<rate_limited>"),
        (widget(json!({"status": "completed", "report_message": answer(" ")})), "<Researching>"),
        (
            widget(json!({"status": "completed", "report_message": report})),
            "Ferns. ([a.test](https://a.test/), [b.test](https://b.test/))",
        ),
        (widget(json!({"playlist": []})), "[Missing here: app]\n\nI have begun. !"),
    ] {
        check(&*turn(&[work, answer("I have begun.")]), expected);
    }
}

#[test]
fn an_answer_goes_on_where_the_length_limit_cut_it() {
    let cut = |text| said(text, json!({"end_turn": false, "metadata": {"finish_details": {"type": "max_tokens"}}}));
    check(&*turn(&[cut("```\nlet "), cut("a = 1"), answer("0;\n```")]), "```\nlet a = 10;\n```");
    check(&*turn(&[with(cut("One"), json!({"end_turn": true})), answer(", two.")]), "One, two.");
    check(&*turn(&[cut("One"), cut("Two")]), "<incomplete>");
}

#[test]
fn content_of_an_unknown_kind_is_named() {
    let novel = json!({"end_turn": false, "content": {"content_type": "hologram"}});
    for (message, name) in [
        (said("", novel.clone()), "hologram content"),
        (from_tool(novel), "hologram content"),
        (said("Psst.", json!({"channel": "aside", "end_turn": false})), "text in the aside channel"),
        (from_tool(json!({"metadata": {"ada_visualizations": [{"type": "table", "title": "Sales"}]}})), "table Sales"),
    ] {
        check(&*turn(&[message, answer("There.")]), &format!("[Missing here: {name}]\n\nThere. !"));
    }
}

#[test]
fn a_plot_is_an_image_but_does_not_end_a_turn() {
    let plot = from_tool(json!({"metadata": {"aggregate_result": {"messages": [{"image_url": "sediment://plot"}]}}}));
    let opening = said("Let me plot it.", json!({"end_turn": false}));
    check(&*stored(&[], &[opening, plot.clone()]), "<Cut>");
    check(&*stored(&[], &[plot, answer("It rises.")]), "It rises. +plot");
}
