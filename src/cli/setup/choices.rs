//! The flags that answer setup's questions in advance.

use super::clients::ClientApp;
use crate::sites::SiteId;

#[derive(clap::Args)]
pub struct Choices {
    /// The sites to sign in to and check, separated by commas [default: chatgpt]
    #[arg(long, value_enum, value_delimiter = ',')]
    pub sites: Vec<SiteId>,
    /// Skip the sign-in and the check of each site, so that no browser starts
    #[arg(long, conflicts_with = "sites")]
    pub no_sign_in: bool,
    /// The agents to add gpt-tools to, separated by commas [default: all that are installed]
    #[arg(long, value_enum, value_delimiter = ',')]
    pub clients: Vec<ClientApp>,
    /// Add gpt-tools to no agent
    #[arg(long, conflicts_with = "clients")]
    pub no_clients: bool,
    /// Do not install or update the skill, which tells an agent when to use which tool
    #[arg(long)]
    pub no_skill: bool,
    /// Let Codex call the tools without asking you each time, which `codex exec` needs
    #[arg(long, conflicts_with = "no_clients")]
    pub approve_codex: bool,
    /// Whether chats are temporary by default. Those cannot be recovered after a crash or followed up
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    pub temporary_chat: Option<bool>,
    /// Whether agents may also search the chats that you had on the sites yourself
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    pub account_history: Option<bool>,
}
