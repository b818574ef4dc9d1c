//! Checks what the tools need, names the fix for each fault, and says what it did not check.

use super::print;
use crate::base::failure::{Code, Failure, Result};
use crate::base::home::Bundle;
use crate::browser::Launch;
use crate::server::protocol::Request;
use crate::server::{Front, http};
use crate::sites::SiteId;
use crate::turn::{Checkup, Finding, Proof};

const HOW_TO_REPORT: &str = "`gpt-tools report` packs a record of this run that is safe to post.";

#[derive(clap::Args)]
pub struct Options {
    /// Check this site alone
    #[arg(value_enum)]
    site: Option<SiteId>,
    /// Also try an effort, a search, a file and a follow-up, which sends four messages to each site
    #[arg(long)]
    live: bool,
    /// With --live, also have ChatGPT make one image
    #[arg(long, requires = "live")]
    image: bool,
}

impl Options {
    pub fn quiet(site: Option<SiteId>) -> Self {
        Self { site, live: false, image: false }
    }

    fn makes_image(&self, site: SiteId) -> bool {
        self.image && site == SiteId::FOR_IMAGES
    }
}

pub async fn run(front: &Front, options: Options) -> Result<()> {
    print(&format!("home  {}", front.home.path().display()))?;
    let mut findings = shown(check_machine(front))?;
    if let Some(fault) = first_fault(&findings) {
        return Err(verdict(fault, false));
    }
    print(&match http::can_tell_users_apart() {
        Ok(true) => "ok    HTTP: your own programs need no token".into(),
        _ => format!(
            "note  HTTP: every client needs the header `Authorization: Bearer <token>`, from {}",
            front.home.token().display()
        ),
    })?;

    let bundle = Bundle::of_check(&front.home.debug(), "doctor");
    let sites = SiteId::ALL.into_iter().filter(|site| options.site.is_none_or(|only| only == *site));
    let checkup =
        |site| if options.live { Checkup::live(options.makes_image(site), bundle.clone()) } else { Checkup::quiet() };
    if options.live {
        let costs = sites.clone().map(|site| format!("{} messages to {}", checkup(site).messages(), site.title()));
        print(&format!("This sends {}. The chats stay in your history.", Vec::from_iter(costs).join(" and ")))?;
    }
    for site in sites.clone() {
        let checked = check(front, site, checkup(site)).await;
        findings.extend(shown(checked.unwrap_or_else(|failure| vec![Finding::failed(site.title(), failure)]))?);
    }
    if let Some(fault) = first_fault(&findings) {
        return Err(verdict(fault, bundle.masked().exists()));
    }

    let unproven = Vec::from_iter(
        findings
            .iter()
            .filter(|finding| matches!(finding.outcome, Ok(Proof::Lacking(_))))
            .map(|finding| &*finding.subject),
    );
    let noted =
        if unproven.is_empty() { String::new() } else { format!(" Not shown to work: {}.", unproven.join(", ")) };
    print(&format!("No fault was found.{noted}"))?;
    if !options.live {
        return print(
            "Nothing was sent, so sending, search, efforts, uploads, follow-ups and images were not checked. `gpt-tools doctor --live` tries them.",
        );
    }
    let images = if sites.clone().any(|site| options.makes_image(site)) { "" } else { "images (add --image), " };
    print(&format!(
        "Not checked: {images}choosing a model, temporary chats and files that an answer makes.\n{HOW_TO_REPORT}"
    ))
}

pub async fn check(front: &Front, site: SiteId, checkup: Checkup) -> Result<Vec<Finding>> {
    front.ask_site(Request::Check { site, checkup }).await
}

fn check_machine(front: &Front) -> Vec<Finding> {
    let launch = Launch::new(&front.home, &front.settings);
    let display = launch.check_display().map(|()| if launch.headless { "not needed when headless" } else { "set" });
    let browser = || launch.program_for(&front.home).map(|program| program.display().to_string());
    match &launch.attach {
        Some(target) => vec![Finding::new("browser", Ok(format!("your own, at {target}")))],
        None => vec![Finding::new("browser", browser()), Finding::new("display", display)],
    }
}

fn shown(findings: Vec<Finding>) -> Result<Vec<Finding>> {
    for Finding { subject, outcome } in &findings {
        print(&match outcome {
            Ok(Proof::Works(detail)) => format!("ok    {subject}: {detail}"),
            Ok(Proof::Lacking(reason)) => format!("note  {subject}: {reason}"),
            Err(failure) => format!("FAIL  {subject}: {failure}"),
        })?;
    }
    Ok(findings)
}

pub fn first_fault(findings: &[Finding]) -> Option<&Failure> {
    findings.iter().find_map(|finding| finding.outcome.as_ref().err())
}

fn verdict(first: &Failure, is_recorded: bool) -> Failure {
    let verdict = first.code.because("Some tools would not work; see the lines marked FAIL.");
    match first.code {
        Code::SignedOut => verdict.and("If you use one site only, name it: `gpt-tools doctor chatgpt`."),
        _ if is_recorded => verdict.and(HOW_TO_REPORT),
        _ => verdict,
    }
}
