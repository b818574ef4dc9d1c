//! What a person at a terminal sees while a call runs. It goes to standard error, and is wiped when the call ends.

use super::terminal::one_line;
use crate::server::{Front, Update};
use crate::sites::{Activity, Glimpse, SiteId};
use console::{Term, measure_text_width};
use indicatif::{ProgressBar, ProgressStyle};
use std::time::Duration;

const SPINNER: &str = "{prefix}{spinner} {elapsed} {wide_msg}";
const BAR: &str = "{prefix}{spinner} {elapsed} [{bar:24}] {wide_msg}";
const UPDATE_EVERY: Duration = Duration::from_millis(400);

pub struct ProgressDisplay(ProgressBar);

impl ProgressDisplay {
    /// The library draws nothing unless standard error is a terminal.
    pub fn start() -> Self {
        let bar = ProgressBar::no_length().with_style(style(SPINNER));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        Self(bar)
    }

    /// `front`, asking for as much news as can be shown.
    pub fn informed_by(&self, front: &Front) -> Front {
        match self.0.is_hidden() {
            true => front.clone(),
            false => Front { update_every: UPDATE_EVERY, wants_glimpses: true, ..front.clone() },
        }
    }

    pub fn show(&self, update: &Update) {
        let columns = usize::from(Term::stderr().size().1).saturating_sub(1);
        let lines = update.glimpses.iter().map(|(site, glimpse)| line(*site, glimpse, columns) + "\n");
        self.0.set_style(style(if update.total > 1 { BAR } else { SPINNER }));
        self.0.set_length(update.total as u64);
        self.0.set_position(update.ended as u64);
        self.0.set_prefix(lines.collect::<String>());
        self.0.set_message(one_line(&update.message));
    }
}

impl Drop for ProgressDisplay {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("a valid template").progress_chars("=> ")
}

/// What the model is doing, and as many of its latest words as fit.
fn line(site: SiteId, glimpse: &Glimpse, columns: usize) -> String {
    let doing = match glimpse.activity {
        Activity::Thinking => "thinking",
        Activity::Searching => "searching",
        Activity::UsingTool => "using a tool",
        Activity::Drawing => "drawing",
        Activity::Writing => "writing",
    };
    let opening = format!("{} is {doing}", site.title());
    // Terminals differ on the width of emoji that are joined or varied, and a line that overflows cannot be wiped.
    let words =
        one_line(&glimpse.words).replace(|c| matches!(c, '\u{200d}' | '\u{fe0f}' | '\u{1f3fb}'..='\u{1f3ff}'), "");
    match end_within(&words, columns.saturating_sub(opening.len() + ": ...".len())) {
        "" => opening.chars().take(columns).collect(),
        end if end.len() == words.len() => format!("{opening}: {end}"),
        end => format!("{opening}: ...{end}"),
    }
}

fn end_within(text: &str, columns: usize) -> &str {
    let mut used = 0;
    let fitting = text.char_indices().rev().take_while(|(_, character)| {
        used += measure_text_width(character.encode_utf8(&mut [0; 4]));
        used <= columns
    });
    fitting.last().map_or("", |(start, _)| &text[start..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn writing(words: &str, columns: usize) -> String {
        line(SiteId::Claude, &Glimpse { activity: Activity::Writing, words: words.into() }, columns)
    }

    #[test]
    fn a_line_keeps_the_latest_words() {
        assert_eq!(writing("", 40), "Claude is writing");
        assert_eq!(writing("One two.", 40), "Claude is writing: One two.");
        assert_eq!(writing("One two three four.", 33), "Claude is writing: ...three four.");
        assert_eq!(writing("潮の満ち引きは月による", 33), "Claude is writing: ...は月による");
        assert_eq!(writing("👩\u{200d}👧☂\u{fe0f}", 40), "Claude is writing: 👩👧☂");
        assert_eq!(writing("One", 6), "Claude");
    }

    #[test]
    fn no_words_steer_the_terminal_or_pass_its_edge() {
        let pieces =
            ["\x1b[2J", "\x1b]0;x\x07", "\r", "\n", "\t", "\0", "\u{9b}", "\u{202e}", "潮", "👩‍👧", "☂\u{fe0f}", "a "];
        let mut rng = fastrand::Rng::with_seed(1);
        for columns in 0..120 {
            let words: String = (0..rng.usize(..80)).map(|_| rng.choice(pieces).unwrap()).collect();
            let line = writing(&words, columns);
            assert!(!line.contains(|c: char| c.is_control() || c == '\u{202e}'), "{line:?}");
            assert!(measure_text_width(&line) <= columns, "{columns}: {line:?}");
        }
    }
}
