//! The real machine, scheduler and journal against a simulated site, disk and clock, with no browser.
//!
//! `GPT_TOOLS_HISTORIES` and `GPT_TOOLS_FIRST_SEED` make the run longer, or repeat one history.

mod callers;
mod calls;
mod cases;
mod rules;
mod site;
mod tabs;
mod world;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use world::World;

const QUICK_RUN: u64 = 500;

/// Each must come about in the quick run, or that run shows less than it seems to.
const MUST_HAPPEN: [&str; 17] = [
    "report",
    "throttled look",
    "notice of research",
    "answer",
    "correction",
    "retry",
    "fallback",
    "join",
    "look",
    "late answer",
    "cancel",
    "crash",
    "cap",
    "sign-out",
    "failed write",
    "newer call",
    "skip",
];

#[test]
fn every_history_keeps_the_rules() {
    let setting = |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let (first, count): (u64, u64) = (setting("GPT_TOOLS_FIRST_SEED", 0), setting("GPT_TOOLS_HISTORIES", QUICK_RUN));
    let (mut journal, mut tally, mut broken) = (world::empty_journal(), BTreeMap::new(), Vec::new());
    for seed in first..first + count {
        let mut world = World::new(seed, journal);
        if catch_unwind(AssertUnwindSafe(|| world.live_a_history())).is_err() {
            println!("That was seed {seed}.\n{}", world.story());
            broken.push(seed);
        }
        world.tally.iter().for_each(|(what, times)| *tally.entry(*what).or_insert(0) += times);
        journal = world.into_empty_journal();
    }
    println!("{count} histories from seed {first}: {tally:?}");
    assert!(
        broken.is_empty(),
        "These seeds broke a rule: {broken:?}. GPT_TOOLS_FIRST_SEED with GPT_TOOLS_HISTORIES=1 tells one's story."
    );
    let missing: Vec<_> = MUST_HAPPEN.iter().filter(|what| !tally.contains_key(*what)).collect();
    assert!(count < QUICK_RUN || missing.is_empty(), "no history had {missing:?}");
}
