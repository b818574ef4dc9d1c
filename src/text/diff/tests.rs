use super::*;

fn applied(text: &str, hunks: &str) -> Result<Placed, String> {
    let answer = format!("```diff\n--- a/f\n+++ b/f\n@@ -90,1 +90,7 @@\n{hunks}\n```");
    apply(text, &parse(&answer)?.files[0].hunks)
}

#[test]
fn a_hunk_goes_where_its_lines_are_and_the_file_keeps_its_form() {
    for (text, hunks, expected) in [
        ("a\nb\nc\n", " a\n-b\n+B", "a\nB\nc\n"),
        ("\u{feff}a\r\nb\r\nc", "-a\n+A\n b\n@@\n c\n+d", "\u{feff}A\r\nb\r\nc\r\nd"),
        ("a\rb\r", " a\n+x\n b", "a\rx\rb\r"),
        ("a  \n\nb\r\nc\nd\n", " a\n\n b\n-c\n\n", "a  \n\nb\r\nd\n"),
        ("a", "-a\n\\ No newline at end of file\n+a", "a\n"),
        ("a\n", "-a\n+b\n\\ No newline at end of file", "b"),
        ("", "+new", "new\n"),
        ("```\n-- a\n```\n", " ```\n--- a\n+++ b\n ```", "```\n++ b\n```\n"),
        ("x\ny\nx \n", "-x \n+z", "x\ny\nz\n"),
    ] {
        assert_eq!(applied(text, hunks), Ok(Placed::Changed(expected.into())), "{hunks}");
    }
}

#[test]
fn what_has_no_single_place_is_named() {
    for (text, hunks, cause) in [
        ("x\ny\nx\n", "-x\n+z", "fits in 2 places"),
        ("a\nb\n", " a\n-c\n+d", "lacks: \"c\""),
        ("a\nb\n", " a\n-c", "lacks: \"c\""),
        ("a\nb\n", " b\n-a\n+d", "not together"),
        ("a\n", "+b", "no unchanged line"),
        ("a\nb\n", "-a\n+c\n@@\n-a\n b", "another hunk"),
        ("a\nb\n", "-a\n+c\n...\n-b", "starts with no space"),
        ("a\nB\nc\n", " a\n-b\n+B\n@@\n-c\n+C", "already has"),
    ] {
        assert!(applied(text, hunks).as_ref().is_err_and(|fault| fault.contains(cause)), "{hunks}");
    }
    for answer in ["Just words.", "```diff\n--- a/f\n+++ b/f\n@@\n-a", "--- a/f\n+++ b/f\n@@\n-a\nb\n+c"] {
        assert!(parse(answer).is_err(), "{answer}");
    }
    assert!(parse("```diff\ndiff --git a/f b/f\nnew file mode 120000\n```").is_err());
}

#[test]
fn a_change_that_is_there_is_not_made_again() {
    for (text, hunks) in [("a\nb\n", " a\n+b"), ("a\nB\n", " a\n-b\n+B"), ("a\nc\n", " a\n-b\n c")] {
        assert_eq!(applied(text, hunks), Ok(Placed::AlreadyThere), "{hunks}");
    }
}

#[test]
fn files_are_found_in_several_blocks_and_the_rest_is_the_explanation() {
    let answer = "Why.\n\n1. First:\n   ```\n   diff --git a/a b b/a b\n   index 1..2\n   --- a/a b\t2026\n   +++ b/a b\n   @@\n   -x\n   ```\n\
        ```sh\nmake\n```\n~~~patch\n--- /dev/null\n+++ \"b/n\\\"\"\n@@\n+y\n\n--- a/old\n+++ /dev/null\n~~~\nDone.";
    let parsed = parse(answer).unwrap();
    let names = parsed.files.iter().map(|file| (file.old_name.as_deref(), file.new_name.as_deref(), file.hunks.len()));
    assert_eq!(
        Vec::from_iter(names),
        [(Some("a/a b"), Some("b/a b"), 1), (None, Some("b/n\""), 1), (Some("a/old"), None, 0)]
    );
    assert_eq!(parsed.explanation, "Why.\n\n1. First:\n```sh\nmake\n```\nDone.");
    assert!(parse("No change.\n```diff\n```").unwrap().files.is_empty());
}

#[test]
fn a_true_diff_gives_its_text_or_is_refused_and_never_another() {
    let (mut random, mut placed) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..2_000 {
        let words = ["a", "b", "c", "d", "e", "", "}", "-- x", "```", " é"];
        let old = Vec::from_iter((0..random.usize(1..25)).filter_map(|_| random.choice(words)));
        let mut new = old.clone();
        for number in ["one", "two", "three"].into_iter().take(random.usize(1..4)) {
            let at = random.usize(..new.len());
            new.splice(at..at + random.usize(..2), [number]);
        }
        let [old, new] = [old, new].map(|lines| lines.join("\n") + "\n");
        let patch = diffy::create_patch(&old, &new);
        let answer =
            format!("```diff\n{}```", diffy::PatchFormatter::new().suppress_blank_empty(false).fmt_patch(&patch));
        if let Ok(result) = apply(&old, &parse(&answer).unwrap().files[0].hunks) {
            assert_eq!(result, Placed::Changed(new.clone()), "{old}\n{answer}");
            assert!(
                !matches!(apply(&new, &parse(&answer).unwrap().files[0].hunks), Ok(Placed::Changed(_))),
                "{answer}"
            );
            placed += 1;
        }
    }
    assert!(placed > 1_900, "{placed}");
}
