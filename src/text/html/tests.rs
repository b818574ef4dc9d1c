use pulldown_cmark::Event;

use super::*;
use crate::text::markdown::events;

fn markup() -> Markup {
    let one = |selector: &str| vec![selector.to_owned()];
    Markup {
        drop: one(".drop"),
        control: one("button"),
        aside: one(".aside"),
        code_block: one(".code"),
        code_body: one(".body"),
        code_line: one(".line"),
        code_gap: one(".gap"),
        code_attributes: one("data-code"),
        inline_code: one(".mono"),
        citation: one(".pill"),
        block: one(".text"),
        apart: one(".row > *"),
        heading: one(".title"),
        stands_for: ["strong", "em", "hr", "ol", "table", "tr", "math"]
            .map(|tag| (tag.into(), one(&format!(".{tag}"))))
            .into(),
        chart: one(".chart"),
        embed: one(".embed"),
    }
}

fn converted(html: &str) -> Result<Converted, HtmlError> {
    convert(parse(html)?.root_element(), Words::Answer, &Rules::new(&markup(), &[".card".into()])?)
}

fn check(cases: &[(&str, &str)]) {
    for (html, expected) in cases {
        assert_eq!(converted(html).unwrap().markdown.with_links(), *expected, "{html}");
    }
}

#[test]
fn writes_as_the_models_do() {
    check(&[
        ("<h2>A</h2>\n<p><b>b </b><i>c</i> <s>d</s><br>\ne\nf</p><hr>", "## A\n\n**b** *c* ~~d~~  \ne\nf\n\n---"),
        ("<ul>\n<li>\n<p>a</p>\n<ul><li>b</li></ul></li><li><p>c</p></li></ul>", "- a\n  - b\n- c"),
        ("<ol start=9><li>a</li><li>b<ol><li>c</li></ol></li></ol>", "9. a\n10. b\n    1. c"),
        ("<ol><li><p>a</p><p>b</p></li><li>c</li></ol>", "1. a\n\n   b\n\n2. c"),
        ("<ul><li><input type=checkbox checked> a</li><li><input type=checkbox>b</li></ul>", "- [x] a\n- [ ] b"),
        ("<span class=title>A</span><span class=text>b</span><span class=text>c</span>", "## A\n\nb\n\nc"),
        ("a<button>x</button><svg><path/></svg><i hidden>x</i><i class=drop>x</i>\u{E100}0\u{E101}", "a0"),
        (
            "<a href='https://a.test/?utm_source=s.test&q=2'>a]</a> 10<sup>3</sup>",
            r"[a\]](https://a.test/?q=2) 10<sup>3</sup>",
        ),
    ]);
}

#[test]
fn escapes_only_what_would_render_differently() {
    for text in [r"argv[1] snake_case C:\dir 2 * 3 a < b", "AT&T, #1, ~5 | [a] (b) -1!", "1.5 + x_1 * y_2 > `"] {
        assert_eq!(converted(&text.replace('<', "&lt;")).unwrap().markdown.text, text);
    }
    check(&[
        ("*a* __b__ `c_d`", r"\*a\* \_\_b\_\_ \`c_d\`"),
        ("<p># a</p><p>1. b</p><p>- c</p><p>---</p>", "\\# a\n\n1\\. b\n\n\\- c\n\n\\---"),
        ("[a](b) Vec&lt;T&gt; &amp;lt; \\.", r"[a\](b) Vec\<T> \&lt; \\."),
        ("Go!<a href='https://a.test/'>a</a>", r"Go\![a](https://a.test/)"),
    ]);
}

#[test]
fn code_survives() {
    check(&[
        (
            "<pre><code class=language-md>```\n\n\n  *a* \u{E000}\n</code></pre>",
            "````md\n```\n\n\n  *a* \u{E000}\n````",
        ),
        ("<code>`a`</code> <span class=mono>b  &lt;c></span>", "`` `a` `` `b  <c>`"),
        ("<blockquote><ul><li><pre>a\n\n b</pre></li></ul></blockquote>", "> - ```\n>   a\n>\n>    b\n>   ```"),
        (
            "<div class=code><div class=drop>C++</div><div class=body><div class=line>a</div>\n\
             <div class=line><br></div><div class=line> b</div></div></div>",
            "```c++\na\n\n b\n```",
        ),
        (
            "<pre><div><div><div>Bash</div><button>Copy</button></div><div><div><b>ls</b><br>  pwd</div></div></div></pre>",
            "```bash\nls\n  pwd\n```",
        ),
        ("<pre><div>ls</div><div>pwd</div></pre>", "```\nls\npwd\n```"),
        (
            "<div class=code><div data-code='\ngo()\n\n  on()\n'><div class=drop>Lua</div>\
             <div class=body><div class=line>go()</div><div class=gap></div></div></div></div>",
            "```lua\ngo()\n\n  on()\n```",
        ),
        ("<div class=code data-code=\"<p><div>a</div></p>\"></div>", "```\n<p><div>a</div></p>\n```"),
        ("<div class=code data-code=pwd><div class=drop>sh</div></div>", "```sh\npwd\n```"),
        ("<div>go</div><div><pre><code class=language-go>x</code></pre></div>", "```go\nx\n```"),
    ]);
    for gap in ["<div class=gap></div>", "<div style='height: 900px'></div>"] {
        assert_eq!(
            converted(&format!("<pre><div class=body><div>a</div>{gap}</div></pre>")),
            Err(HtmlError::PartialCode)
        );
    }
}

#[test]
fn tables_and_maths_survive() {
    check(&[
        (
            "<table><tr><th>a<th align=right>b<th style='text-align: center'>c\
             <tr><th>x|y<td><code>p|q</code><td>1<br>2</table>",
            "| a | b | c |\n| --- | ---: | :---: |\n| x\\|y | `p\\|q` | 1<br>2 |",
        ),
        (
            "So <span class=katex><math><mi>a</mi><annotation>a_1 *b* \\{</annotation></math><span>a</span></span>.",
            r"So \(a_1 *b* \{\).",
        ),
        ("<span class='math text'><math><annotation>y</annotation></math><i>y</i></span>", r"\[y\]"),
        ("a<span data-math-display=true data-math-source='x\n- y'>x</span>b", "a\n\n\\[x\n- y\\]\n\nb"),
    ]);
}

#[test]
fn a_link_keeps_its_words_and_address_or_says_what_it_lacks() {
    check(&[
        ("<a href=/a>a&nbsp;<svg></svg></a>. <a href=/b>b <svg></svg></a>c", "[a](/a). [b](/b) c"),
        ("<a href=/a aria-label=Almanac><svg></svg></a>", "[Almanac](/a)"),
        ("\"<a href=http://a.test/>http://a.test/&nbsp;</a>\"", "\"http://a.test/\""),
    ]);
    for (html, text, missing) in [
        ("Get <span role=link>it</span>", "Get it", vec!["the addresses of some links"]),
        ("<span role=link><a href=#1>1</a></span>", "1", vec![]),
        ("<span class=katex>x<span>2</span></span>", r"\(x2\)", vec!["the layout of a formula"]),
    ] {
        let answer = converted(html).unwrap();
        assert_eq!(answer.markdown.text, text);
        assert_eq!(answer.missing, missing);
    }
}

#[test]
fn pills_become_citations() {
    let pill = "<span class=pill><a href='https://a.test/?utm_source=s'><img src='https://a.test/i'>Site +2</a></span>";
    let answer =
        converted(&format!("<p>One {pill}. Two <i class=pill></i>, three {pill} on</p><p>{pill}</p>end")).unwrap();
    assert_eq!(answer.markdown.text, "One. Two, three on\n\nend");
    assert_eq!(answer.raw, answer.markdown.text);
    let linked = answer.markdown.with_links().replace("([Site](https://a.test/))", "@");
    assert_eq!(linked, "One @. Two, three @ on @\n\nend");
    assert_eq!(converted(&format!("<ul><li>{pill} <b>a</b></ul>")).unwrap().markdown.text, "- **a**");
}

#[test]
fn a_pill_is_named_by_what_it_shows() {
    let turning =
        "<a class=pill href='https://a.test/'><i style='opacity: 0'>Gone +2</i><i>C++11 <b>news</b></i>+<!---->2";
    let answer = converted(&format!("Fact{turning}")).unwrap();
    assert_eq!(answer.markdown.with_links(), "Fact ([C++11 news](https://a.test/))");
    assert_eq!(answer.missing, ["the addresses of some sources"]);

    let unlinked = converted("<p>[\"a<span class=pill><div><p>Atlas</p><div>+1</div></div></span>\"] on.</p>").unwrap();
    assert_eq!((&*unlinked.markdown.text, &*unlinked.raw), ("[\"a (Atlas)\"] on.", "[\"a\"] on."));
}

#[test]
fn other_elements_stand_for_tags() {
    check(&[
        ("a <span class='strong em'>b</span> <span class=strong><b>c</b></span><b>d</b>", "a ***b*** **cd**"),
        ("<p class=strong>a</p><div class=hr></div><div class=ol><div>b</div>c</div>", "**a**\n\n---\n\n1. b\n2. c"),
        (
            "<div class=table>Plots<div><div class=tr><div rowspan=2>a</div><div data-x-align=end>b</div></div>\
             <div class=tr>c</div></div></div>",
            "Plots\n\n| a | b |\n| --- | ---: |\n|  | c |",
        ),
        (
            "<div class=row><span>a</span><b>b</b></div><p>c<label>d</label>, e<input value=f></p>",
            "a **b**\n\nc d, e f",
        ),
        ("<p>a<span><div>b</div></span>.</p><p>c<div>d</div><p>e", "a b.\n\nc\n\nd\n\ne"),
    ]);
}

#[test]
fn a_box_stays_with_its_label() {
    let (on, off) = ("<button role=checkbox aria-checked=true>✓</button>", "<i role=radio></i>");
    check(&[
        (&format!("<ul><li><div>{on}</div><p><b>a</b></p><li>{off}b</ul>"), "- [x] **a**\n- [ ] b"),
        (&format!("<div>a{on}</div><div><p>b</p>{off}</div><p>c"), "a [x]\n\nb\n\n[ ]\n\nc"),
        ("<button role=radio>a</button><button role=radio aria-checked=true>b</button>", "[ ] a [x] b"),
        (&format!("<table><tr><td>{on}<td>a</table>"), "| [x] | a |\n| --- | --- |"),
    ]);
}

#[test]
fn what_is_drawn_is_named_and_an_icon_is_not() {
    for (html, name) in [
        ("<canvas>Not supported</canvas>", "a drawing"),
        ("<iframe title='Tide clock' style='height: 300px'></iframe>", "an embedded widget, \"Tide clock\""),
        ("<svg width=300 height=20><path/></svg>", "a drawing"),
        ("<svg viewBox='0 0 400 300'><path/></svg>", "a drawing"),
        ("<div class=chart><svg width=300></svg><canvas></canvas></div>", "a chart"),
        ("<img src=blob:1 alt=Kite>", "an image, \"Kite\""),
        ("<div class=embed><div hidden>x</div></div>", "an embedded widget"),
        ("<div class=code><div class=drop>svg</div><video></video></div>", "a video"),
        ("<div class=code><div class=drop>C</div></div>", "a code block"),
        (
            "<div class=drop>Ran<svg width=99></svg><p><iframe></iframe></p><video hidden></video></div>",
            "an embedded widget",
        ),
        ("<button><div class='card drop'><p>*Plan*</p>PDF</div>Open</button>", "a file or card, \"*Plan*\""),
        ("<div class=card><button aria-label=Plan></button><button>Save</button></div>", "a file or card, \"Plan\""),
    ] {
        let answer = converted(html).unwrap();
        assert_eq!(answer.markdown.text, format!("[Missing here: {}]", name.replace('*', "\\*")), "{html}");
        assert_eq!((answer.missing, &*answer.raw, answer.has_text), (vec![name.to_owned()], "", false));
    }
    check(&[
        ("a<svg width=1em viewBox='0 0 256 256'><path/><path/></svg><svg viewBox='0 0 24 24'></svg>", "a"),
        ("<iframe width=0 height=0></iframe><img src=data:1 alt=''><div class=embed>a</div>", "a"),
        (
            "<svg><style>g{}</style><text><tspan>a</tspan><tspan>b</tspan></text><foreignObject><p>c</p></foreignObject>",
            "[Missing here: a drawing]\n\nLabels: a b; c",
        ),
    ]);
}

#[test]
fn words_that_are_left_out_are_reported_unless_hidden() {
    let answer = converted(
        "<p style='opacity: 0'>a</p><p style='height:0px;opacity:0'>x</p><div class=aside>b <button>x</button>c</div>\
         <div class=code><div>Text</div><div class=body>d</div><div>e f</div></div>",
    )
    .unwrap();
    assert_eq!((&*answer.raw, answer.asides), ("a\n\n```text\nd\n```", vec!["b c".to_owned(), "e f".to_owned()]));
}

#[test]
fn raw_gives_json_back_as_written() {
    let html = "<p>{<br>\n\"a_b\": \"*x*  &lt;y> \\d\", // note\n\
                \"u\": [\"<a href='https://a.test/?q=1%22'>https://a.test/?q=1\"</a>]}</p>";
    let written = "{\n\"a_b\": \"*x*  <y> \\d\", // note\n\"u\": [\"https://a.test/?q=1\"]}";
    assert_eq!(converted(html).unwrap().raw, written);
}

#[test]
fn refuses_bad_selectors_and_great_depth() {
    let broken = Markup { drop: vec!["[".into()], ..Markup::default() };
    assert_eq!(Rules::new(&broken, &[]).err(), Some(HtmlError::BadSelector("[".into())));
    for nested in ["<span>", "<div>", "<ul><li>"] {
        assert_eq!(converted(&nested.repeat(50_000)), Err(HtmlError::TooDeep));
    }
    for nested in ["<blockquote><div>", "<ul><li>", "<b><s>"] {
        assert!(converted(&(nested.repeat(95) + "a")).is_ok());
    }
}

fn random(rng: &mut fastrand::Rng, parts: &str, most: usize) -> String {
    let parts: Vec<&str> = parts.split('¦').collect();
    (0..rng.usize(..most)).map(|_| parts[rng.usize(..parts.len())]).collect()
}

#[test]
fn any_prose_renders_as_itself() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let text = random(&mut rng, "*¦_¦`¦~¦[¦]¦(¦)¦](¦<¦>¦&¦amp;¦#¦-¦+¦=¦|¦\\¦!¦:¦1.¦a¦é¦ ¦ ¦\n", 14);
        let markdown = converted(&text.replace('&', "&amp;").replace('<', "&lt;")).unwrap().markdown.text;
        let shown: String = events(&markdown)
            .map(|(event, _)| if let Event::Text(text) = event { text.into_string() } else { String::new() })
            .collect();
        assert_eq!(shown.replace(' ', ""), text.replace([' ', '\n'], ""), "{markdown}");
    }
}

#[test]
fn no_markup_panics_or_leaks_a_mark() {
    let parts = "<p>¦</p>¦<ul>¦<ol start=4294967295>¦<li>¦</ul>¦<table>¦<tr>¦<td colspan=2>¦</table>¦<pre>¦</pre>¦<code>¦\
                 <div>¦</div>¦<b>¦</b>¦<s>¦<h1>¦<br>¦<hr>¦<blockquote>¦<math>¦<a href=x>¦</a>¦<img src=http:x>¦\
                 <a class=pill href=http://a.test>¦<i class=pill>¦<canvas></canvas>¦<input type=radio>¦<td rowspan=3>¦\
                 é¦*¦|¦`¦[¦ ¦\n¦1";
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..2000 {
        let html = random(&mut rng, parts, 25);
        assert!(!converted(&html).unwrap().markdown.with_links().contains(marks::is_private), "{html}");
    }
}
