//! Each image through its revisions.

use super::Journal;
use crate::base::failure::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// The versions of one image, in the order in which they came. So a version keeps its place.
pub type Series = Vec<Version>;

#[derive(Debug, Serialize, Deserialize)]
pub struct Version {
    pub job: String,
    pub subject: String,
    pub made: Timestamp,
}

impl Journal {
    /// The most recently revised first. A version continues the chat of an earlier one, or takes its name.
    pub fn series(&self) -> Result<Vec<Series>> {
        let sql = "SELECT id, subject, coalesce(used, 0), thread, target FROM jobs CROSS JOIN outcomes ON job = id
                   WHERE images > 0 AND NOT temporary ORDER BY outcomes.rowid";
        let jobs: Vec<(String, String, i64, String, Option<String>)> = self.all(sql, [], |row| row.try_into())?;
        let (mut all, mut by_thread, mut by_target) = (Vec::<(usize, Series)>::new(), HashMap::new(), HashMap::new());
        for (order, (job, subject, used, thread, target)) in jobs.into_iter().enumerate() {
            let known = by_thread.get(&thread).or_else(|| by_target.get(target.as_ref()?)).copied();
            let at = known.unwrap_or_else(|| {
                all.push((order, Series::new()));
                all.len() - 1
            });
            by_thread.insert(thread, at);
            by_target.extend(target.map(|target| (target, at)));
            all[at].0 = order;
            all[at].1.push(Version { job, subject, made: Timestamp::from_millisecond(used).unwrap_or_default() });
        }
        all.sort_by_key(|(latest, _)| std::cmp::Reverse(*latest));
        Ok(all.into_iter().map(|(_, series)| series).collect())
    }

    /// Empty if the job made no image.
    pub fn series_of(&self, job: &str) -> Result<Series> {
        let has_job = |series: &Series| series.iter().any(|version| version.job == job);
        Ok(self.series()?.into_iter().find(has_job).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::jobs::{Call, Done, Earlier, Kept, Outcome, Output, Plan, Spec};

    fn ask(journal: &mut Journal, id: &str, name: &str, continues: Option<&str>) {
        let output = Output::Images { folder: "/pictures".into(), prefix: name.into(), overwrite: false };
        let continues = continues.map(|id| Earlier::Job(id.into()));
        let spec = Spec { output, continues, temporary: name == "private", ..Spec::default() };
        let plan = Plan { size: 1, ..Plan::default() };
        let call = Call { id: id.into(), refusal_if_new: None, plan, jobs: vec![Ok(spec)] };
        journal.add(&call, "", Timestamp::UNIX_EPOCH);
    }

    fn answer(journal: &mut Journal, id: &str) {
        let result = Ok(Done { images: vec![Kept { name: String::new(), path: id.into() }], ..Done::default() });
        journal.set_outcome(&Outcome::new(id.into(), result), Timestamp::UNIX_EPOCH);
    }

    #[test]
    fn a_version_keeps_its_place_whatever_comes_later() {
        let mut journal = Journal::open(":memory:".as_ref()).unwrap();
        let jobs = |series: Series| Vec::from_iter(series.into_iter().map(|version| version.job)).join(" ");
        ask(&mut journal, "slow", "logo", None);
        for (id, name, continues) in [("a", "logo", None), ("b", "renamed", Some("a")), ("hidden", "private", None)] {
            ask(&mut journal, id, name, continues);
            answer(&mut journal, id);
        }
        for other in (0..100).map(|number| format!("other{number}")) {
            ask(&mut journal, &other, &other, None);
            answer(&mut journal, &other);
        }
        assert_eq!(jobs(journal.series_of("b").unwrap()), "a b");
        answer(&mut journal, "slow");
        let mut all = journal.series().unwrap();
        assert_eq!((all.len(), jobs(all.remove(0)), jobs(all.remove(0))), (101, "a b slow".into(), "other99".into()));
        assert!(journal.series_of("hidden").unwrap().is_empty());
    }
}
