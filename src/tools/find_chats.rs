//! `find_chats`.

use super::{Action, Context, Definition, Effect, Report, ToolResult};
use crate::base::door::Door;
use crate::base::excerpt;
use crate::base::failure::Result;
use crate::base::next_step::NextStep;
use crate::jobs::{AccountMatches, Match};
use crate::sites::SiteId;
use schemars::JsonSchema;
use serde::Deserialize;

/// From the journal, and as many from each account.
pub const MATCHES_ON_PAGE: usize = 10;
const LONGEST_PART: usize = 300;

#[derive(Deserialize, JsonSchema)]
pub struct FindChats {
    /// Words that must all occur. Quotes make a phrase.
    query: Option<String>,
    /// Which page of matches, from 1.
    page: Option<usize>,
}

impl Definition for FindChats {
    const NAME: &str = "find_chats";
    const DESCRIPTION: &str = "Find an earlier chat and its continuation_id by words in its prompt or answer. It \
        searches chats made through these tools, and the accounts' own history if the user has allowed that.";
    const EFFECT: Effect = Effect::Reads;

    fn action(self, _: &Context) -> Result<Action> {
        let Self { query, page } = self;
        Ok(query.map_or(Action::List { page }, |query| Action::Find { query, page }))
    }
}

/// `own` has one more than a page if there is another. `accounts` has all that each site gave.
pub fn result(
    mut own: Vec<Match>,
    accounts: Vec<(SiteId, Result<AccountMatches>)>,
    page: usize,
    door: Door,
) -> ToolResult {
    let (mut has_more, mut remarks) = (own.len() > MATCHES_ON_PAGE, Vec::new());
    own.truncate(MATCHES_ON_PAGE);
    let mut chats = own;
    remarks.extend(accounts.is_empty().then(|| {
        let allow = NextStep::ByPerson("turn on the setting `account_history` if the others are wanted too".into());
        format!("Only chats made through gpt-tools were searched. {}", door.sentence(&allow))
    }));
    let mut warnings = Vec::new();
    for (site, found) in accounts {
        let title = site.title();
        match found {
            Err(failure) => warnings.push(format!("{title}'s history was not searched. {}", failure.worded(door))),
            Ok(AccountMatches { chats: theirs, is_partial }) => {
                let mut pages = theirs.chunks(MATCHES_ON_PAGE).skip(page - 1);
                for found in pages.next().unwrap_or_default() {
                    chats.extend(chats.iter().all(|known| known.chat_url != found.chat_url).then(|| found.clone()));
                }
                has_more |= pages.len() > 0;
                warnings.extend(
                    (is_partial && pages.len() == 0)
                        .then(|| format!("{title} may have more matches. Add words to narrow the search.")),
                );
            }
        }
    }
    let listed =
        if chats.is_empty() { "No chat matches.".into() } else { Vec::from_iter(chats.iter().map(entry)).join("\n") };
    let text = [vec![listed], warnings.clone(), remarks].concat().join("\n\n");
    let mut report = Report { chats: Some(chats), ..Report::default() };
    report.whole.warnings = warnings;
    ToolResult::text(text, report).with_next_page(has_more.then(|| page + 1), door)
}

fn entry(found: &Match) -> String {
    let on_one_line = |text: &str| excerpt(&Vec::from_iter(text.split_whitespace()).join(" "), LONGEST_PART);
    let date = found.date.map_or("undated".into(), |date| format!("{date:.0}"));
    let heading = format!("{}  {date}  {}  {}", found.continuation_id, found.site, on_one_line(&found.title));
    format!("{heading}\n    {}", on_one_line(&found.snippet)).trim_end().to_owned()
}
