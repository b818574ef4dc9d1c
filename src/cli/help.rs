//! The examples and hints that `--help` prints below a command's options.

pub const MAIN: &str = "\
To begin:
  gpt-tools setup
  gpt-tools ask \"What changed in the latest SQLite release?\" --search

`gpt-tools COMMAND --help` describes a command. Settings are in ~/.gpt-tools/config.json5.";

pub const ASK: &str = "\
Examples:
  gpt-tools ask \"What changed in the latest SQLite release?\" --search
  git diff | gpt-tools ask \"Review this change\" --stdin --model claude
  gpt-tools ask \"Make it shorter\" --continue last

Only the answer goes to standard output. Its id, the model and any warnings go to standard error.";

pub const CONSENSUS: &str = "\
Example:
  gpt-tools consensus \"Is this design sound?\" --file design.md --model chatgpt --model claude:opus";

pub const RESEARCH: &str = "\
Example:
  gpt-tools research \"Compare the embedded databases for Rust\" --output report.md

Each run counts against your plan's research allowance. After Ctrl-C, the same command collects the report.";

pub const IMAGE: &str = "\
Examples:
  gpt-tools image \"A fox logo, flat vector\" --name fox --aspect-ratio 1:1
  gpt-tools image \"Rounder ears\" --continue last";

pub const BATCH: &str = "\
Examples:
  gpt-tools batch questions.csv
      Asks each row's `query`, and saves the answers in questions.csv.answers/.
  gpt-tools batch companies.csv --template \"Who founded {Company}?\"
      Writes companies.answers.csv, with an answer beside each row.";

pub const COMPLETIONS: &str = "\
Example:
  source <(gpt-tools completions bash)";

pub const WAITING_FOR_CLIENT: &str = "gpt-tools is waiting for an MCP client on standard input. \
    Press Ctrl-C to end it. `gpt-tools --help` lists the commands.";
