//! The fault run: four clients do every kind of work while the browser, the owner and the clients are killed.

use crate::harness::*;
use rustix::process::Pid;
use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::time::Duration;

const CLIENTS: usize = 4;
/// A round is a batch of four, a prompt with its follow-up, an image, a run of research, and a panel of two that both revise.
const PROMPTS_IN_ROUND: usize = 12;

/// One client, which starts again and repeats its call when it is killed.
struct Worker<'a> {
    app: &'a App,
    who: usize,
    client: Client,
    victims: &'a Mutex<HashMap<usize, Pid>>,
    /// What became of each prompt: whether its answer was right, or its error.
    outcomes: Vec<Result<bool, String>>,
}

fn answer_to(prompt: &str) -> String {
    format!("The answer to {}, in enough words to be streamed in several pieces.", sha1_hex(prompt))
}

impl Worker<'_> {
    async fn do_round(&mut self, round: usize, random: &mut fastrand::Rng) {
        let (app, provider) = (self.app, ["chatgpt", "claude"][self.who % 2]);
        let mut scripted = |prompt: String| {
            let reply = Reply::text(answer_to(&prompt)).lasting(random.u64(200..1_500));
            [&app.site, &app.other].iter().for_each(|site| site.script(&prompt, reply.clone()));
            prompt
        };
        let batch = [0, 1, 2, 3].map(|item| scripted(format!("item <{round}.{item}>")));
        let [first, follow_up, panel] =
            ["first", "follow-up", "panel"].map(|kind| scripted(format!("{kind} <{round}>")));
        // A revision is asked for with the other model's answer.
        let revision = scripted(answer_to(&panel));

        let requests = batch.each_ref().map(|query| json!({ "query": query, "output_file": query }));
        let answer = self.call("provider_prompt_batch", json!({ "requests": requests, "provider": provider })).await;
        for (query, item) in batch.iter().zip(answer["items"].as_array().unwrap()) {
            self.note(item, || app.read(query) == answer_to(query));
        }

        let answer = self.call("chat", json!({ "prompt": first, "model": provider, "output_file": first })).await;
        self.note(&answer, || app.read(&first) == answer_to(&first));
        let arguments =
            json!({ "prompt": follow_up, "continuation_id": answer["continuation_id"], "output_file": follow_up });
        let answer = self.call("chat", arguments).await;
        self.note(&answer, || app.read(&follow_up) == answer_to(&follow_up));

        let (picture, images) = (
            format!("picture <{round}>"),
            Images { seed: round as u64, asynchronous: round.is_multiple_of(2), ..Images::default() },
        );
        app.site.script(&picture, Reply::images(images).lasting(500));
        let answer =
            self.call("gpt_image_gen", json!({ "prompt": picture, "filename_prefix": format!("{round}") })).await;
        self.note(&answer, || std::fs::read(answer["files"][0].as_str().unwrap()).unwrap() == images.png(0));

        let topic = format!("research <{round}>");
        let report = Reply::research(answer_to(&topic)).lasting(random.u64(1_000..4_000));
        [&app.site, &app.other].iter().for_each(|site| site.script(&topic, report.clone()));
        let answer =
            self.call("deep_research", json!({ "query": topic, "model": provider, "output_file": topic })).await;
        self.note(&answer, || {
            app.read(&topic).contains(&answer_to(&topic)) && !app.read(&topic).contains(RESEARCH_NOTICE)
        });

        let answer = self.call("consensus", json!({ "prompt": panel, "models": ["chatgpt", "claude"] })).await;
        let (items, after) = (answer["items"].as_array().unwrap(), ", after seeing the others");
        let sections = [
            ("chatgpt", "", &panel),
            ("claude", "", &panel),
            ("chatgpt", after, &revision),
            ("claude", after, &revision),
        ];
        for ((model, when, asked), item) in sections.into_iter().zip(items) {
            self.note(item, || {
                answer["text"].as_str().unwrap().contains(&format!("## {model}{when}\n\n{}", answer_to(asked)))
            });
        }
    }

    /// Gives the facts of the result, with its text.
    async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        loop {
            let pid = self.client.child.id().and_then(|id| Pid::from_raw(id as i32));
            self.victims.lock().unwrap().extend(pid.map(|pid| (self.who, pid)));
            let answer = self.client.start_call(tool, arguments.clone()).answer_if_alive().await;
            self.victims.lock().unwrap().remove(&self.who);
            match answer {
                Some(answer) => {
                    let mut facts = answer.0["_meta"].clone();
                    facts["text"] = answer.text().into();
                    return facts;
                }
                None => self.client = self.app.client().await,
            }
        }
    }

    fn note(&mut self, facts: &Value, is_right: impl FnOnce() -> bool) {
        let error =
            facts.get("error").map(|error| format!("{}: {}", error["code"].as_str().unwrap(), error["message"]));
        self.outcomes.push(error.map_or_else(|| Ok(is_right()), Err));
    }
}

/// `GPT_TOOLS_FAULT_PROMPTS` and `GPT_TOOLS_FAULT_SEED` make it longer, or another run.
#[tokio::test]
async fn fault_run() {
    let setting = |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let rounds = usize::div_ceil(setting("GPT_TOOLS_FAULT_PROMPTS", 48), PROMPTS_IN_ROUND);
    let seed = setting("GPT_TOOLS_FAULT_SEED", 1) as u64;
    let (app, victims) =
        (App::on(Front::Shell).await.set("GPT_TOOLS_RESEARCH_LOOK_MS", 2_000), Mutex::new(HashMap::new()));
    let work = async |who: usize| {
        let mut worker = Worker { app: &app, who, client: app.client().await, victims: &victims, outcomes: Vec::new() };
        let mut random = fastrand::Rng::with_seed(seed + who as u64);
        for round in (who..rounds).step_by(CLIENTS) {
            worker.do_round(round, &mut random).await;
        }
        worker.outcomes
    };
    let prompts_of = |site: &Site| Vec::from_iter(site.received().sends.into_iter().map(|send| send.prompt));
    let sent = || prompts_of(&app.site).len() + prompts_of(&app.other).len();
    let (mut kills, mut random) = ([0; 3], fastrand::Rng::with_seed(seed));
    let havoc = async {
        loop {
            let due = sent() + random.usize(3..12);
            eventually("more were sent", async || sent() >= due).await;
            tokio::time::sleep(Duration::from_millis(random.u64(..1_000))).await;
            let kind = kills.iter().sum::<usize>() % 3;
            let victim = match kind {
                0 => app.browser(),
                1 => app.owner(),
                _ => random.choice(Vec::from_iter(victims.lock().unwrap().values().copied())),
            };
            if let Some(victim) = victim {
                kills[kind] += usize::from(kill_and_see(victim).await);
            }
        }
    };
    let outcomes = tokio::select! {
        outcomes = futures::future::join_all((0..CLIENTS).map(work)) => outcomes.concat(),
        never = havoc => never,
    };

    let sent_twice = sent()
        - [&app.site, &app.other]
            .map(|site| HashSet::<String>::from_iter(prompts_of(site)).len())
            .iter()
            .sum::<usize>();
    let [right, wrong] =
        [true, false].map(|is_right| outcomes.iter().filter(|outcome| **outcome == Ok(is_right)).count());
    let errors: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).collect();
    println!(
        "seed {seed}: {} prompts; browser, owner and client kills {kills:?}; {right} answered; {sent_twice} sent twice; {wrong} wrong; errors {errors:#?}",
        outcomes.len()
    );
    assert_eq!((sent_twice, wrong, outcomes.len()), (0, 0, rounds * PROMPTS_IN_ROUND));
    let is_expected = |error: &&&String| error.starts_with("unconfirmed: ") || error.contains("never began a chat");
    if let Some(error) = errors.iter().find(|error| !is_expected(error)) {
        let sends = [&app.site, &app.other].into_iter().flat_map(|site| site.received().sends);
        let in_its_chat = Vec::from_iter(sends.filter(|send| error.contains(&send.conversation_id)));
        panic!("{error}\nThe site's record of that chat: {in_its_chat:#?}");
    }
    // One kill can catch all three tabs just as they send, and what builds on them, which a short run cannot average out.
    assert!(errors.len() <= (outcomes.len() / 50).max(9) && kills.iter().all(|count| *count > 0));
}
