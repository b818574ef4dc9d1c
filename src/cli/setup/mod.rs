//! `gpt-tools setup`. Every question comes before the first change, so that breaking off leaves nothing half done.

mod changes;
mod clients;
mod document;
mod plan;
mod projects;
mod python;
mod questions;

use super::{doctor, login, print};
use crate::base::failure::{Code, Result};
use crate::browser::Launch;
use crate::server::{Front, asked_to_end};
use crate::sites::SiteId;
use crate::turn::Checkup;
use changes::{Change, Record};
use clap::{Args, ValueEnum};
use clients::Client;
use plan::Plan;
use questions::Questions;
use std::path::PathBuf;

const TERMS: &str = "\
gpt-tools is unofficial. OpenAI's and Anthropic's consumer terms both prohibit automated use,
and either could restrict or close your account for it. Their APIs are the sanctioned route.
It is tested on stand-ins for the two sites, not on the live ones.";

#[derive(Args)]
pub struct Options {
    /// Ask nothing: accept the note on the providers' terms, and take the default of each choice without a flag
    #[arg(long, short)]
    yes: bool,
    /// Show what --yes or --undo would change, and change nothing
    #[arg(long)]
    print: bool,
    /// Take back the changes that setup made to settings files
    #[arg(long, conflicts_with_all = ["sites", "no_sign_in", "clients", "no_clients", "temporary_chat", "account_history", "approve_codex"])]
    undo: bool,
    /// The sites to sign in to and check [default: chatgpt]
    #[arg(long, value_enum, value_delimiter = ',')]
    sites: Vec<SiteId>,
    /// Start no browser: skip the sign-in and the check
    #[arg(long, conflicts_with = "sites")]
    no_sign_in: bool,
    /// The clients to register with [default: all that are found]
    #[arg(long, value_enum, value_delimiter = ',')]
    clients: Vec<Client>,
    /// Register with no client
    #[arg(long, conflicts_with = "clients")]
    no_clients: bool,
    /// Let Codex call the tools without asking you each time, which `codex exec` needs
    #[arg(long, conflicts_with = "no_clients")]
    approve_codex: bool,
    /// Whether chats are temporary by default. Those cannot be recovered after a crash or followed up
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    temporary_chat: Option<bool>,
    /// Whether agents may search the chats that you had by hand too
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    account_history: Option<bool>,
}

pub async fn run(front: &Front, options: Options) -> Result<()> {
    let mut record = Record::open(&front.home)?;
    if options.undo {
        return record.undo(options.print);
    }
    let questions = Questions { takes_defaults: options.yes || options.print };
    print(TERMS)?;
    if !questions.ask("Go on?", questions.takes_defaults)? {
        return Err(Code::Cancelled.because("Nothing was changed."));
    }
    let browser = find_browser(front, !options.no_sign_in && !options.print)?;
    let installed = Vec::from_iter(Client::value_variants().iter().copied().filter(|client| client.is_installed()));
    let advice = python::advice(&front.home, &installed);
    if !advice.is_empty() {
        print(&format!("The Python tool of the same name is here too.\n- {}", advice.join("\n- ")))?;
    }
    let sites = choose_sites(&options, &questions)?;

    let mut plan = Plan { front, options: &options, questions: &questions, record: &record, changes: Vec::new() };
    let refusals = plan.register(&choose_clients(&options, &installed)?)?;
    plan.choose_privacy()?;
    plan.keep_browser(browser)?;
    let changes = plan.changes;
    if options.print {
        changes.iter().try_for_each(|change| print(&format!("Would change {}", change.describe())))?;
        sites.iter().try_for_each(|site| print(&format!("Would sign in to {} and check it.", site.title())))?;
    } else {
        make(&mut record, changes)?;
        sign_in_and_check(front, &sites).await?;
    }
    refusals.first().map_or(Ok(()), |first| {
        Err(first.code.because("Not every client could be registered; see the lines marked FAIL."))
    })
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

fn choose_sites(options: &Options, questions: &Questions) -> Result<Vec<SiteId>> {
    let is_given = options.no_sign_in || !options.sites.is_empty();
    let mut sites = Vec::new();
    for site in SiteId::ALL {
        let question = format!("Use {}?", site.title());
        if options.sites.contains(&site) || (!is_given && questions.ask(&question, site == SiteId::default())?) {
            sites.push(site);
        }
    }
    Ok(sites)
}

fn choose_clients(options: &Options, installed: &[Client]) -> Result<Vec<Client>> {
    let wanted = if options.no_clients || !options.clients.is_empty() { &options.clients } else { installed };
    if wanted.is_empty() && !options.no_clients {
        print("No MCP client was found. Name yours with --clients, or see docs/setup.md.")?;
    }
    Ok(Client::value_variants().iter().copied().filter(|client| wanted.contains(client)).collect())
}

fn make(record: &mut Record, changes: Vec<Change>) -> Result<()> {
    if changes.is_empty() {
        return print("No settings needed changing.");
    }
    for change in changes {
        let description = change.describe();
        record.make(change)?;
        print(&format!("Changed {description}"))?;
    }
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
