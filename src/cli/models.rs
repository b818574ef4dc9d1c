//! `models`: what each account's picker offers.

use super::print;
use super::status::local;
use crate::base::door::Door;
use crate::base::failure::{Result, internal};
use crate::server::Front;
use crate::server::models::{ModelList, SiteModels};
use crate::sites::SiteId;
use crate::turn::Availability;

#[derive(clap::Args)]
pub struct Options {
    /// List this site alone
    #[arg(value_enum)]
    site: Option<SiteId>,
    /// Print JSON, as `GET /v1/models` gives it
    #[arg(long)]
    json: bool,
}

/// Fails only if no site could be read.
pub async fn run(front: &Front, options: Options) -> Result<()> {
    let list = ModelList::read(front, options.site, Door::CommandLine).await;
    let failure = list.failure().cloned();
    if options.json {
        print(&serde_json::to_string_pretty(&list).map_err(internal)?)?;
    } else {
        // The failure that ends the command is printed as such.
        let others = list.sites.iter().filter(|site| failure.is_none() || site.error != failure);
        let sections = Vec::from_iter(others.map(section));
        if !sections.is_empty() {
            print(&sections.join("\n\n"))?;
        }
    }
    failure.map_or(Ok(()), Err)
}

fn section(SiteModels { site, lineup, error }: &SiteModels) -> String {
    let title = site.title();
    if let Some(failure) = error {
        return format!("{title}\n  {}: {}", failure.code, failure.message);
    }
    let widest = |lengths: Vec<&String>| lengths.into_iter().map(|text| text.chars().count()).max().unwrap_or(0);
    let names = widest(lineup.models.iter().map(|model| &model.name).collect());
    let labels = widest(lineup.models.iter().map(|model| &model.label).collect());
    let mut lines = vec![format!("{title} models (--model)")];
    for model in &lineup.models {
        lines.push(row(format!("{:names$}  {:labels$}", model.name, model.label), &model.availability));
    }
    lines.push(match lineup.efforts.is_empty() {
        true => format!("{title} has no efforts for the chosen model."),
        false => format!("{title} efforts (--effort)"),
    });
    lines.extend(
        lineup.efforts.iter().map(|effort| row(format!("{:6}", effort.name.to_string()), &effort.availability)),
    );
    lines.join("\n")
}

fn row(columns: String, availability: &Availability) -> String {
    let disabled = availability.disabled.as_ref().map(|why| {
        let until = why.retry_at.map(|time| format!(" until {}", local(time)));
        format!("disabled{}: {}", until.unwrap_or_default(), why.message)
    });
    let notes = Vec::from_iter(availability.chosen.then(|| "chosen".to_owned()).into_iter().chain(disabled));
    format!("  {columns}  {}", notes.join(", ")).trim_end().to_owned()
}
