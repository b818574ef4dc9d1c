//! Full-text search of the prompts and answers in the journal.

use super::{Journal, parsed};
use crate::base::failure::{Result, bad_input};
use crate::base::pattern;
use crate::jobs::Match;
use jiff::Timestamp;
use regex::{Regex, RegexBuilder};
use rusqlite::params;
use std::sync::LazyLock;

/// The scheduler does nothing else while it indexes, so it takes about this much text at a time.
const BYTES_AT_A_TIME: usize = 500_000;
const JOBS_AT_A_TIME: u32 = 1_000;
const MOST_TERMS: usize = 32;
const LONGEST_QUERY: usize = 1_000;
/// In characters.
const AROUND_MATCH: [usize; 2] = [60, 140];

const TEXTS: &str = "SELECT coalesce(outcome ->> '$.result.Ok.text', ''), coalesce(spec ->> 'said', spec ->> 'prompt', '')
                     FROM jobs LEFT JOIN specs ON specs.job = id LEFT JOIN outcomes ON outcomes.job = id WHERE jobs.rowid = ?";

impl Journal {
    /// Indexes some of the jobs that are new or have an answer since. True if none was left.
    pub fn index_some(&mut self) -> Result<bool> {
        let due: Vec<i64> = self.all("SELECT job FROM unindexed LIMIT ?", [JOBS_AT_A_TIME], |row| row.get(0))?;
        let mut bytes = 0;
        for (done, job) in due.iter().enumerate() {
            let text = self.texts(*job)?.join("\n");
            self.write("REPLACE INTO words (rowid, text) VALUES (?, ?)", params![job, spaced(&text)]);
            self.write("DELETE FROM unindexed WHERE job = ?", [job]);
            bytes += text.len();
            if bytes > BYTES_AT_A_TIME {
                return Ok(done + 1 == due.len() && due.len() < JOBS_AT_A_TIME as usize);
            }
        }
        Ok(due.len() < JOBS_AT_A_TIME as usize)
    }

    /// The indexed jobs that have every word and quoted phrase of `query`, newest first.
    pub fn search(&self, query: &str, skip: usize, most: usize) -> Result<Vec<Match>> {
        let terms = terms(query)?;
        let phrases = Vec::from_iter(terms.iter().map(|term| format!("\"{}\"", spaced(term)))).join(" ");
        let sql = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ? OFFSET ?";
        let with = params![phrases, most as i64, skip.min(i32::MAX as usize) as i64];
        let (jobs, sought) = (self.all(sql, with, |row| row.get(0))?, sought(&terms));
        jobs.into_iter().filter_map(|job| self.found(job, &sought).transpose()).collect()
    }

    fn found(&self, job: i64, sought: &[Regex]) -> Result<Option<Match>> {
        let snippet = snippet(&self.texts(job)?, sought);
        let sql = "SELECT jobs.id, json_quote(site), created, subject, outcome ->> 'chat_url'
                   FROM jobs JOIN calls ON calls.id = call LEFT JOIN outcomes ON job = jobs.id WHERE jobs.rowid = ?";
        self.one(sql, [job], |row| {
            Ok(Match {
                continuation_id: row.get(0)?,
                site: parsed(row, 1)?,
                date: Timestamp::from_millisecond(row.get(2)?).ok(),
                title: row.get(3)?,
                chat_url: row.get(4)?,
                snippet,
            })
        })
    }

    /// Its answer and its prompt.
    fn texts(&self, job: i64) -> Result<[String; 2]> {
        Ok(self.one(TEXTS, [job], |row| Ok([row.get(0)?, row.get(1)?]))?.unwrap_or_default())
    }
}

/// Nothing in a query is an operator, but for quotes around a phrase.
fn terms(query: &str) -> Result<Vec<&str>> {
    let parts = query.split(['"', '“', '”']).enumerate();
    let terms = parts.flat_map(|(at, part)| if at % 2 == 1 { vec![part] } else { words(part) });
    let terms = Vec::from_iter(terms.filter(|term| term.contains(char::is_alphanumeric)));
    match terms.len() {
        0 => Err(bad_input("A search must have a word or a number.")),
        1..=MOST_TERMS if query.chars().count() <= LONGEST_QUERY => Ok(terms),
        _ => Err(bad_input(format!("A search may have {MOST_TERMS} words and {LONGEST_QUERY} characters."))),
    }
}

fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| c.is_whitespace() || c.is_control() || "，、。；".contains(c)).collect()
}

/// In scripts that put no spaces between words, each character counts as one, and a word is a phrase of them.
fn spaced(text: &str) -> String {
    static UNSPACED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"[\p{Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}]"));
    UNSPACED.replace_all(text, " $0 ").replace('\0', " ")
}

/// The terms, and then their starts, since the index also takes other endings of a word.
fn sought(terms: &[&str]) -> Vec<Regex> {
    let any_of = |length| {
        let starts = terms.iter().map(|term| regex::escape(&String::from_iter(term.chars().take(length))));
        RegexBuilder::new(&Vec::from_iter(starts).join("|")).case_insensitive(true).build().ok()
    };
    [usize::MAX, 4].into_iter().filter_map(any_of).collect()
}

fn snippet(texts: &[String], sought: &[Regex]) -> String {
    let found = sought.iter().find_map(|terms| texts.iter().find_map(|text| Some((text, terms.find(text)?.start()))));
    let Some((text, at)) = found.or_else(|| Some((texts.iter().find(|text| !text.is_empty())?, 0))) else {
        return String::new();
    };
    let start = text[..at].char_indices().nth_back(AROUND_MATCH[0]).map_or(0, |(start, _)| start);
    let end = text[at..].char_indices().nth(AROUND_MATCH[1]).map_or(text.len(), |(length, _)| at + length);
    let dots = |is_cut| if is_cut { "…" } else { "" };
    let shown = Vec::from_iter(text[start..end].split_whitespace()).join(" ");
    format!("{}{shown}{}", dots(start > 0), dots(end < text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::jobs::{Call, Done, Outcome, Plan, Spec};

    fn journal_of(chats: &[(&str, &str)]) -> Journal {
        let mut journal = Journal::open(":memory:".as_ref()).unwrap();
        for (number, (prompt, answer)) in chats.iter().enumerate() {
            let spec = Spec { prompt: (*prompt).into(), temporary: prompt.contains("private"), ..Spec::default() };
            let (id, plan) = (number.to_string(), Plan { size: 1, ..Plan::default() });
            journal.add(
                &Call { id: id.clone(), refusal_if_new: None, plan, jobs: vec![Ok(spec)] },
                "",
                Timestamp::UNIX_EPOCH,
            );
            assert!(journal.index_some().unwrap());
            let result = Ok(Done { text: (*answer).into(), ..Done::default() });
            let outcome = Outcome::new(id, result);
            journal.set_outcome(&outcome, Timestamp::UNIX_EPOCH);
        }
        while !journal.index_some().unwrap() {}
        journal.commit().map(|()| journal).unwrap()
    }

    fn ids(journal: &Journal, query: &str) -> String {
        journal.search(query, 0, 10).unwrap().into_iter().map(|found| found.continuation_id).collect()
    }

    #[test]
    fn words_are_found_in_prompts_and_answers_in_any_script_and_never_in_a_temporary_chat() {
        let mut journal = journal_of(&[
            ("How are tides predicted?", "By harmonic analysis in Zürich."),
            ("量子计算的进展", "纠错码使用Rust实现。"),
            ("private tides", "harmonic"),
            ("コーヒーの淹れ方", "Analysis: harmonic, or NOT."),
        ]);
        let cases = [
            ("tide ZURICH", "0"),
            ("harmonic analysis", "30"),
            ("\"harmonic analysis\"", "0"),
            ("纠错", "1"),
            ("量子，rust", "1"),
            ("子量", ""),
            ("コーヒー", "3"),
            ("NOT (harmonic* text:", ""),
            ("NOT \"or", "3"),
            ("private", ""),
        ];
        cases.iter().for_each(|(query, expected)| assert_eq!(ids(&journal, query), *expected, "{query}"));
        assert!(journal.search("?! \"\"", 0, 10).is_err());
        journal.prune(Timestamp::MAX, &[]);
        assert_eq!(journal.one("SELECT count(*) FROM words('harmonic')", [], |row| row.get(0)), Ok(Some(0)));
    }

    #[test]
    fn a_snippet_shows_the_match_on_one_line() {
        let answer = format!("{}\nthe Predictions\n{}", "é".repeat(100), "b".repeat(300));
        let found = journal_of(&[("tides", &answer)]).search("predicting", 0, 1).unwrap().remove(0);
        assert_eq!(found.snippet, format!("…{} the Predictions {}…", "é".repeat(56), "b".repeat(128)));
    }

    #[test]
    fn no_query_is_an_error_of_syntax() {
        let (journal, mut random) = (journal_of(&[("a b", "潮")]), fastrand::Rng::with_seed(1));
        let pieces = ["a", "\"", " ", "*", "(", "NEAR", "-", "^", ":", "潮", "\0", "'", "\\", "{", "“"];
        for _ in 0..500 {
            let query = format!("{}a", String::from_iter((0..8).filter_map(|_| random.choice(pieces))));
            assert!(journal.search(&query, 0, 1).is_ok(), "{query:?}");
        }
    }
}
