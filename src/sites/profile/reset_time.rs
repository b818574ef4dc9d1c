//! When a limit ends, from the words of a notice in English, German, Portuguese, Chinese or Japanese.

use crate::base::pattern;
use jiff::civil::{Date, Time};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use regex::{Captures, Regex};
use std::sync::LazyLock;

/// How each month's name can begin.
const MONTHS: [&str; 12] = [
    "jan",
    "feb|fev",
    "mar|mär|mrz",
    "apr|abr",
    "may|mai",
    "jun",
    "jul",
    "aug|ago",
    "sep|set",
    "oct|okt|out",
    "nov",
    "dec|dez",
];
const UNITS: [(&str, i64); 4] = [
    ("days?|tag(?:en?)?|dias?|天|日間", 86_400),
    ("hours?|stunden?|horas?|个?小时|時間", 3_600),
    ("minut(?:es?|en|os?)|分钟?", 60),
    ("seconds?|sekunden?|segundos?|秒钟?", 1),
];
/// A clock leaves out the seconds, so a time that has only just passed is not tomorrow's.
const A_MOMENT: SignedDuration = SignedDuration::from_mins(2);

/// Reads "resets in 3 hours and 36 minutes", "after Nov 18, 2026" and "until 8:30 PM". Clocks show local time.
pub fn reset_time(words: &str) -> Option<Timestamp> {
    read(&words.to_lowercase(), &ZonedDateTime::now())
}

fn read(words: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    if let Some(wait) = wait(words) {
        return now.timestamp().checked_add(wait).ok();
    }
    let (dates, clock) = (dates(words, now.year()), clock(words));
    let days = match clock {
        Some(_) if dates.is_empty() => vec![now.date(), now.date().tomorrow().ok()?],
        _ => dates,
    };
    let at = |day: Date| now.time_zone().to_timestamp(day.to_datetime(clock.unwrap_or_default())).ok();
    let soonest = days.into_iter().filter_map(at).filter(|time| *time > now.timestamp() - A_MOMENT).min()?;
    Some(if soonest > now.timestamp() { soonest } else { soonest + A_MOMENT })
}

fn number<T: std::str::FromStr>(found: &Captures, name: &str) -> Option<T> {
    found.name(name)?.as_str().parse().ok()
}

/// Only amounts beside a word such as "in" count: "your 5 hour limit" is no wait.
fn wait(words: &str) -> Option<SignedDuration> {
    static WAIT: LazyLock<Regex> = LazyLock::new(|| {
        let units = UNITS.map(|(names, _)| names).join("|");
        let amounts = format!(r"(?:[0-9]{{1,4}}\s?(?:{units})(?:[\s,]|\b(?:and|und|e)\b)*)+");
        pattern(&format!(
            r"\b(?:in|after|nach|em|após|dentro de|daqui a) (?:about |etwa |cerca de )?{amounts}|{amounts}[后後]"
        ))
    });
    static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(r"(?<count>[0-9]+)\s?(?:{})", UNITS.map(|(names, _)| format!("({names})")).join("|")))
    });
    let seconds = AMOUNT.captures_iter(WAIT.find(words)?.as_str()).filter_map(|amount| {
        let unit = (0..UNITS.len()).find(|unit| amount.get(unit + 2).is_some())?;
        Some(number::<i64>(&amount, "count")? * UNITS[unit].1)
    });
    Some(SignedDuration::from_secs(seconds.sum())).filter(|wait| wait.is_positive())
}

/// Every day that the first date could mean. "3/4" has two readings, and a date may leave out its year.
fn dates(words: &str, this_year: i16) -> Vec<Date> {
    static FORMS: LazyLock<[Regex; 6]> = LazyLock::new(|| {
        let name = format!(r"\b(?<name>{})(?:[aeirutczos][a-zç]{{0,6}}|ço|[ly])?\b\.?", MONTHS.join("|"));
        let (day, month, year) = ("(?<day>[0-9]{1,2})", "(?<month>[0-9]{1,2})", "(?<year>20[0-9]{2})");
        [
            format!(r"{year}[-/]{month}[-/]{day}"),
            format!(r"(?:{year}\s?年\s?)?{month}\s?月\s?{day}\s?日"),
            format!(r"\b{day}\.{month}\.{year}"),
            format!(r"\b{day}(?<slash>/){month}/{year}"),
            format!(r"\b{day}[.º]?\s(?:de\s)?{name}(?:,?\s(?:de\s)?{year})?"),
            format!(r"{name}\s{day}(?:st|nd|rd|th)?\b(?:,?\s{year})?"),
        ]
        .map(|form| pattern(&form))
    });
    let Some(found) = FORMS.iter().find_map(|form| form.captures(words)) else { return Vec::new() };
    let is_named =
        |starts: &&str| found.name("name").is_some_and(|name| starts.split('|').any(|start| start == name.as_str()));
    let month = number(&found, "month").or_else(|| Some(MONTHS.iter().position(is_named)? as i8 + 1));
    let (month, day) = (month.unwrap_or_default(), number(&found, "day").unwrap_or_default());
    let readings = [Some((month, day)), found.name("slash").map(|_| (day, month))];
    // Only the turn of the year brings a date without one into the next.
    let last_year = this_year + i16::from(month <= 2);
    let years = number(&found, "year").map_or(this_year..=last_year, |year| year..=year);
    let in_year =
        |year| readings.into_iter().flatten().filter_map(move |(month, day)| Date::new(year, month, day).ok());
    years.flat_map(in_year).collect()
}

fn clock(words: &str) -> Option<Time> {
    static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?:(?<early>上午|凌晨|午前)|(?<late>下午|晚上|午後))?\s?(?<hour>[0-9]{1,2})(?::(?<minute>[0-9]{2})(?::[0-9]{2})?)?\s?(?:(?<am>a\.?m\b)|(?<pm>p\.?m\b)|(?<whole>uhr\b))?",
        )
    });
    CLOCK.captures_iter(words).find_map(|found| {
        let has = |names: [&str; 2]| names.iter().any(|name| found.name(name).is_some());
        let hour: i8 = number(&found, "hour").filter(|_| has(["minute", "whole"]) || has(["am", "pm"]))?;
        let hour = match (has(["early", "am"]), has(["late", "pm"])) {
            (false, false) => hour,
            (_, is_late) => hour % 12 + 12 * i8::from(is_late),
        };
        Time::new(hour, number(&found, "minute").unwrap_or_default(), 0, 0).ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use jiff::tz::{TimeZone, offset};

    /// As read on a clock nine hours east, at noon on 15 November 2026.
    fn reset(words: &str) -> Option<String> {
        let zone = TimeZone::fixed(offset(9));
        let now = jiff::civil::date(2026, 11, 15).at(12, 0, 30, 0).to_zoned_datetime(zone.clone()).unwrap();
        read(&words.to_lowercase(), &now).map(|time| time.to_zoned_datetime(zone).strftime("%F %R").to_string())
    }

    #[track_caller]
    fn check(expected: &str, notices: &[&str]) {
        notices.iter().for_each(|words| assert_eq!(reset(words).unwrap_or_default(), expected, "{words}"));
    }

    #[test]
    fn a_wait_is_read() {
        let notices = [
            "It resets in 3 hours and 36 minutes.",
            "Your 5 hour limit ends in 3 hours 36 minutes",
            "Versuche es in 3 Stunden und 36 Minuten erneut.",
            "Tente de novo em 3 horas e 36 minutos.",
            "5 小时上限将在 3 小时 36 分钟后重置",
            "3時間36分後にリセットされます",
        ];
        check("2026-11-15 15:36", &notices);
    }

    #[test]
    fn a_date_is_read() {
        let notices = [
            "Try again after Nov 18, 2026.",
            "until November 18th",
            "after 18 November 2026",
            "Versuche es nach dem 18. Nov. 2026 erneut.",
            "ab 18.11.2026",
            "após 18 de nov. de 2026.",
            "18 de novembro",
            "请在 2026年11月18日 后重试。",
            "2026/11/18 以降",
            "11月18日",
            "11/18/2026",
            "18/11/2026",
        ];
        check("2026-11-18 00:00", &notices);
        check("2027-01-03 00:00", &["until Jan 3", "3 de janeiro", "3. Januar"]);
        check("2027-03-01 00:00", &["1. März 2027", "1º de março de 2027", "March 1, 2027"]);
        check("2026-11-18 20:30", &["Nov 18, 2026, 8:30\u{202f}PM", "18.11.2026 um 20:30 Uhr", "11月18日 下午8:30"]);
    }

    #[test]
    fn a_clock_means_the_next_time_that_it_shows_that() {
        check("2026-11-15 20:00", &["5-hour limit reached - resets 8 PM", "um 20 Uhr", "às 20:00", "午後8:00"]);
        check("2026-11-16 00:15", &["until 12:15 AM", "0:15"]);
        check("2026-11-15 12:02", &["resets 12:00 PM"]);
    }

    #[test]
    fn other_numbers_are_no_time() {
        check(
            "",
            &[
                "Your 5 hour limit is reached",
                "5時間の上限に達しました",
                "GPT-5.6 has 40 messages",
                "after Nov 3",
                "99:99",
            ],
        );
    }

    #[test]
    fn no_notice_panics_or_gives_a_time_that_has_passed() {
        let pieces =
            ["in ", "9999", "31", "0", "2", "2026", " ", "/", ":", ".", "月", "日", "feb", " days", "pm", "后", "é"];
        let (mut random, now) = (fastrand::Rng::with_seed(7), ZonedDateTime::now());
        for _ in 0..2_000 {
            let words: String = (0..8).filter_map(|_| random.choice(pieces)).collect();
            assert!(read(&words, &now).is_none_or(|time| time > now.timestamp()), "{words}");
        }
    }
}
