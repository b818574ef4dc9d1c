//! `find_chats`.

use super::{Action, Context, Definition, ListPage, Report, ToolEffect, ToolResult, status};
use crate::base::door::Door;
use crate::base::excerpt;
use crate::base::failure::Result;
use crate::base::next_step::NextStep;
use crate::jobs::{AccountMatches, Match};
use crate::sites::SiteId;
use schemars::JsonSchema;
use serde::Deserialize;

/// From the journal, and as many from each account.
const MATCHES_ON_PAGE: usize = 10;
const LONGEST_PART: usize = 300;

#[derive(Deserialize, JsonSchema)]
pub struct FindChats {
    /// Words that must all occur. Quotes make a phrase.
    query: Option<String>,
    /// Which page of matches, from 1.
    page: Option<usize>,
}

pub struct ChatSearch {
    pub query: String,
    pub page: ListPage,
    /// The sites whose own history may be searched too.
    pub accounts: Vec<SiteId>,
}

impl Definition for FindChats {
    const NAME: &str = "find_chats";
    const DESCRIPTION: &str = "Find an earlier chat and its continuation_id by words in its prompt or answer. It \
        searches chats made through these tools, and the accounts' own history if the user has allowed that.";
    const EFFECT: ToolEffect = ToolEffect::Reads;

    fn action(self, context: &Context) -> Result<Action> {
        let Some(query) = self.query else { return status::recent_calls(self.page) };
        // Read afresh, so that the person's no holds from the moment they set it.
        let may_search_accounts = context.settings.read_again(context.home)?.account_history;
        let accounts = SiteId::ALL.into_iter().filter(|_| may_search_accounts).collect();
        Ok(Action::Find(ChatSearch { query, page: ListPage::new(self.page, MATCHES_ON_PAGE)?, accounts }))
    }
}

/// `chats` are the journal's, from this page on. `accounts` has all that each site gave.
pub fn result(
    mut chats: Vec<Match>,
    accounts: Vec<(SiteId, Result<AccountMatches>)>,
    page: ListPage,
    door: Door,
) -> ToolResult {
    let (mut has_more, mut remarks) = (page.cut(&mut chats), Vec::new());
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
                let mut theirs = Vec::from_iter(theirs.into_iter().skip(page.skip()));
                let site_has_more = page.cut(&mut theirs);
                for found in theirs {
                    chats.extend(chats.iter().all(|known| known.chat_url != found.chat_url).then_some(found));
                }
                has_more |= site_has_more;
                warnings.extend(
                    (is_partial && !site_has_more)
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
    page.result(text, report, has_more, door)
}

fn entry(found: &Match) -> String {
    let on_one_line = |text: &str| excerpt(&Vec::from_iter(text.split_whitespace()).join(" "), LONGEST_PART);
    let date = found.date.map_or("undated".into(), |date| format!("{date:.0}"));
    let heading = format!("{}  {date}  {}  {}", found.continuation_id, found.site, on_one_line(&found.title));
    format!("{heading}\n    {}", on_one_line(&found.snippet)).trim_end().to_owned()
}
