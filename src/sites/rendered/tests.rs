mod words;

use super::*;
use crate::sites::SiteId::{self, Chatgpt, Claude};

fn profile(site: SiteId) -> Profile {
    Profile::load(site, "/none".as_ref()).unwrap()
}

fn saved(site: SiteId, page: &str) -> Result<Answer> {
    saved_answer(&profile(site), page)
}

/// A ChatGPT turn with `body` as its text, `beside` in its message and `after` in the turn.
fn shell(body: &str, beside: &str, after: &str) -> String {
    format!(
        "<main><div data-turn-key=1><img src=blob:upload><div data-user-message-bubble>Asked</div>\
         <div data-chatgpt-search-unit-key=1:assistant><div data-dil-message-id=2>{body}</div>{beside}</div>{after}</div></main>"
    )
}

fn merged(parts: &str) -> String {
    format!(
        "<div data-testid=transcript-row data-perf-row=assistant><div data-transcript-engine-root>{parts}</div></div>"
    )
}

fn classic_claude(parts: &str) -> String {
    format!(
        "<div data-test-render-count><div data-is-streaming=false><div class=font-claude-response>{parts}</div></div></div>"
    )
}

fn prose(words: &str) -> String {
    format!("<div class=standard-markdown><p>{words}</p></div>")
}

/// `{name` opens one of ChatGPT's components, and `}` ends it.
fn components(short: &str) -> String {
    short.replace('{', "<span data-d-component=").replace('}', "</span>")
}

#[test]
fn chatgpts_components_read_as_markdown() {
    for (body, expected) in [
        (
            "<p>Oil {text data-d-inline data-d-default-strong><b>each</b>} {text data-d-font-style=italic>hinge}s, see \
             {box>{popover-trigger><a href='https://a.test/'>{text>the guide}<svg></svg></a>}}.</p>",
            "Oil **each** *hinge*s, see [the guide](https://a.test/).",
        ),
        (
            "<p>Ask <button>Vela Foundry</button> {popover-trigger role=button><div data-d-component=badge>\
             <img src='https://a.test/favicon.ico'><div>Atlas</div><div>+3</div></div>}, then wait.</p>",
            "Ask Vela Foundry (Atlas), then wait.",
        ),
        (
            "{row>{badge>New}{text>Loft}}{caption>Dry}{divider>}{button>Go}{icon>}{text>End}",
            "New Loft\n\nDry\n\n---\n\nEnd",
        ),
        ("{list data-d-marker=number>{list-item>a}{list-item>b}}", "1. a\n2. b"),
        ("{table>{table-row>{table-cell>a}}{table-row>{table-cell>1}}}", "| a |\n| --- |\n| 1 |"),
        (
            "<p>Due in May<span aria-haspopup=dialog><button><p class=not-prose>lease</p></button></span>.</p>",
            "Due in May (lease).",
        ),
        ("{math data-d-block><math><annotation>a^2</annotation></math><i>a2</i>}", r"\[a^2\]"),
        (
            "<div data-client-defined-widget=code_block><div data-chatgpt-copy-code='a\nb'><div data-markdown-copy=exclude>R</div>\
             <div class=cm-content><div class=cm-line>a</div><div class=cm-gap></div></div></div></div>",
            "```r\na\nb\n```",
        ),
        ("{code_block><div><div>Zig</div><button>Run</button></div><pre><code>a</code></pre>}", "```zig\na\n```"),
        ("<div data-client-defined-widget=visualization>Rain<svg></svg></div>", "[Missing here: a chart]\n\nRain"),
        ("<div data-writing-block-variant=document><header>Writing</header><p>Dear all</p></div>", "Dear all"),
        ("{text>Here:}{globe>}", "Here:\n\n[Missing here: an embedded widget]"),
        (
            "<div role=img><div class=recharts-wrapper><svg><text>5</text></svg></div></div><p class=sr-only>Eggs: 4</p>",
            "[Missing here: a chart]\n\nEggs: 4",
        ),
        (
            "<div><div>Lua</div><button>Run</button></div>\
             <div><div role=textbox data-language=lua><div>do</div><div><br></div><div>  x()</div></div></div>",
            "```lua\ndo\n\n  x()\n```",
        ),
        (
            "<div data-markdown-copy=rich-block><header>Entwurf</header><p>Hallo</p></div>\
             <div data-markdown-copy=rich-block data-writing-block-variant=email><header><div>Keys</div>\
             <button>Send</button></header><p>Found.</p></div>",
            "Hallo\n\nKeys\n\nFound.",
        ),
    ] {
        assert_eq!(saved(Chatgpt, &shell(&components(body), "", "")).unwrap().markdown.with_links(), expected);
    }
}

#[test]
fn what_lies_beside_the_text_is_kept_or_named() {
    let file = "<span class=group/resource-row><button aria-label=Open></button><span>yield.csv</span>Table</span>";
    let after = "<div class=group/activity-header>Worked for 9s</div><p>Saved to memory</p><button>Share</button>";
    let answer = saved(Chatgpt, &shell("Text.", &format!("<div>Sunny, 21°</div>{file}"), after)).unwrap();
    assert_eq!(answer.markdown.text, "Text.\n\nSunny, 21°\n\n[Missing here: a file or card, \"yield.csv\"]");
    assert_eq!(answer.raw_text(), "Text.\n\nSunny, 21°");
    let [lacks, includes, shows] = &answer.warnings[..] else { panic!("{:?}", answer.warnings) };
    assert!(lacks.contains("\"yield.csv\"") && includes.contains("a card") && shows.ends_with(": \"Saved to memory\""));

    let step = "<div><button>Drew it</button><div>ok<iframe title=Gears></iframe></div></div>";
    let answer = saved(Claude, &merged(&format!("{}{step}{}", prose("A"), prose("B")))).unwrap();
    assert_eq!(answer.markdown.text, "A\n\n[Missing here: an embedded widget, \"Gears\"]\n\nB");
    assert!(saved(Chatgpt, &shell("Text.", "", "")).unwrap().warnings.is_empty());
}

#[test]
fn a_notice_a_step_or_a_marker_alone_is_no_answer() {
    let folded = format!("<div style='height: 0px; opacity: 0'>{}</div>", prose("Musing"));
    for (site, page, quoted) in [
        (Chatgpt, shell("<p>Half</p><div data-dil-render-failed>読み込めません</div>", "", ""), "読み込めません"),
        (Chatgpt, shell("<div role=status>Ladefehler</div>", "", ""), "Ladefehler"),
        (Chatgpt, shell("This response couldn’t load", "", ""), "could not draw"),
        (Chatgpt, shell("<canvas></canvas>", "", ""), "a drawing"),
        (Claude, classic_claude("<div><button>Ran it</button><div><pre>exit 0</pre></div></div>"), "exit 0"),
        (Claude, classic_claude(&format!("<div data-testid=repl-output>exit 0</div>{folded}")), "no answer text."),
        (Claude, merged("<div data-sheet-kind=pdf><p>Rota</p><button>Get</button></div>"), "\"Rota\""),
        (Claude, merged(&(prose("Half") + "<p role=alert>Claude’s response was interrupted</p>")), "interrupted"),
    ] {
        for failure in [saved(site, &page), answer(&profile(site), &page)].map(Result::unwrap_err) {
            assert!(failure.code == Code::Incomplete && failure.message.contains(quoted), "{page}: {failure}");
        }
    }
}

#[test]
fn thinking_and_tool_output_stay_out_of_the_answer() {
    let unfolded = format!("<div><button aria-expanded=true>Thought</button><div>{}</div></div>", prose("Musing"));
    let toned = "<div data-markdown-text-style=assistant-message data-markdown-text-tone=primary>Musing</div>";
    let tool = "<div data-message-author-role=tool><div class=markdown>Musing</div></div>";
    let turn = |parts: &str| format!("<div data-turn-key=1>{parts}</div>");
    let text = "<div class=markdown>Text.</div>";
    for (site, alone, with_text) in [
        (Claude, classic_claude(&unfolded), classic_claude(&(unfolded.clone() + &prose("Text.")))),
        (Chatgpt, turn(toned), turn(&format!("{toned}{text}"))),
        (Chatgpt, turn(tool), turn(&format!("{tool}{text}"))),
    ] {
        assert!(saved(site, &alone).unwrap_err().message.contains("Musing"), "{alone}");
        let answer = saved(site, &with_text).unwrap();
        assert!(answer.markdown.text == "Text." && answer.warnings[0].contains("Musing"), "{with_text}");
    }
}

#[test]
fn a_widget_in_a_dropped_step_is_named() {
    let step = "<div data-find-omitted><div class=group/row>draw</div><iframe title=Orbit></iframe></div>";
    let answer = saved(Claude, &classic_claude(&(prose("See:") + step))).unwrap();
    assert_eq!(answer.markdown.text, "See:\n\n[Missing here: an embedded widget, \"Orbit\"]");
}

#[test]
fn a_page_that_cannot_be_read_says_why() {
    let pending =
        "<p>Run:</p><div data-client-defined-widget=code_block><span hidden data-code-block-pending></span></div>";
    for (site, page, words) in [
        (Claude, prose("Text."), "Nothing matched `turn`"),
        (Claude, merged("<hr>"), "Nothing matched `body`"),
        (Chatgpt, shell(pending, "", ""), "still being written"),
        (Claude, format!("<div data-test-render-count>{}", "<span>".repeat(50_000)), "200 elements deep"),
    ] {
        let failure = saved(site, &page).unwrap_err();
        assert!(failure.message.contains(words), "{failure}");
    }
}

#[test]
fn only_a_known_banner_or_a_failed_turn_is_a_failure() {
    let with = |after| saved(Chatgpt, &shell("Text.", "", after));
    assert_eq!(with("<aside role=alert>Voice is here</aside>").unwrap().markdown.text, "Text.");
    assert_eq!(with("<aside role=alert>Too many requests</aside>").unwrap_err().code, Code::RateLimited);
    let failure = with("<div class=text-token-text-error>Algo falhou</div>").unwrap_err();
    assert!(failure.code == Code::SiteError && failure.message.contains("Algo falhou"));
    assert!(saved(Chatgpt, &shell("<b class=text-token-text-error>Too many requests</b>", "", "")).is_ok());
}

#[test]
fn an_earlier_answer_is_never_part_of_the_last() {
    let [old, new] = ["Old", "New"].map(|words| classic_claude(&prose(words)));
    let text = |site, page: &str| saved(site, page).map(|answer| answer.markdown.text);
    for prompt in ["<div data-perf-row=human></div>", "<div><img src=a.png></div>", "<h3>minutes.pdf</h3>"] {
        assert_eq!(text(Claude, &format!("{old}{prompt}{new}")).unwrap(), "New", "{prompt}");
    }
    assert_eq!(text(Claude, &format!("{old}<button>Thought</button>{new}")).unwrap(), "Old\n\nNew");
    assert!(text(Claude, &format!("{old}<div data-test-render-count><p>Pasted</p></div>")).is_err());
    let unprompted = "<div data-turn-key=2><div class=markdown>New</div></div>";
    assert_eq!(text(Chatgpt, &(shell("Old", "", "") + unprompted)).unwrap(), "New");
}

#[test]
fn a_saved_image_is_named_once() {
    let gallery = "<div data-testid=generated-image-gallery><button data-testid=generated-image-preview>\
        <img src=blob:1 alt=Heron><img src=blob:1></button><button>Edit</button></div>";
    for body in ["", "Here."] {
        let answer = saved(Chatgpt, &shell(body, gallery, "")).unwrap();
        let names: Vec<_> = answer.images.iter().map(|image| &image.name).collect();
        assert_eq!((&*answer.markdown.text, answer.warnings.len()), (body, 0));
        assert_eq!(names, ["Heron"]);
    }
    assert!(answer(&profile(Chatgpt), &shell("Here.", gallery, "")).unwrap().images.is_empty());
    assert!(saved(Chatgpt, &shell("", "", "<img src='https://a.test/avatar' width=32>")).is_err());
}
