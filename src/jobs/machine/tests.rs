use super::*;

/// What a look that finds no chat makes of research that was sent, after these other events.
fn code_when_chat_is_missing(earlier: Vec<Event>) -> Code {
    let policy = Policy { research_timeout_ms: 60_000, ..Policy::default() };
    let terms = Terms { is_research: true, policy, ..Terms::default() };
    let ids = TurnIds { chat: Some("named by the page".into()), ..TurnIds::default() };
    let mut record = Record { state: State::Following(ids), ..Record::default() };
    let missing = Event::Failed(Code::ChatGone.because("No such chat."), Fate::Absent);
    let events = earlier.into_iter().chain([Event::GotTab, missing]);
    let actions = Vec::from_iter(events.map(|event| record.step(&terms, event, Timestamp::UNIX_EPOCH).unwrap()));
    match actions.last() {
        Some(Some(Action::Keep(Err(failure)))) => failure.code,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_chat_is_called_gone_only_if_the_site_has_shown_its_research() {
    let browser_lost = || Event::Failed(Code::BrowserLost.because("Killed."), Fate::Unseen);
    let seen = || Event::Researching("reading".into());
    let histories =
        [vec![Event::OwnerDied], vec![browser_lost()], vec![seen()], vec![seen(), Event::GotTab, browser_lost()]];
    assert_eq!(
        histories.map(code_when_chat_is_missing),
        [Code::Unconfirmed, Code::Unconfirmed, Code::ChatGone, Code::ChatGone]
    );
}
