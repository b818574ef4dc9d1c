//! The tagged format: components, the program and the site's fallback.

use super::*;
use crate::sites::Reading;
use fastrand::Rng;

#[track_caller]
fn reads(written: &str, fallback: &str, expected: &str) {
    renders(written, json!({"model_dil_v2": {"fallbackMarkdown": fallback}}), expected);
}

#[test]
fn a_text_with_no_component_stays_as_written() {
    for written in ["Plain!", "Use `<box>`", "```\n<box>a</box>\n```", "A List<String> of {a}.", r#"{"a": "<b>x</b>"}"#]
    {
        reads(written, "never", written);
    }
    reads("<verdict>Yes.</verdict>", r"\<verdict\>Yes\.\</verdict\>", "<verdict>Yes.</verdict>");
    renders("<box>Of some other format.</box>", json!({}), "<box>Of some other format.</box>");
}

#[test]
fn the_fallback_loses_the_escapes_that_the_site_added() {
    for (written, fallback, expected) in [
        (r#"<text>{"a": [1]}</text>"#, r#"\{"a"\: \[1\]\} `\.`"#, r#"{"a": [1]} `\.`"#),
        (r"<box>(so \(x\)) [or \(y\,z\)]</box>", r"\(so \(x\)\) \[or \(y\,z\)\]", r"(so \(x\)) [or \(y\,z\)]"),
        (r"<box>\[a\\[2pt]b\] 2\*3</box>", r"\[a\\[2pt]b\] 2\*3\.", r"\[a\\[2pt]b\] 2\*3."),
        ("<row>\n    \\[\n    \\{a\\}\n    \\]\n</row>", "\\[\n\\{a\\}\n\\]", "\\[\n\\{a\\}\n\\]"),
    ] {
        reads(written, fallback, expected);
    }
}

#[test]
fn a_fallback_that_lost_words_is_not_used() {
    reads("<box>Two cups.</box> <badge>Hot</badge>", "Two cups\\.", "Two cups. Hot");
    reads("<text>三杯茶</text>", "三杯", "三杯茶");
}

#[test]
fn components_are_read_by_their_shape() {
    for (written, expected) in [
        ("<novel-card tone={2}>\n  One\n  <Other>two</Other>\n</novel-card>", "One\n\ntwo"),
        ("<fold title=\"Why\">Because.</fold>", "Why\n\nBecause."),
        ("<row><badge>New</badge><caption>Today</caption></row>", "New Today"),
        ("Fine <MemoryCite/>. <icon name=\"sun\"/>", "Fine."),
        (
            "In <Entity value=\"Oslo\"/>, <Link url=\"https://a.test/\" title=\"here\"/>",
            "In Oslo, [here](https://a.test/)",
        ),
        ("<list>\n<list-item>a</list-item>\n<checkbox checked>b</checkbox>\n</list>", "- a\n- [x] b"),
        ("<table><table-row><table-cell>a|b</table-cell><table-cell/></table-row></table>", "| a\\|b |  |\n|---|---|"),
        ("<CodeBlock language=\"go\">\nif a <b> {c}\n</CodeBlock>", "```go\nif a <b> {c}\n```"),
        ("<svg><text>a</text></svg>", "```svg\n<svg><text>a</text></svg>\n```"),
        ("So <math>x^{2}</math> <escape>&lt;</escape> 1", "So \\(x^{2}\\) < 1"),
        ("<Chart content={{xKey: 'k', data: [{k: 'a', n: 1.5}]}}/>", "| k | n |\n|---|---|\n| a | 1.5 |"),
        (
            "<WritingBlock subject=\"Hi\"><p align=\"center\">{name}</p></WritingBlock>",
            "Subject: Hi\n\n<p align=\"center\">{name}</p>",
        ),
        ("Scores:\n\n<Games ids={[\"7\"]}/>", "Scores:\n\n[Missing here: Games widget] !"),
        ("Fine <NovelMark />.", "Fine."),
        ("<stat label=\"Eggs\" value={4}/>", "Eggs: 4"),
        ("<kpi value=\"4\">Eggs</kpi>", "4\n\nEggs"),
        ("<select value=\"t\"><option value=\"t\">Tea</option></select>", "- Tea"),
        ("<Sheet rows={[{a: 1}]}>Sums</Sheet>", "Sums\n\nrows:\n\n| a |\n|---|\n| 1 | !"),
        ("<box>Left <text>open", "Left open"),
        ("<>\n{/* Note */}\n<box>Inside</box>\n</>", "Inside"),
        ("Of <list>{['a'].map(x => <li>{x}</li>)}</list>", "Of [Missing here: a computed value] !"),
        ("Rated <Rating of={4}/>.", "Rated [Missing here: Rating component]. !"),
    ] {
        reads(written, "", expected);
    }
}

#[test]
fn the_fallback_fills_the_place_of_an_unknown_component() {
    reads("Try <Entity ref=\"turn0business1\"/> at noon.", "Try Blue Door at noon\\.", "Try Blue Door at noon.");
}

#[test]
fn the_format_is_known_without_its_metadata() {
    renders("<box gap={1}>In <Entity category=\"city\" value=\"Oslo\"/>.</box>", json!({}), "In Oslo.");
    renders("<b>Write</b> `<box gap={1}>`.", json!({}), "<b>Write</b> `<box gap={1}>`.");
}

#[test]
fn the_programs_data_is_worked_out() {
    let program = "{@body const pots = [{name: 'Small', litres: 2.5}, {name: \"Big, tall\", litres: 10}], tax = 0.25}";
    for (written, expected) in [
        ("{#each pots as pot, i}{#if i > 0}; {/if}{i + 1}. {pot.name}{/each}", "1. Small; 2. Big, tall"),
        ("{#each pots as {litres}}({litres * (1 + tax)}){/each}", "(3.125)(12.5)"),
        ("{Math.round(Number('10') * tax)}", "3"),
        ("{#each [] as none}{none}{:else}Empty{/each}", "Empty"),
        ("{pots[pots.length - 1].litres - 4 - -1} {pots[0].litres.toFixed(0)}", "7 3"),
        ("{tax > 1 ? 'a' : tax === 0.25 ? `b${tax}` : 'c'}{pots[0].size ?? \" ?\"}", "b0.25 ?"),
        ("{#if !pots.length}No{:else if pots[1].name !== 'x'}Yes{/if}", "Yes"),
        ("<Chart content={{\"data\": pots}}/>", "| name | litres |\n|---|---|\n| Small | 2.5 |\n| Big, tall | 10 |"),
        ("Sum: {pots.reduce((a, b) => a + b.litres, 0)}", "Sum: [Missing here: a computed value] !"),
        ("{@body pots.push({})}Count: {pots.length}", "Count: [Missing here: a computed value] !"),
        ("{@body let n = 1; for (const p of pots) n++}N: {n}", "N: [Missing here: a computed value] !"),
        (
            "<table><tr><td>Pot</td></tr>{#each pots.slice(1) as p}<tr><td>{p.name}</td></tr>{/each}</table>",
            "| Pot |\n|---|\n| [Missing here: rows of a table] | !",
        ),
    ] {
        reads(&format!("{program}\n{written}"), "", expected);
    }
}

#[test]
fn every_view_of_an_interactive_part_is_given() {
    let state = "{@body const [tab, setTab] = DIL.useState('a')}\n{@body const isFirst = tab === 'a'}\n";
    let tabs = "<tabs value={tab} onChange={setTab} options={[{label: 'A'}, {label: 'B'}]}/>\n";
    let views = "{#if isFirst}\nOn {tab}.\n{:else}\nBehind.\n{/if}";
    reads(&[state, tabs, views].concat(), "- A", "- A\n- B\n\n[If `isFirst`:]\n\nOn a.\n\n[Otherwise:]\n\nBehind. !");
}

#[test]
fn a_program_that_grows_without_end_gives_no_answer() {
    let doubling: String = (1..80).map(|n| format!("{{@body const v{n} = [v{0}, v{0}]}}", n - 1)).collect();
    let loops = "{#each [1, 2, 3, 4, 5, 6, 7, 8, 9] as n}".repeat(20) + &"{/each}".repeat(20);
    for written in
        [format!("{{@body const v0 = 1}}{doubling}{{v79}}"), loops, "<box>".repeat(99) + &"</box>".repeat(99)]
    {
        reads(&written, "", "<Ended>");
    }
}

/// Nested components around numbered words.
fn tree(rng: &mut Rng, depth: usize, words: &mut usize) -> String {
    let mut node = |rng: &mut Rng| {
        let name =
            rng.choice(["box", "row", "text", "title", "list-item", "table", "table-row", "table-cell", "Novel"]);
        let property = rng.choice(["", " gap={2}", " a=\">\"", " onClick={() => go(\"}\")}"]).unwrap();
        match (rng.u8(..if depth == 0 { 2 } else { 5 }), name.unwrap()) {
            (0 | 1, _) => {
                *words += 1;
                format!("w{words}x")
            }
            (2, _) => format!("{{#if true}}{}{{/if}}", tree(rng, depth - 1, words)),
            (_, name) => format!("<{name}{property}>{}</{name}>", tree(rng, depth - 1, words)),
        }
    };
    (0..rng.usize(1..4)).map(|_| node(rng) + rng.choice([" ", "\n", "\n\n  "]).unwrap()).collect()
}

#[test]
fn every_word_is_kept_once_and_no_tag_is() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..400 {
        let mut count = 0;
        let written = tree(&mut rng, 4, &mut count);
        let fallback: String = (1..=count).filter(|_| rng.u8(..8) > 0).map(|word| format!("w{word}x ")).collect();
        let message = marked(&written, json!({"model_dil_v2": {"fallbackMarkdown": fallback}}));
        let Reading::Finished(answer) = turn(&[message]).reading() else { panic!("{written}") };
        let text = answer.markdown.text;
        let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        assert_eq!(words, Vec::from_iter((1..=count).map(|word| format!("w{word}x"))), "{written}");
        assert!(!text.contains(['<', '{', '\u{e203}']), "{written}\n{text}");
    }
}

#[test]
fn no_splinters_of_the_format_panic_or_leak_a_marker() {
    let splinters: Vec<_> =
        "<box>~</box>~<Cite refs={[~]}/>~<table>~</table>~{@body const a = ~{#each a as b}~{/each}~\
        {#if ~{:else}~{/if}~{a~}~{~[~]~(~)~'~\"~`~${~\\~é~?~:~.~,~ ~-~=~1~\n~«~¦~»~```~<svg>~:::writing{~useState("
            .split('~')
            .collect();
    let mut rng = Rng::with_seed(5);
    for round in 0..4000 {
        let noise: String = (0..rng.usize(..12)).map(|_| splinters[rng.usize(..splinters.len())]).collect();
        let written = if round % 2 == 0 { noise } else { format!("{{@body const a = [1]}}{{a{noise}}}") };
        let message = marked(&written, json!({"model_dil_v2": {"fallbackMarkdown": ""}}));
        if let Reading::Finished(answer) = turn(&[message]).reading() {
            assert!(!answer.markdown.text.contains(|c| ('\u{e200}'..='\u{e206}').contains(&c)), "{written}");
        }
    }
}
