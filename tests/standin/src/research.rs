//! A research run, which may outlive the turn that started it.

use std::sync::Mutex;

use serde::Serialize;

use crate::{
    clock,
    plan::{Piece, Step, pieces},
    reply::{Ending, GatePoint, Reply, Research},
    setup::Front,
};

pub const RESEARCH_TITLE: &str = "A survey of the question";
pub const RESEARCH_STEPS: [&str; 3] = ["Gather the sources", "Compare their claims", "Write up the findings"];
pub const RESEARCH_NOTICE: &str = "I have started the research, and will let you know when the report is ready.";
/// What Claude says after its report.
pub const RESEARCH_CLOSING: &str = "Your report is ready.";
/// How Claude refuses a run.
pub const RESEARCH_LIMIT: &str = "You have reached your research limit.";
pub const RUNS_A_MONTH: usize = 25;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Planned,
    /// In place of the plan, at the limit.
    Refused,
    /// At the plan's step of this index.
    Working(usize),
    /// Half the report exists.
    Writing,
    Done,
    Failed,
}

impl Stage {
    pub fn is_last(self) -> bool {
        matches!(self, Self::Refused | Self::Done | Self::Failed)
    }
}

pub struct Run {
    pub report: Reply,
    /// The account's allowance after this run.
    pub runs_left: usize,
    /// Each stage reached, and when, in seconds since the Unix epoch.
    history: Mutex<Vec<(Stage, u64)>>,
}

impl Run {
    /// Parts a scripted reply into what its turn says and the run, if it has one.
    pub fn split(reply: Reply, earlier_runs: usize) -> (Reply, Option<Self>) {
        let runs_left = match reply.research {
            None => return (reply, None),
            Some(Research::Runs) => RUNS_A_MONTH.saturating_sub(earlier_runs + 1),
            Some(Research::Capped) => 0,
        };
        let notice =
            Reply { text: RESEARCH_NOTICE.into(), citations: Vec::new(), ending: Ending::Finished, ..reply.clone() };
        (notice, Some(Self { report: reply, runs_left, history: Mutex::default() }))
    }

    pub fn is_refused(&self) -> bool {
        self.report.research == Some(Research::Capped)
    }

    pub fn reach(&self, stage: Stage) {
        self.history.lock().unwrap().push((stage, clock::now_s()));
    }

    pub fn history(&self) -> Vec<(Stage, u64)> {
        self.history.lock().unwrap().clone()
    }

    pub fn stage(&self) -> Option<Stage> {
        self.history().pop().map(|(stage, _)| stage)
    }

    /// The whole report, or its first half.
    pub fn pieces(&self, is_whole: bool) -> Vec<Piece> {
        let mut pieces = pieces(&self.report);
        pieces.truncate(if is_whole { pieces.len() } else { pieces.len().div_ceil(2) });
        pieces
    }

    /// The sources that no marker cites.
    pub fn uncited(&self) -> Vec<usize> {
        let cited: Vec<_> = self.pieces(true).into_iter().flat_map(|piece| piece.cites).collect();
        (0..self.report.citations.len()).filter(|index| !cited.contains(index)).collect()
    }

    /// The steps of the turn and of the run. Those after the turn's end reach no stream.
    pub fn plan(&self, front: Front) -> Vec<Step> {
        let launch = Step::Run(if self.is_refused() { Stage::Refused } else { Stage::Planned });
        let say = |words: &str| pieces(&Reply::text(words)).into_iter().map(Step::Text).collect::<Vec<_>>();
        let opening = match front.is_claude() {
            false => [vec![Step::Begin, launch, Step::Thinking], say(RESEARCH_NOTICE), vec![Step::Midpoint]].concat(),
            true if self.is_refused() => [vec![Step::Begin, launch], say(RESEARCH_LIMIT)].concat(),
            true => vec![Step::Begin, Step::Preamble(RESEARCH_NOTICE.into()), launch],
        };
        let end = vec![Step::End(Ending::Finished)];
        match front.is_claude() && !self.report.ends_stream_early {
            true => [opening, self.work(), end].concat(),
            false => [opening, end, self.work()].concat(),
        }
    }

    fn work(&self) -> Vec<Step> {
        if self.is_refused() {
            return Vec::new();
        }
        let working = |index| Step::Run(Stage::Working(index));
        let first_half =
            vec![Step::Gate(GatePoint::Start), working(0), working(1), Step::Midpoint, Step::Gate(GatePoint::Halfway)];
        let second_half = match self.report.ending.comes_halfway() {
            true => vec![Step::Run(Stage::Failed)],
            false => vec![working(2), Step::Run(Stage::Writing), Step::Gate(GatePoint::End), Step::Run(Stage::Done)],
        };
        [first_half, second_half].concat()
    }
}
