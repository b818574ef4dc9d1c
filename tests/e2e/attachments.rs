//! Files in, and files out.

use crate::harness::*;

#[tokio::test]
async fn text_goes_inline_without_ignored_files_or_secrets() {
    let app = App::on(Front::Shell).await;
    let files = [
        ("src/a.rs", "one\r\ntwo\r\n```\r\nfour"),
        ("src/deep/b.rs", "b"),
        ("src/.gitignore", "built.rs"),
        ("src/built.rs", "x"),
    ];
    let secrets = [
        ("src/.env", "x"),
        ("src/server.KEY", "x"),
        ("src/data.bin", "\0"),
        (".env", "NAMED=1"),
        ("notes.md", "\u{feff}n"),
    ];
    files.iter().chain(&secrets).for_each(|(name, text)| app.write(name, text));
    std::os::unix::fs::symlink(app.work.join(".env"), app.work.join("src/link.rs")).unwrap();
    let client = app.client().await;
    let arguments = json!({ "prompt": "Review.", "instructions": "Be brief.", "files": ["src/a.rs{2:3}", "src", "src/**/*.rs", "*.md", ".env"] });
    assert_has(
        client.call("chat", arguments).await.note(),
        "Left out as secret or not text: src/server.KEY, src/data.bin.",
    );
    let listings = [
        "src/a.rs, lines 2 to 3 of 4:\n```\n2 | two\n3 | ```",
        "src/a.rs:\n```\n1 | one\n2 | two\n3 | ```\n4 | four",
        "src/deep/b.rs:\n```\n1 | b",
        "notes.md:\n```\n1 | n",
        ".env:\n```\n1 | NAMED=1",
    ];
    assert_eq!(
        app.prompts(),
        [format!("Be brief.\n\nReview.{}", listings.map(|listing| format!("\n\nFile {listing}\n```")).concat())]
    );
    for (file, cause) in [
        ("src/a.rs{9:12}", "has lines 1 to 4"),
        ("*.py", "matches no file"),
        ("gone.rs", "Cannot read"),
        ("../home/token", "private"),
    ] {
        assert_has(
            assert_fails(client.call("chat", json!({ "prompt": "a", "files": file })).await.outcome(), "bad_input"),
            cause,
        );
    }
}

on!(all: async fn nothing_is_sent_until_every_upload_is_confirmed(front) {
    let setup = Setup { upload_gate: Some("upload".into()), progress_ms: 2_500, failing_uploads: vec!["bad.pdf".into()], ..Setup::default() };
    let app = App::with(front, setup).await;
    let (png, long) = (Images::default().png(0), "a long line of a long file\n".repeat(8_000));
    app.write("shot.png", &png);
    app.write("long.txt", &long);
    app.write("bad.pdf", b"%PDF-1.4\xff");
    app.site.script("look", Reply::text("Made it.").with_file("table.csv", "a,b\n"));
    let client = app.client().await;
    let arguments = json!({ "prompt": "look", "model": app.provider(), "images": "shot.png", "files": ["long.txt"], "output_file": "out/a.md", "async": true });
    let id = client.call("chat", arguments).await.id();
    app.site.wait_for_gate("upload").await;
    assert_has(client.status(&id, 1).await.text(), "uploading the files");
    app.site.release("upload");
    client.status(&id, 60).await.ok();
    let uploads = app.site.received().sends.remove(0).uploads;
    let content = |name: &str| uploads.iter().find(|file| file.name == name).map(|file| file.content.clone()).unwrap();
    assert!(content("shot.png") == png && content("more-files.txt").ends_with(b"8000 | a long line of a long file\n```"));
    assert_eq!(app.read("out/table.csv"), "a,b\n");

    let failed = client.call("chat", json!({ "prompt": "never", "model": app.provider(), "files": ["shot.png", "bad.pdf"] })).await;
    assert_has(assert_fails(failed.outcome(), "not_sent"), "An upload failed");
    assert_eq!(app.prompts().len(), 1);
});

on!(chatgpt: async fn a_picture_is_revised_in_its_chat_and_each_version_is_kept(front) {
    let app = App::on(front).await;
    let [reference, first, second] = [1, 2, 3].map(|seed| Images { seed, ..Images::default() });
    app.write("reference.png", reference.png(0));
    app.site.script("a logo", Reply::images(first));
    app.site.script("bluer", Reply::images(second));
    let client = app.client().await;
    let made = client.call("gpt_image_gen", json!({ "prompt": "a logo", "images": ["reference.png"], "filename_prefix": "logo", "save_dir": "art" })).await;
    let requests = json!([{ "prompt": "bluer", "continuation_id": made.id() }, { "prompt": "lost", "continuation_id": "nothing" }]);
    assert_has(client.call("gpt_image_gen_batch", json!({ "requests": requests })).await.0.to_string(), "FAILED: bad_input: No job has the id");
    let saved = |name: &str| std::fs::read(app.work.join(name)).unwrap();
    assert!(saved("art/logo.png") == first.png(0) && saved("art/logo-v2.png") == second.png(0));
    let sends = app.site.received().sends;
    assert_eq!((sends.len(), &sends[0].conversation_id, files_under(&app.work.join("art")).len()), (2, &sends[1].conversation_id, 2));
});
