//! Histories that are told step by step, for what chance would seldom bring about or the rules do not say.

use super::calls::{call, consensus, image, research, text, with_schema};
use super::site::Reply;
use super::tabs::Stage;
use super::world::{World, empty_journal};
use crate::base::failure::{Code, Failure, Scope};
use crate::jobs::machine::Event;
use crate::jobs::scheduler::{TabReport, Use};
use crate::jobs::{Call, Done, Outcome, Period, Role, Spec};
use crate::sites::SiteId;
use crate::sites::models::Effort;
use crate::turn::{Disturbance, Fate};
use jiff::{SignedDuration, Timestamp};

fn world() -> World {
    World::new(1, empty_journal())
}

impl World {
    fn start(&mut self, call: Call) -> usize {
        let script = self.add_script(call);
        assert!(self.submit(script).is_ok());
        script
    }

    fn until_sent(&mut self, count: usize) {
        assert!(self.run_until(|world| world.messages.iter().filter(|message| message.is_traceable).count() >= count));
    }

    fn last_result(&self, script: usize) -> &[Outcome] {
        self.scripts[script].results.last().unwrap().as_ref().unwrap()
    }

    fn last_failure(&self, script: usize) -> &Failure {
        match self.scripts[script].results.last().unwrap() {
            Ok(outcomes) => outcomes[0].failure().unwrap(),
            Err(failure) => failure,
        }
    }

    fn cap(&mut self, site: SiteId) {
        self.sites.get_mut(&site).unwrap().capped_until = Some(self.now + SignedDuration::from_hours(2));
    }
}

#[test]
fn a_job_that_kills_the_owner_is_set_aside_after_two_tries_and_takes_no_other_with_it() {
    let mut world = world();
    let script =
        world.start(call("gpt_search_batch", vec![text("poison", "chatgpt", None), text("sound", "claude", None)]));
    world.settle();
    assert_eq!((world.tally["crash"], world.messages.len()), (2, 2));
    assert!(world.last_failure(script).message.contains("set aside"));
    assert!(world.last_result(script)[1].done().is_ok());
}

#[test]
fn a_cancellation_does_not_replace_an_answer_that_has_just_come() {
    let mut world = world();
    let script = world.start(call("chat", vec![text("hello", "claude", None)]));
    world.until_sent(1);
    assert!(world.cancel("c1".into()).is_ok());
    let (&job, tab) = world.tabs.iter_mut().next().unwrap();
    tab.stage = Stage::AwaitingOrder;
    let done = Done { text: "0".into(), ..Done::default() };
    assert!(world.report(job, TabReport::Turn(Event::Answered(Box::new(done)))).is_ok());
    world.settle();
    assert_eq!(world.last_result(script)[0].done().unwrap().text, "0");
}

#[test]
fn a_caller_that_reconnects_after_its_twin_has_collected_is_owed_the_answer_too() {
    let mut world = world();
    let script = world.start(call("chat", vec![text("hello", "claude", None)]));
    let first = Call { id: "c1".into(), ..world.scripts[script].call.clone() };
    world.until_sent(1);
    assert!(world.leave(0, false).and_then(|()| world.submit(script)).is_ok());
    world.settle();
    assert!(world.arrive(script, Role::Submitter, first).and_then(|()| world.leave(0, false)).is_ok());
    assert!(world.submit(script).is_ok());
    world.settle();
    assert_eq!((world.messages.len(), world.scripts[script].results.len()), (1, 2));
}

#[test]
fn the_persons_choice_waits_for_a_short_answer_and_not_for_a_long_one_or_the_highest_effort() {
    let seconds_to_put_back = |(effort, answer_seconds)| {
        let mut world = world();
        world.start(call("chat", vec![Spec { effort: Some(effort), ..text("hello", "chatgpt", None) }]));
        world.until_sent(1);
        let (sent, note) = (world.now, serde_json::json!({}));
        world.messages[0].ends_at = sent + SignedDuration::from_secs(answer_seconds);
        let noted = world.with_owner(|owner| owner.note_choices(SiteId::Chatgpt, &note, Some(Disturbance::Choices)));
        assert!(noted.is_ok() && world.run_until(|world| world.tally.contains_key("put back")));
        world.now.duration_since(sent).as_secs()
    };
    assert_eq!([(Effort::High, 20), (Effort::High, 300), (Effort::Max, 20)].map(seconds_to_put_back), [23, 30, 3]);
}

#[test]
fn a_limit_never_erases_an_account_warning_and_resume_lifts_both() {
    let mut world = world();
    let used = Use { model: "chatgpt".parse().unwrap(), ability: None, extras: None };
    let left = world.with_owner(|scheduler| {
        scheduler.impose(&used, &mut Code::AccountWarning.because("Unusual activity."));
        scheduler.impose(&used, &mut Failure::limit(Scope::Site, None, "Slow down."));
        scheduler.impose(&used, &mut Failure::limit(Scope::Model, None, "A cap."));
        let before = Vec::from_iter(scheduler.cooldowns().map(|cooldown| cooldown.until.is_none()));
        (before, scheduler.resume(None), scheduler.cooldowns().count())
    });
    assert_eq!(left.ok(), Some((vec![true, false], vec![SiteId::Chatgpt], 0)));
}

#[test]
fn a_panel_with_a_missing_model_ends_when_it_is_repeated_in_mid_answer() {
    let mut world = world();
    let models = ["chatgpt:nosuch", "chatgpt", "claude"];
    let script = world.start(consensus(models.map(|model| text(model, model, None)).into()));
    world.until_sent(2);
    assert!(world.leave(0, false).is_ok() && world.submit(script).is_ok());
    world.settle();
    let codes =
        Vec::from_iter(world.last_result(script).iter().map(|outcome| outcome.failure().map(|failure| failure.code)));
    assert_eq!((codes, world.messages.len()), ([Some(Code::ModelUnavailable), None, None].repeat(2), 4));
}

#[test]
fn a_cap_during_a_correction_goes_to_the_fallback_and_says_so() {
    let mut world = world();
    let mut spec = with_schema(text("unfit", "chatgpt", None));
    spec.policy.fallback = vec!["claude".parse().unwrap()];
    let script = world.start(call("chat", vec![spec]));
    world.until_sent(1);
    world.cap(SiteId::Chatgpt);
    world.settle();
    let warnings = world.last_result(script)[0].done().unwrap().warnings.join(" ");
    assert!(
        warnings
            .contains("could not be corrected (rate_limited), so the prompt was asked again, of the fallback claude"),
        "{warnings}"
    );
    let usage = world.owner().journal().usage(Period::Today, world.now).unwrap();
    assert_eq!(
        Vec::from_iter(usage.rows.iter().map(|row| (row.site, row.messages))),
        [(SiteId::Chatgpt, 1), (SiteId::Claude, 2)]
    );
}

#[test]
fn a_correction_waits_for_a_reset_with_no_tab() {
    let mut world = world();
    let mut spec = with_schema(text("unfit", "chatgpt", None));
    spec.policy.wait_for_reset = true;
    let script = world.start(call("chat", vec![spec]));
    world.until_sent(1);
    world.cap(SiteId::Chatgpt);
    assert!(world.run_until(|world| world.tabs.is_empty()));
    assert_eq!(world.messages.len(), 1);
    world.settle();
    assert!(world.last_result(script)[0].done().is_ok() && world.messages[1].chat == world.messages[0].chat);
}

#[test]
fn an_answer_that_is_collected_late_is_not_corrected_once_its_chat_has_gone_on() {
    let mut world = world();
    let mut spec = with_schema(text("unfit", "claude", None));
    spec.policy.timeout_ms = 1;
    let script = world.start(call("chat", vec![spec]));
    world.settle();
    world.start(call(
        "chat",
        vec![Spec { continues: Some(crate::jobs::Earlier::Job("c1".into())), ..text("next", "claude", None) }],
    ));
    world.settle();
    assert!(world.watch(script, "c1".into()).is_ok());
    world.settle();
    assert!(world.last_failure(script).message.contains("its chat has gone on since") && world.messages.len() == 2);
}

#[test]
fn jobs_for_a_signed_out_site_wait_with_no_tab_and_go_on_after_a_sign_in() {
    let mut world = world();
    world.sites.get_mut(&SiteId::Chatgpt).unwrap().is_signed_out = true;
    let left =
        world.start(call("gpt_search_batch", ["a", "b", "c"].map(|prompt| text(prompt, "chatgpt", None)).into()));
    assert!(world.leave(0, true).is_ok());
    let started = world.now;
    let waiting = world.start(call("chat", vec![text("d", "chatgpt", None)]));
    assert!(world.watch(left, "c1".into()).is_ok() && world.run_until(|world| world.callers.is_empty()));
    assert_eq!([left, waiting].map(|script| world.last_failure(script).code), [Code::SignedOut; 2]);
    assert!(world.now < started + SignedDuration::from_secs(1) && world.tabs.is_empty() && !world.owner().is_busy());

    world.calm_down();
    world.settle();
    assert_eq!(world.messages.len(), 3);
}

#[test]
fn images_with_one_prefix_are_all_skipped_by_a_rerun() {
    for overwrite in [false, true] {
        let mut world = world();
        let specs =
            ["fox", "owl", "owl"].map(|prompt| Spec { skip_existing: true, ..image(prompt, "logo", overwrite) });
        let script = world.start(call("gpt_image_gen_batch", specs.into()));
        world.settle();
        assert!(world.submit(script).is_ok());
        world.settle();
        let named = |outcome: &Outcome| {
            world.messages[world.disk.get(&outcome.saved_files()[0]).unwrap().parse::<usize>().unwrap()].words.clone()
        };
        assert!(
            world
                .last_result(script)
                .iter()
                .map(named)
                .zip(["fox", "owl", "owl"])
                .all(|(words, prompt)| words.ends_with(prompt))
        );
        assert_eq!(world.messages.len(), 3);
    }
}

#[test]
fn an_answer_that_is_finished_nowhere_is_looked_for_once_and_then_asked_anew() {
    let mut world = world();
    let script = world.start(call("chat", vec![text("hello", "claude", None)]));
    world.until_sent(1);
    world.messages[0].reply = Reply::Lost;
    for sent in [1, 1, 2] {
        world.settle();
        assert_eq!(world.messages.len(), sent);
        assert!(world.submit(script).is_ok());
    }
}

#[test]
fn a_batch_does_not_starve_a_call_that_comes_after_it() {
    let mut world = world();
    world.start(call("gpt_search_batch", (0..20).map(|number| text(&format!("p{number}"), "chatgpt", None)).collect()));
    world.until_sent(3);
    world.start(call("chat", vec![text("single", "chatgpt", None)]));
    world.settle();
    assert!(world.messages.iter().position(|message| message.words == "single").unwrap() < 6);
}

#[test]
fn a_limit_on_an_effort_holds_back_only_the_jobs_that_ask_for_it() {
    let mut world = world();
    let reset = world.now + SignedDuration::from_hours(2);
    let mut hard = Spec { effort: Some(Effort::Max), ..text("hard", "chatgpt", None) };
    hard.policy.wait_for_reset = true;
    let hard = world.start(call("chat", vec![hard]));
    assert!(world.run_until(|world| !world.tabs.is_empty()));
    let (&job, tab) = world.tabs.iter_mut().next().unwrap();
    tab.stage = Stage::AwaitingOrder;
    let locked = Failure::limit(Scope::Extra, Some(reset), "Pro is locked.");
    assert!(world.report(job, TabReport::Turn(Event::Failed(locked, Fate::Unseen))).is_ok());
    let plain = world.start(call("chat", vec![text("plain", "chatgpt", None)]));
    assert!(world.run_until(|world| !world.scripts[plain].results.is_empty()));
    assert!(world.now < reset && world.messages.len() == 1);
    world.settle();
    assert!(world.now > reset && world.last_result(hard)[0].done().is_ok());
}

/// Gives their scripts, and when they end.
fn five_runs_of_half_an_hour(world: &mut World) -> ([usize; 5], Timestamp) {
    let runs = [0, 1, 2, 3, 4]
        .map(|number| world.start(call("deep_research", vec![research(text(&format!("r{number}"), "chatgpt", None))])));
    world.until_sent(5);
    let end = world.now + SignedDuration::from_mins(30);
    world.messages.iter_mut().for_each(|message| message.ends_at = end);
    (runs, end)
}

#[test]
fn each_refused_look_doubles_the_wait_for_the_next_and_holds_back_no_prompt() {
    let mut world = world();
    let (runs, end) = five_runs_of_half_an_hour(&mut world);
    world.sites.get_mut(&SiteId::Chatgpt).unwrap().refuses_reads = true;
    let mut refusal = |count| {
        assert!(world.run_until(|world| world.tally.get("throttled look") == Some(&count)));
        world.now
    };
    let times = [1, 2, 3, 4].map(&mut refusal);
    assert_eq!(Vec::from_iter(times.windows(2).map(|pair| pair[1].duration_since(pair[0]).as_mins())), [2, 4, 8]);
    let plain = world.start(call("chat", vec![text("plain", "chatgpt", None)]));
    assert!(world.run_until(|world| !world.scripts[plain].results.is_empty()) && world.now < end);
    world.sites.get_mut(&SiteId::Chatgpt).unwrap().refuses_reads = false;
    world.settle();
    assert!(runs.iter().chain([&plain]).all(|script| world.last_result(*script)[0].done().is_ok()));
}

#[test]
fn five_runs_and_a_batch_go_on_together_and_each_run_is_looked_at_once_a_minute_at_most() {
    let mut world = world();
    let (runs, end) = five_runs_of_half_an_hour(&mut world);
    let batch =
        world.start(call("gpt_search_batch", (0..9).map(|n| text(&format!("p{n}"), "chatgpt", None)).collect()));
    assert!(world.run_until(|world| !world.scripts[batch].results.is_empty()) && world.now < end);
    world.settle();
    assert!(runs.iter().all(|run| world.last_result(*run)[0].done().is_ok()) && world.messages.len() == 14);
    assert!((60..=96).contains(&world.tally["look"]), "{:?}", world.tally);
}

#[test]
fn a_run_past_its_deadline_is_collected_later_and_its_end_is_announced_if_nobody_waits() {
    let mut world = world();
    let mut spec = research(text("slow", "claude", None));
    spec.policy.research_timeout_ms = 3_600_000;
    let (started, script) = (world.now, world.start(call("deep_research", vec![spec])));
    world.until_sent(1);
    world.messages[0].ends_at = started + SignedDuration::from_mins(90);
    world.settle();
    assert_eq!((world.last_failure(script).code, world.now.duration_since(started).as_mins()), (Code::TimedOut, 60));
    assert!(!world.tally.contains_key("notice of research"));
    assert!(world.submit(script).is_ok() && world.leave(0, false).is_ok());
    world.settle();
    world.now += SignedDuration::from_hours(12);
    assert!(world.submit(script).is_ok());
    world.settle();
    assert!(world.last_result(script)[0].done().is_ok());
    assert_eq!((world.tally["notice of research"], world.messages.len()), (1, 1));
}
