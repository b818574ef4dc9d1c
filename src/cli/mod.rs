//! What a person types and sees.

mod ask;
mod batch;
mod call;
mod consensus;
mod doctor;
mod help;
mod image;
mod jobs;
mod login;
mod models;
mod places;
mod progress;
mod prompt;
mod reference;
mod replay;
mod report;
mod research;
mod sending;
mod service;
mod setup;
mod status;
mod terminal;
mod usage;

use crate::base::failure::{Code, Result, internal};
use crate::base::settings;
use crate::server::{Front, Link, http, owner, stdio};
use crate::sites::SiteId;
use clap::{CommandFactory, Parser, Subcommand, ValueEnum};
use std::io::{IsTerminal, stdin};
use std::path::PathBuf;
use std::process::ExitCode;
use terminal::{print, remark, write_line};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

/// Use your ChatGPT and Claude subscriptions from coding agents and scripts.
///
/// It works by driving a Chromium browser that is signed in to your accounts. With no command it is an MCP server,
/// which is how agents start it.
#[derive(Parser)]
#[command(name = "gpt-tools", version, after_help = help::MAIN)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// With no command: how clients reach the server
    #[arg(long, value_enum, default_value_t = Transport::Stdio)]
    transport: Transport,
    /// The address to listen on, with --transport http
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// The port to listen on, with --transport http
    #[arg(long, default_value_t = http::DEFAULT_PORT)]
    port: u16,
    /// Run the browser without a window. The sites often answer that with a human check
    #[arg(long, global = true, display_order = 100)]
    headless: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Transport {
    /// MCP on standard input and output, for the agent that started it
    Stdio,
    /// MCP, a plain JSON API and the status page, on --host and --port
    Http,
}

#[derive(Subcommand)]
enum Command {
    /// Send one prompt, and print the answer
    #[command(after_help = help::ASK)]
    Ask(ask::Options),
    /// Have several models answer one prompt, see each other's answers and revise their own
    #[command(after_help = help::CONSENSUS)]
    Consensus(consensus::Options),
    /// Have a site research a question in depth, and print its report. That can take an hour
    #[command(after_help = help::RESEARCH)]
    Research(research::Options),
    /// Make images with ChatGPT, and print their paths
    #[command(after_help = help::IMAGE)]
    Image(image::Options),
    /// Run a file of prompts, or a question for each row of a sheet. Run it again to do only what is missing
    #[command(after_help = help::BATCH)]
    Batch(batch::Options),
    /// List the recent jobs of this directory, or print or cancel one. Each call that sends prompts is a job
    Jobs(jobs::Options),
    /// Search earlier prompts and answers
    Find {
        /// Words that must all occur
        #[arg(required = true)]
        words: Vec<String>,
        /// Show this page of the matches, counting from 1
        #[arg(long, value_name = "N")]
        page: Option<usize>,
    },
    /// Print a whole chat as Markdown, and send nothing
    Read {
        /// A chat's link, a job's id, or `last` for this directory's newest job
        chat: String,
    },
    /// List the models and efforts that each account offers, and send nothing
    Models(models::Options),
    /// Count what was sent to each site and model
    Usage(usage::Options),
    /// Start here: add gpt-tools to your agents, sign in, and check each site
    Setup(setup::Options),
    /// Run the HTTP server from each login, with launchd or systemd. Agents on stdio do not need it
    Service(service::Options),
    /// Sign in to a site, in a plain browser window
    Login {
        /// The site to sign in to
        #[arg(value_enum, default_value_t)]
        site: SiteId,
    },
    /// Check the browser, the display, the sign-ins and each site's controls
    Doctor(doctor::Options),
    /// Pack the record of a failure or a chat for a bug report, with your words masked
    Report {
        /// A job's id [default: the latest failure or run of `doctor --live`]
        id: Option<String>,
    },
    /// Show the sign-ins, the tabs, the queue, usage and recent jobs
    Status {
        /// Also open the status page, and serve it if no server is on the port
        #[arg(long)]
        open: bool,
        /// The status page's port
        #[arg(long, default_value_t = http::DEFAULT_PORT)]
        port: u16,
    },
    /// Close the browser and end the background process. Unfinished jobs are kept
    Stop,
    /// Send to a site again after it warned about the account, or before its usage limit has run out
    Resume {
        /// The site to resume [default: all]
        #[arg(value_enum)]
        site: Option<SiteId>,
    },
    /// Print the last answer in a saved stream, conversation or page, or the answers in a report
    Replay {
        /// The site that the file comes from. A report names its own
        #[arg(long, value_enum)]
        site: Option<SiteId>,
        /// The saved file, or an archive from `report`
        file: PathBuf,
    },
    /// Print the completion script for a shell
    #[command(after_help = help::COMPLETIONS)]
    Completions {
        /// The shell to print it for
        shell: clap_complete::Shell,
    },
    /// Print the Markdown reference of every tool
    #[command(hide = true)]
    Tools,
    /// The background process, which the others start when they need it
    #[command(hide = true)]
    Owner,
}

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let ran = runtime.map_err(internal).and_then(|runtime| {
        let ran = runtime.block_on(run(arguments));
        // A read of standard input cannot be interrupted.
        runtime.shutdown_background();
        ran
    });
    ran.map_or_else(
        |failure| {
            remark(&failure.to_string());
            ExitCode::from(exit_code(failure.code))
        },
        |()| ExitCode::SUCCESS,
    )
}

async fn run(arguments: Arguments) -> Result<()> {
    let home = settings::find_home()?;
    let mut settings = settings::Settings::read(&home, SiteId::ALL.map(SiteId::name))?;
    settings.headless |= arguments.headless;
    // Libraries stay silent at every level, because they would log headers.
    let ours = Targets::new().with_target("gpt_tools", settings.log.parse().unwrap_or(LevelFilter::INFO));
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_writer(std::io::stderr))
        .with(ours)
        .init();
    let front = Front::new(home, settings);
    let Some(command) = arguments.command else {
        return match arguments.transport {
            Transport::Stdio => {
                if stdin().is_terminal() {
                    remark(help::WAITING_FOR_CLIENT);
                }
                stdio::serve(front).await
            }
            Transport::Http => http::serve(front, &arguments.host, arguments.port).await,
        };
    };
    match command {
        Command::Ask(options) => ask::run(front, options).await,
        Command::Consensus(options) => consensus::run(front, options).await,
        Command::Research(options) => research::run(front, options).await,
        Command::Image(options) => image::run(front, options).await,
        Command::Batch(options) => batch::run(front, options).await,
        Command::Jobs(options) => jobs::run(front, options).await,
        Command::Find { words, page } => jobs::find(front, &words, page).await,
        Command::Read { chat } => jobs::read(front, &chat).await,
        Command::Models(options) => models::run(&front, options).await,
        Command::Usage(options) => usage::run(front, options).await,
        Command::Setup(options) => setup::run(&front, options).await,
        Command::Service(options) => service::run(&front, options),
        Command::Login { site } => login::run(&front, site, print).await,
        Command::Doctor(options) => doctor::run(&front, options).await,
        Command::Report { id } => report::run(&front, id.as_deref()).await,
        Command::Status { open, port } => status::run(front, open, port).await,
        Command::Stop => print(if Link::stop_owner(&front.home).await? { "Stopped." } else { "Nothing was running." }),
        Command::Resume { site } => jobs::resume(&front, site).await,
        Command::Replay { site, file } => replay::run(&front, site, &file),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "gpt-tools", &mut script);
            print(&String::from_utf8_lossy(&script))
        }
        Command::Tools => print(&reference::markdown()),
        Command::Owner => owner::run(front.home, front.settings).await,
    }
}

fn exit_code(code: Code) -> u8 {
    match code {
        Code::Internal | Code::OwnerConflict | Code::WriteFailed | Code::Cancelled => 1,
        Code::BadInput | Code::ModelUnavailable | Code::ChatGone => 2,
        Code::SignedOut | Code::NeedsHuman | Code::AccountWarning => 3,
        Code::RateLimited | Code::OverBudget => 4,
        Code::NoBrowser | Code::NoDisplay | Code::NoNetwork | Code::BrowserLost => 5,
        Code::SiteError | Code::Incomplete | Code::Refused | Code::InvalidJson | Code::InvalidPatch => 6,
        Code::SiteChanged | Code::NotSent => 7,
        Code::TimedOut | Code::Unconfirmed => 8,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_help(command: &clap::Command) {
        for argument in command.get_arguments() {
            assert!(argument.get_help().is_some(), "{} {argument:?} has no help", command.get_name());
        }
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        for (_, example) in
            help.lines().filter(|line| line.starts_with("  ")).filter_map(|line| line.split_once("gpt-tools "))
        {
            let words = shlex::split(&format!("gpt-tools {}", example.trim_end_matches(')'))).unwrap();
            Arguments::try_parse_from(words).unwrap_or_else(|error| panic!("{example}: {error}"));
        }
        command.get_subcommands().for_each(check_help);
    }

    #[test]
    fn every_option_has_help_and_every_example_parses() {
        check_help(&Arguments::command());
    }
}
