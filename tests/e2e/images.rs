//! Only this turn's final images, whole on disk and small in the result.

use crate::harness::*;

fn bytes(app: &App, name: &str) -> Vec<u8> {
    std::fs::read(app.work.join(name)).unwrap_or_else(|_| panic!("no {name} among {:?}", files_under(&app.work)))
}

on!(chatgpt: async fn the_final_images_are_saved_however_they_come(front) {
    let app = App::on(front).await;
    let client = app.client().await;
    let two = Images { count: 2, asynchronous: true, seed: 1, ..Images::default() };
    app.site.script("late", Reply::images(two).lasting(300).gated("second", GatePoint::FirstImage));
    let pending = client.start_call("gpt_image_gen", json!({ "prompt": "late", "filename_prefix": "pair.PNG" }));
    app.site.wait_for_gate("second").await;
    assert_has(client.status(&client.latest_id().await, 1).await.text(), "waiting for the images");
    app.site.release("second");
    let answer = pending.answer().await;
    let (folder, first, second) = (app.path("generated"), app.path("generated/pair-1.png"), app.path("generated/pair-2.png"));
    assert_eq!(answer.ok(), format!("[pair] Saved 2 image(s) to {folder}:\n  - {first}\n  - {second}"));
    assert!([0, 1].map(|index| two.png(index)) == ["generated/pair-1.png", "generated/pair-2.png"].map(|name| bytes(&app, name)));
    assert_eq!(answer.blocks().iter().map(|block| block["type"].as_str().unwrap()).collect::<Vec<_>>(), ["text", "image", "image", "text"]);

    let elsewhere = Images { foreign: true, seed: 2, ..Images::default() };
    app.site.script("a cat", Reply { text: "Here it is.".into(), ..Reply::images(elsewhere) });
    let answer = client.call("gpt_image_gen", json!({ "prompt": "a cat", "embed_images": false, "save_dir": "art" })).await;
    assert!(answer.ok().ends_with("\n\nText also returned by ChatGPT: Here it is.") && answer.blocks().len() == 2);
    assert!(bytes(&app, &format!("art/gpt-image-{}.png", &sha1_hex("a cat")[..8])) == elsewhere.png(0));
    assert!(app.site.received().foreign_requests > 0 && app.site.received().foreign_credentials.is_empty());

    app.site.script("forbidden", Reply::image_refusal("I cannot draw that."));
    let refusal = client.call("gpt_image_gen", json!({ "prompt": "forbidden" })).await;
    assert_has(assert_fails(refusal.outcome(), "refused"), "I cannot draw that.");
    assert_has(refusal.text(), &format!("call gpt_image_gen with continuation_id {}", refusal.id()));
    assert_eq!(app.count(&image_prompt("a cat")), 1);
});

on!(chatgpt: async fn the_page_alone_gives_the_images_and_not_their_previews(front) {
    let app = App::with(front, Setup { unknown_wire: true, ..Setup::default() }).await;
    let images = Images { count: 2, ..Images::default() };
    app.site.script("draw", Reply::images(images).lasting(900));
    app.client().await.call("gpt_image_gen", json!({ "prompt": "draw", "filename_prefix": "a" })).await.ok();
    assert!([0, 1].map(|index| images.png(index)) == ["generated/a-1.png", "generated/a-2.png"].map(|name| bytes(&app, name)));
});

#[tokio::test]
async fn an_existing_image_is_never_lost() {
    let app = App::on(Front::Shell).await;
    app.site.script("draw", Reply::images(Images::default()));
    app.write("generated/logo.png", "mine");
    let client = app.client().await;
    client.call("gpt_image_gen", json!({ "prompt": "draw", "filename_prefix": "logo" })).await.ok();
    assert!(
        app.read("generated/logo.png") == "mine" && bytes(&app, "generated/logo-v2.png") == Images::default().png(0)
    );
    client.call("gpt_image_gen", json!({ "prompt": "draw", "filename_prefix": "logo", "overwrite": true })).await.ok();
    assert!(
        app.read("generated/logo-v3.png") == "mine" && bytes(&app, "generated/logo.png") == Images::default().png(0)
    );
}

#[tokio::test]
async fn a_batch_of_large_images_fits_in_one_result() {
    let app = App::on(Front::Shell).await;
    let large = Images { width: 1_024, height: 768, noisy: true, ..Images::default() };
    app.site.script("large", Reply::images(large));
    app.site.script("forbidden", Reply::image_refusal("No."));
    let requests = json!([{ "prompt": "large 1", "filename_prefix": "a" }, { "prompt": "forbidden" }, { "prompt": "large 2", "filename_prefix": "b" }]);
    let answer = app.client().await.call("gpt_image_gen_batch", json!({ "requests": requests })).await;
    let kinds: Vec<_> =
        answer.blocks().iter().map(|block| block["mimeType"].as_str().or(block["text"].as_str()).unwrap()).collect();
    let openings =
        ["[a] Saved 1", "image/jpeg", "[request_2] FAILED: refused", "[b] Saved 1", "image/jpeg", "continuation_id: "];
    assert!(
        kinds.len() == 6 && kinds.iter().zip(openings).all(|(kind, opening)| kind.starts_with(opening)),
        "{kinds:?}"
    );
    assert!(!answer.is_error() && answer.0.to_string().len() < 1_000_000 && large.png(0).len() > 1_000_000);
    assert!(bytes(&app, "generated/b.png") == large.png(0));
}

#[tokio::test]
async fn a_revision_starts_from_the_image_that_is_meant_and_says_what_came() {
    let app = App::on(Front::Shell).await;
    let versions = [1, 2, 3].map(|seed| Images { seed, width: 160, height: 90, ..Images::default() });
    for (prompt, images) in ["a fox", "redder", "bluer"].into_iter().zip(versions) {
        app.site.script(prompt, Reply::images(images));
    }
    let client = app.client_named("claude-code").await;
    let first = client.call("gpt_image_gen", json!({ "prompt": "a fox", "aspect_ratio": "16:9" })).await;
    assert!(
        first.note().contains("image 1: 160×90, no transparency") && !first.note().contains("warning"),
        "{}",
        first.note()
    );
    assert_eq!(first.0["content"].to_string().matches(".png").count(), 1);
    let ran = app.run(&["image", "redder", "-c", &first.id(), "--aspect-ratio", "1:1", "--transparent"]).await;
    assert!(
        ran.err.contains("not the 1:1 that") && ran.err.contains("has no transparency") && !ran.err.contains(".png"),
        "{}",
        ran.err
    );
    client.call("gpt_image_gen", json!({ "prompt": "bluer", "continuation_id": first.id()[..8] })).await.ok();
    let sends = app.site.received().sends;
    assert!(sends[0].prompt.contains("aspect ratio of 16:9") && sends[1].prompt.contains("transparent background"));
    assert!(
        sends[1].uploads.is_empty() && sends[2].uploads.len() == 1 && sends[2].uploads[0].content == versions[0].png(0)
    );

    app.site.script("chart", Reply { text: "Here it is.".into(), ..Reply::images(versions[1]) });
    client.call("chat", json!({ "prompt": "chart", "output_file": "out/sales.md" })).await.ok();
    assert_eq!(app.read("out/sales.md"), "Here it is.");
    assert_eq!(std::fs::read(app.path("out/sales-image-1.png")).unwrap(), versions[1].png(0));
}
