//! Artifacts, files, cards and research, in a stored conversation.

use super::*;

fn call(name: &str, input: Value) -> Value {
    json!({"type": "tool_use", "id": name, "name": name, "input": input})
}

fn failure(name: &str) -> Value {
    json!({"type": "tool_result", "tool_use_id": name, "is_error": true})
}

fn words(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn message(id: &str, parent: &str, blocks: &[Value]) -> Value {
    with(reply(id, "", json!("end_turn")), json!({"parent_message_uuid": parent, "content": blocks}))
}

#[track_caller]
fn gives_after(earlier: &[Value], blocks: &[Value], expected: &str) {
    let prompt = json!({"uuid": "prompt", "sender": "human", "parent_message_uuid": "earlier"});
    let messages = [message("earlier", "", earlier), prompt, message("ours", "prompt", blocks)];
    let mut decoder = testing::following(SITE);
    decoder.document(&json!({"chat_messages": messages, "current_leaf_message_uuid": "ours"}));
    check(&*decoder, expected);
}

#[track_caller]
fn gives(blocks: &[Value], expected: &str) {
    gives_after(&[], blocks, expected);
}

fn artifact(fields: Value) -> Value {
    call("artifacts", with(json!({"id": "a", "command": "create"}), fields))
}

#[test]
fn an_artifact_is_given_once_as_it_stands_after_its_edits() {
    let made =
        artifact(json!({"title": "Sum", "type": "application/vnd.ant.code", "language": "c", "content": "1 + 1"}));
    let update = artifact(json!({"command": "update", "old_str": "1", "new_str": "2"}));
    let rewrite = artifact(json!({"command": "rewrite", "content": "3"}));
    gives(&[words("A."), made.clone(), words("B."), update.clone()], "A.\n\n**Sum**\n\n```c\n2 + 1\n```\n\nB.");
    gives(&[made.clone(), update.clone(), rewrite], "**Sum**\n\n```c\n3\n```");
    gives(
        &[made.clone(), words("B."), with(update.clone(), json!({"id": "x"})), failure("x")],
        "**Sum**\n\n```c\n1 + 1\n```\n\nB.",
    );
    let (made, update) = ([made], [update]);
    gives_after(&made, &update, "**Sum**\n\n```c\n2 + 1\n```");
    gives_after(&made, &[words("Other.")], "Other.");
    gives(&update, "2\n\n[Missing here: the rest of an edited document] !");
}

#[test]
fn a_notice_that_research_has_begun_is_never_the_answer() {
    let begun = [call("launch_extended_search_task", json!({})), words("I will look.")];
    gives(&begun, "<Researching>");
    gives(&[&begun[..], &[failure("launch_extended_search_task")]].concat(), "<incomplete>");
    let source = json!({"url": "https://a.test/", "end_index": 5, "metadata": {"preview_title": "T"}});
    let report = artifact(json!({"type": "text/markdown", "content": "Ferns grow.", "md_citations": [source]}));
    gives(&[&begun[..], &[report]].concat(), "Ferns ([T](https://a.test/)) grow.");
}

#[test]
fn files_that_are_shown_are_reported() {
    let write = |path: &str| call("Write", json!({"file_path": path, "content": "Old."}));
    let edit = call("Edit", json!({"file_path": "/a.md", "old_string": "Old", "new_string": "New"}));
    let listed = json!({"type": "tool_result", "tool_use_id": "Bash", "content": [{"type": "local_resource", "file_path": "/e"}]});
    for (blocks, expected) in [
        (vec![write("/notes.md")], "Done."),
        (vec![write("/outputs/b.md")], "Done. +b.md"),
        (
            vec![write("/a.md"), call("Artifact", json!({"file_path": "/a.md"})), edit],
            "**a.md**\n\nNew.\n\nDone. +a.md",
        ),
        (vec![call("SendUserFile", json!({"files": ["/c.csv", "/d.csv"]}))], "Done. +c.csv +d.csv"),
        (vec![call("Bash", json!({})), listed], "Done. +e"),
        (vec![call("create_file", json!({"path": "/f"})), failure("create_file")], "Done."),
        (vec![call("SendUserFile", json!({"novel": 1}))], "[Missing here: SendUserFile tool]\n\nDone. !"),
    ] {
        gives(&[blocks, vec![words("Done.")]].concat(), expected);
    }
}

#[test]
fn a_card_gives_its_content() {
    let drafts =
        json!({"variants": [{"label": "Warm", "subject": "Hi", "body": "Yes."}, {"label": "Cool", "body": "No."}]});
    let chart = json!({"title": "Eggs", "x_axis": {"data": ["May"]}, "series": [{"name": "Laid", "values": [3]}]});
    for (name, input, expected) in [
        ("message_compose_v2", drafts, "**Warm**\n\nSubject: Hi\n\nYes.\n\n**Cool**\n\nNo."),
        ("visualize:show_widget", json!({"widget_code": "<p>Hi</p>"}), "```html\n<p>Hi</p>\n```"),
        ("chart_display_v0", chart, "**Eggs**\n\n|  | Laid |\n|---|---|\n| May | 3 |"),
        ("step_card_display_v0", json!({"steps": [{"title": "Boil"}]}), "steps:\n\n| title |\n|---|\n| Boil |"),
        ("novel_display_v3", json!({"first_line": "Hello"}), "- first line: Hello !"),
        ("code_artifact", json!({"title": "Plan", "content": "Dig."}), "**Plan**\n\nDig. !"),
        ("SendUserMessage", json!({"message": "Hello."}), "Hello."),
        ("AskUserQuestion", json!({}), "<needs_human>"),
    ] {
        gives(&[call(name, input)], expected);
    }
}

#[test]
fn a_step_leaves_nothing_and_anything_else_is_named() {
    for step in ["web_search", "memory_write", "ToolSearch", "visualize:read_me", "Mail:send", "offer_next_step_v0"] {
        gives(&[call(step, json!({})), words("Done.")], "Done.");
    }
    for (block, name) in [
        (call("task_list_card", json!({})), "task_list_card tool"),
        (call("conjure", json!({})), "conjure tool"),
        (call("Maps:show_route", json!({})), "show_route tool"),
        (with(call("Shop:search", json!({})), json!({"is_mcp_app": true})), "search tool"),
        (json!({"type": "hologram"}), "hologram block"),
        (words("```\nThis block is not supported on your current device yet.\n```"), "a tool's block"),
    ] {
        gives(&[block, words("Done.")], &format!("[Missing here: {name}]\n\nDone. !"));
    }
}

#[test]
fn an_answer_goes_on_where_the_length_limit_cut_it() {
    let sequel = with(reply("second", "ee.", json!("end_turn")), json!({"parent_message_uuid": "first"}));
    let chat = conversation(&[reply("first", "Two, thr", json!("max_tokens")), sequel]);
    let mut decoder = testing::following(SITE);
    decoder.document(&with(chat, json!({"current_leaf_message_uuid": "second"})));
    check(&*decoder, "Two, three.");
}
