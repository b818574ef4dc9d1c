//! Checks everything that the tools need, and names the fix for each fault.

use super::print;
use crate::base::failure::{Code, Failure, Result};
use crate::browser::Launch;
use crate::server::protocol::Request;
use crate::server::{Front, http};
use crate::sites::SiteId;
use crate::turn::{Checkup, Finding};

pub async fn run(front: &Front, only: Option<SiteId>, live: bool) -> Result<()> {
    let launch = Launch::new(&front.home, &front.settings);
    let display = launch.check_display().map(|()| if launch.headless { "not needed when headless" } else { "set" });
    let browser = launch.program().map(|program| program.display().to_string());
    print(&format!("home  {}", front.home.path().display()))?;
    let mut faults = report(match &launch.attach {
        Some(target) => vec![Finding::new("browser", Ok(format!("your own, at {target}")))],
        None => vec![Finding::new("browser", browser), Finding::new("display", display)],
    })?;
    if let Some(fault) = faults.first() {
        return Err(verdict(fault));
    }
    print(&match http::can_tell_users_apart() {
        Ok(true) => "ok    HTTP: your own programs need no token".into(),
        _ => format!(
            "note  HTTP: every client needs the header `Authorization: Bearer <token>`, from {}",
            front.home.token().display()
        ),
    })?;

    let sites = Vec::from_iter(SiteId::ALL.into_iter().filter(|site| only.is_none_or(|only| only == *site)));
    for site in &sites {
        let checked = async {
            front
                .link(true)
                .await?
                .ask(&Request::Check { site: *site, checkup: Checkup { live, ..Checkup::default() } })
                .await
        }
        .await;
        faults.extend(report(
            checked.unwrap_or_else(|failure| vec![Finding { subject: site.title().into(), outcome: Err(failure) }]),
        )?);
    }
    faults.first().map_or_else(|| print("Everything works."), |fault| Err(verdict(fault)))
}

/// Prints the findings, and gives the faults among them.
fn report(findings: Vec<Finding>) -> Result<Vec<Failure>> {
    let mut faults = Vec::new();
    for Finding { subject, outcome } in findings {
        print(&match &outcome {
            Ok(detail) => format!("ok    {subject}: {detail}"),
            Err(failure) => format!("FAIL  {subject}: {failure}"),
        })?;
        faults.extend(outcome.err());
    }
    Ok(faults)
}

fn verdict(first: &Failure) -> Failure {
    let hint = if first.code == Code::SignedOut {
        " If you use one site only, name it: `gpt-tools doctor chatgpt`."
    } else {
        ""
    };
    first.code.because(format!("Some tools would not work; see the lines marked FAIL.{hint}"))
}
