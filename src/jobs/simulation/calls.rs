//! Calls in the shapes that the tools give them. Each prompt starts with a word that no other has.

use crate::base::failure::bad_input;
use crate::jobs::{Call, Earlier, Form, Output, Plan, Policy, Quote, Spec};
use crate::sites::SiteId;
use crate::sites::models::Model;
use fastrand::Rng;

const MODELS: [&str; 7] = ["chatgpt", "chatgpt", "claude", "claude", "chatgpt:big", "claude:big", "chatgpt:nosuch"];

pub fn call(tool: &str, specs: Vec<Spec>) -> Call {
    let plan = Plan { tool: tool.into(), size: specs.len(), max_parallel: 1_000, ..Plan::default() };
    Call { id: String::new(), refusal_if_new: None, plan, jobs: specs.into_iter().map(Ok).collect() }
}

pub fn text(prompt: &str, model: &str, file: Option<&str>) -> Spec {
    let output = Output::Text { form: Form::Verbatim, file: file.map(Into::into) };
    let policy =
        Policy { timeout_ms: 480_000, research_timeout_ms: 7_200_000, research_look_ms: 60_000, ..Policy::default() };
    Spec { prompt: prompt.into(), output, policy, ..Spec::default() }.on(model.parse().unwrap())
}

pub fn with_schema(spec: Spec) -> Spec {
    let file = crate::jobs::output::target(&spec.output);
    Spec { output: Output::Text { form: Form::Json { schema: Some(serde_json::json!({})) }, file }, ..spec }
}

pub fn research(spec: Spec) -> Spec {
    let output = Output::Text { form: Form::Verbatim, file: crate::jobs::output::target(&spec.output) };
    Spec { research: Some(true), temporary: false, output, ..spec }
}

pub fn image(prompt: &str, prefix: &str, overwrite: bool) -> Spec {
    Spec {
        output: Output::Images { folder: "/images".into(), prefix: prefix.into(), overwrite },
        ..text(prompt, "chatgpt", None)
    }
}

pub fn consensus(mut specs: Vec<Spec>) -> Call {
    let count = specs.len();
    for own in 0..count {
        let continues = (!specs[own].temporary).then_some(Earlier::Sibling(own));
        let quotes = quotes((0..count).filter(|other| *other != own));
        specs.push(Spec {
            prompt: format!("{}r", specs[own].prompt),
            quotes,
            continues,
            needs_quotes: true,
            ..specs[own].clone()
        });
    }
    call("consensus", specs)
}

fn quotes(positions: impl Iterator<Item = usize>) -> Vec<Quote> {
    positions.map(|position| Quote { position, heading: "###".into() }).collect()
}

/// `earlier` is a job that a follow-up could continue, with its site.
pub fn any(random: &mut Rng, name: usize, earlier: Option<(String, SiteId)>) -> Call {
    let temporary = random.u8(..8) == 0;
    let mut spec = |number: usize| {
        let file = random.choice([None, Some("/a"), Some("/b")]).unwrap().map(|file| format!("{file}{number}"));
        let spec =
            Spec { temporary, ..text(&format!("p{name}.{number}"), random.choice(MODELS).unwrap(), file.as_deref()) };
        if random.u8(..4) == 0 { with_schema(spec) } else { spec }
    };
    let mut specs: Vec<_> = (0..4).map(&mut spec).collect();
    let said = |spec: Spec| Spec { output: Output::default(), ..spec };
    let follow_up =
        |spec: Spec, (job, site)| Spec { continues: Some(Earlier::Job(job)), temporary: false, site, ..spec };
    specs.truncate(random.usize(2..=4));
    let mut call = match (random.u8(..13), earlier) {
        (0..=2, Some(earlier)) => call("chat", vec![follow_up(specs.remove(0), earlier)]),
        (3, Some(earlier)) => {
            let fresh = Spec { quotes: quotes(0..1), needs_quotes: true, temporary: false, ..said(specs.remove(1)) };
            call("summarize_conversation", vec![follow_up(said(specs.remove(0)), earlier), fresh])
        }
        (4, _) => call("gpt_search_batch", specs),
        (5, _) => {
            let mut call = call("provider_prompt_batch", specs);
            (call.plan.max_parallel, call.plan.pause_ms) = (random.usize(1..=3), random.u64(0..2) * 5_000);
            call.jobs[0] =
                call.jobs[0].clone().and_then(|spec| if random.bool() { Ok(spec) } else { Err(bad_input("empty")) });
            call
        }
        (6, _) => call("gpt_image_gen", vec![image(&specs[0].prompt, "logo", random.bool())]),
        (7, _) => {
            let overwrite = random.bool();
            call("gpt_image_gen_batch", specs.iter().map(|spec| image(&spec.prompt, "logo", overwrite)).collect())
        }
        (8, _) => consensus(specs.into_iter().take(3).map(said).collect()),
        (9, _) => {
            let speaker = |(at, spec)| Spec { quotes: quotes(0..at), ..said(spec) };
            call("conversation", specs.into_iter().enumerate().map(speaker).collect())
        }
        (10, _) => call("deep_research", vec![research(specs.remove(0))]),
        _ => call("gpt_search", vec![specs.remove(0)]),
    };
    choose_options(random, &mut call);
    call
}

/// Changes all that makes no difference to what is asked.
pub fn choose_options(random: &mut Rng, call: &mut Call) {
    let fallback: Vec<Model> =
        (0..random.usize(..4).saturating_sub(1)).map(|_| random.choice(MODELS).unwrap().parse().unwrap()).collect();
    let policy = Policy {
        timeout_ms: random.choice([20_000, 480_000]).unwrap(),
        send_gap_ms: random.choice([0, 2_000, 20_000]).unwrap(),
        wait_for_reset: random.u8(..4) == 0,
        daily_limits: (random.u8(..10) == 0).then(|| (SiteId::Chatgpt, random.u32(1..8))).into_iter().collect(),
        fallback: Vec::new(),
        research_timeout_ms: random.choice([100_000, 7_200_000]).unwrap(),
        research_look_ms: 60_000,
        projects: Default::default(),
    };
    let skip_existing = call.plan.tool.ends_with("batch") && random.bool();
    for spec in call.jobs.iter_mut().flatten() {
        let can_take = |model: &&Model| {
            matches!(call.plan.tool.as_str(), "chat" | "gpt_search")
                && (spec.continues.is_none() || model.site == spec.site)
        };
        spec.policy = Policy { fallback: fallback.iter().filter(can_take).cloned().collect(), ..policy.clone() };
        spec.skip_existing = skip_existing;
    }
}
