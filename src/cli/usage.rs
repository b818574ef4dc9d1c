//! `usage`: what was sent, as the tool words it or as CSV.

use super::call::call;
use crate::base::failure::{Result, internal};
use crate::server::Front;
use serde_json::{Value, json};

const COLUMNS: [&str; 5] = ["site", "model", "messages", "images", "failures"];

#[derive(clap::Args)]
pub struct Options {
    /// How far back to count: since midnight, 7 days or 30 days [default: today]
    #[arg(long, value_parser = ["today", "week", "month"])]
    period: Option<String>,
    /// Print CSV, with a row for each site and model
    #[arg(long)]
    csv: bool,
}

pub async fn run(front: Front, options: Options) -> Result<()> {
    let reply = call(front, "get_usage_report", json!({ "period": options.period })).await?;
    match json!(reply.result.report)["usage"]["rows"].as_array().filter(|_| options.csv) {
        Some(rows) => reply.deliver(&table(rows).map_err(internal)?).await,
        None => reply.deliver_text().await,
    }
}

fn table(rows: &[Value]) -> csv::Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(COLUMNS)?;
    rows.iter().try_for_each(|row| writer.write_record(COLUMNS.map(|column| cell(&row[column]))))?;
    writer.flush()?;
    Ok(String::from_utf8_lossy(writer.get_ref()).into_owned())
}

/// A model's name comes from a site.
fn cell(value: &Value) -> String {
    match value {
        Value::String(text) => super::batch::never_a_formula(text),
        Value::Null => String::new(),
        number => number.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_stay_text() {
        let rows = ["=SUM(1,2)", "+1", "-1", "\t@a", "gpt-6"]
            .map(|model| json!({ "site": "chatgpt", "model": model, "messages": 2, "images": 1, "failures": 0 }));
        let lines =
            ["\"'=SUM(1,2)\"", "'+1", "'-1", "'\t@a", "gpt-6"].map(|model| format!("chatgpt,{model},2,1,0\n")).concat();
        assert_eq!(table(&rows).unwrap(), format!("site,model,messages,images,failures\n{lines}"));
    }
}
