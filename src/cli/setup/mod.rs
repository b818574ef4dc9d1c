//! `gpt-tools setup`. Every question comes before the first change, so that breaking off leaves nothing half done.

mod changes;
mod choices;
mod clients;
mod document;
mod ledger;
mod plan;
mod projects;
mod python;
mod questions;
mod skill;

use super::{doctor, login, print};
use crate::base::failure::{Code, Result};
use crate::browser::Launch;
use crate::server::{Front, asked_to_end};
use crate::sites::SiteId;
use crate::turn::Checkup;
use changes::Changes;
use choices::Choices;
use clap::{Args, ValueEnum};
use clients::ClientApp;
use plan::{Planner, Steps};
use questions::Questions;
use skill::Skills;
use std::path::PathBuf;

const TERMS: &str = "\
gpt-tools is unofficial. OpenAI's and Anthropic's consumer terms both prohibit automated use,
and either could restrict or close your account for it. Their APIs are the sanctioned route.
It is tested on stand-ins for the two sites, not on the live ones.";

#[derive(Args)]
pub struct Options {
    /// Ask no questions: accept the note on the providers' terms, and take the default for each choice that no flag makes
    #[arg(long, short)]
    yes: bool,
    /// Show what would change with the default answers, or with --undo, and change nothing
    #[arg(long)]
    print: bool,
    /// Take back the changes that setup made to settings files, and remove the skill that it installed
    #[arg(long, conflicts_with = "Choices")]
    undo: bool,
    #[command(flatten)]
    choices: Choices,
}

pub async fn run(front: &Front, options: Options) -> Result<()> {
    let (mut made, mut skills) = (Changes::open(&front.home)?, Skills::open(&front.home)?);
    if options.undo && made.is_empty() && skills.is_empty() {
        return print("There is nothing to undo.");
    } else if options.undo {
        return skills.undo(options.print).and(made.undo(options.print));
    }
    let choices = &options.choices;
    let questions = Questions { takes_defaults: options.yes || options.print };
    print(TERMS)?;
    if !questions.ask("Go on?", questions.takes_defaults)? {
        return Err(Code::Cancelled.because("Nothing was changed."));
    }
    let browser = find_browser(front, !choices.no_sign_in && !options.print)?;
    let installed = Vec::from_iter(ClientApp::value_variants().iter().copied().filter(|client| client.is_installed()));
    let advice = python::advice(&front.home, &installed);
    if !advice.is_empty() {
        print(&format!("The Python tool of the same name is here too.\n- {}", advice.join("\n- ")))?;
    }
    let sites = choose_sites(choices, &questions)?;

    let mut planner = Planner { front, choices, questions: &questions, made: &made, steps: Steps::default() };
    let registered = planner.register(&choose_clients(choices, &installed)?)?;
    planner.choose_privacy()?;
    planner.keep_browser(browser)?;
    if !choices.no_skill {
        planner.offer_skill(&registered, &skills)?;
    }
    let steps = planner.steps;
    let refusal = steps.refusals.first().map(|first| first.code);
    if options.print {
        steps.changes.iter().try_for_each(|change| print(&format!("Would change {}", change.describe())))?;
        steps.skill_files.iter().try_for_each(|file| print(&format!("Would write the skill {}.", file.display())))?;
        sites.iter().try_for_each(|site| print(&format!("Would sign in to {} and check it.", site.title())))?;
    } else {
        take(steps, &mut made, &mut skills)?;
        sign_in_and_check(front, &sites).await?;
    }
    refusal.map_or(Ok(()), |code| Err(code.because("Not every client could be set up; see the lines marked FAIL.")))
}

fn find_browser(front: &Front, is_needed: bool) -> Result<Option<PathBuf>> {
    let launch = Launch::new(&front.home, &front.settings);
    if is_needed {
        let usable = launch.program_for(&front.home).and(launch.check_display());
        usable.map_err(|failure| failure.and("To register with clients alone, pass --no-sign-in."))?;
    }
    let program = launch.program_for(&front.home);
    print(
        &program.as_ref().map_or_else(|failure| failure.message.clone(), |path| format!("Browser: {}", path.display())),
    )?;
    Ok(program.ok())
}

fn choose_sites(choices: &Choices, questions: &Questions) -> Result<Vec<SiteId>> {
    let is_given = choices.no_sign_in || !choices.sites.is_empty();
    let mut sites = Vec::new();
    for site in SiteId::ALL {
        let question = format!("Use {}?", site.title());
        if choices.sites.contains(&site) || (!is_given && questions.ask(&question, site == SiteId::default())?) {
            sites.push(site);
        }
    }
    Ok(sites)
}

fn choose_clients(choices: &Choices, installed: &[ClientApp]) -> Result<Vec<ClientApp>> {
    let wanted = if choices.no_clients || !choices.clients.is_empty() { &choices.clients } else { installed };
    if wanted.is_empty() && !choices.no_clients {
        print("No MCP client was found. Name yours with --clients, or see docs/setup.md.")?;
    }
    Ok(ClientApp::value_variants().iter().copied().filter(|client| wanted.contains(client)).collect())
}

fn take(steps: Steps, made: &mut Changes, skills: &mut Skills) -> Result<()> {
    if steps.changes.is_empty() && steps.skill_files.is_empty() {
        return print("No settings needed changing.");
    }
    for change in steps.changes {
        let description = change.describe();
        made.make(change)?;
        print(&format!("Changed {description}"))?;
    }
    steps.skill_files.iter().try_for_each(|file| skills.install(file))?;
    print("Restart any client that is running. `gpt-tools setup --undo` takes these changes back.")
}

async fn sign_in_and_check(front: &Front, sites: &[SiteId]) -> Result<()> {
    for site in sites {
        if interruptible(needs_sign_in(front, *site)).await? {
            match login::run(front, *site, print).await {
                Err(failure) if failure.code != Code::Cancelled => print(&format!("FAIL  sign-in: {failure}"))?,
                ended => ended?,
            }
        }
        interruptible(projects::advise(front, *site)).await?;
    }
    match sites {
        [] => print("No site was checked. Sign in with `gpt-tools login`, then run `gpt-tools doctor`."),
        [only] => interruptible(doctor::run(front, doctor::Options::quiet(Some(*only)))).await,
        _ => interruptible(doctor::run(front, doctor::Options::quiet(None))).await,
    }
}

/// Any other fault is for `doctor` to report.
async fn needs_sign_in(front: &Front, site: SiteId) -> Result<bool> {
    print(&format!("Checking the sign-in to {}.", site.title()))?;
    let findings = doctor::check(front, site, Checkup::default()).await?;
    let mut faults = findings.into_iter().filter_map(|finding| finding.outcome.err());
    Ok(faults.any(|fault| matches!(fault.code, Code::SignedOut | Code::NeedsHuman)))
}

/// Once a sign-in has listened for Ctrl-C, that no longer ends the process by itself.
async fn interruptible<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        outcome = work => outcome,
        () = asked_to_end() => Err(Code::Cancelled.because("Setup was interrupted. It is safe to run again.")),
    }
}
