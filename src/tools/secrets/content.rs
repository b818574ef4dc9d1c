//! Keys and credentials in a file's text. A mention is not enough: there must be a value that could be real.

use super::{is_in, is_source};
use base64::prelude::*;
use regex::bytes::{Captures, Regex};
use std::path::Path;
use std::sync::LazyLock;

/// Each is a secret wherever it stands.
const KEYS: [&str; 9] = [
    // The body must follow, on the next lines or in the same string.
    r"BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-{4,5}(?:[^-]|-[^-]){0,200}?[A-Za-z0-9+/]{40}",
    // The first bytes of RSA, PKCS #8, elliptic and OpenSSH private keys, in base64 with no armour.
    r"(?:MII[A-Za-z0-9+/]{3}IBA(?:AK[BC]|DANBgkqhkiG)|MIG[A-Za-z]AgEAMB[AM]G|MHcCAQEEI|MC4CAQAwBQYDK2V|b3BlbnNzaC1rZXktdjE)[A-Za-z0-9+/]{30}",
    r"Private-Lines: \d+\s+[A-Za-z0-9+/]{40}",
    r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    r"BEGIN OpenVPN Static key V1-+\s+[0-9a-f]{32}",
    r#""kty"\s*:[^{}]*"[dk]"\s*:\s*"[\w-]{32}|"[dk]"\s*:\s*"[\w-]{32,}"[^{}]*"kty""#,
    // A password file, a cookie jar and a password manager's export.
    r"(?m)^[\w.-]+:\$(?:[156y]|2[aby]|apr1)\$[\w./$=]{20}",
    r"(?m)^[#\w.-]+\t(?:TRUE|FALSE)\t/\S*\t(?:TRUE|FALSE)\t\d+\t\S+\t\S{16}",
    r"(?i)\A[^\n(){}=]*\b(?:username|login_username|user name|access key id)\W{1,3}(?:password|login_password|secret access key)\W[^\n]*\n?\S",
];

/// The forms that issuers give their tokens.
const TOKENS: [&str; 16] = [
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"(?:gh[pousr]_|github_pat_)\w{30,}",
    r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}",
    r"sk-(?:ant-|proj-|svcacct-|admin-|or-)[\w-]{20,}|sk-[A-Za-z0-9]{32,}",
    r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{20,}",
    r"(?:xox[abeoprs]|xapp)-\d[\w-]{18,}",
    r"hooks\.slack\.com/services/[\w/]{30,}",
    r"discord(?:app)?\.com/api/webhooks/\d+/[\w-]{40,}",
    r"AIza[\w-]{35}\b|GOCSPX-[\w-]{24,}|ya29\.[\w-]{40,}",
    r"(?:npm|hf|gsk|r8|shpat|shpss|do[opr]_v1|lin_api|ntn|sbp|glsa|pul)_[A-Za-z0-9]{32,}",
    r"(?:xai|pplx)-[A-Za-z0-9]{40,}",
    r"pypi-AgE[\w-]{50,}|dckr_pat_[\w-]{24,}|hv[sb]\.[\w-]{24,}|dapi[0-9a-f]{32}|ATATT3[\w-]{50,}|tskey-[\w-]{24,}",
    r"SG\.[\w-]{22}\.[\w-]{43}",
    r"\d{8,10}:AA[\w-]{33}\b",
    r"eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}",
    r"(?:Bearer|Basic) [\w.+/=-]{20,}",
];

/// Where a password stands by a format's own rule. Each has one group, the password.
const PASSWORD_PLACES: [&str; 4] = [
    r#"://[^\s:/@"'<>]*:([^\s/@"'<>]{3,})@[\w.-]+"#,
    r"(?m)^(?:machine\s+\S+|default)\s+login\s+\S+\s+password\s+(\S+)",
    r"(?m)^[\w.*-]+:(?:\d{4,5}|\*):[\w*-]+:[A-Za-z_][\w.-]*:(\S+)$",
    r"(?i)<(?:password|passphrase|secret|api_?key|token)>([^<\s]+)</",
];

const ASSIGNMENT: &str = r#"(?i)(?:(?<password>passw(?:or)?d|passphrase|[_.-]pass|pwd)|secret|token|credentials?|[_"]auth|(?:api|access|secret|private|account|master|signing|encryption|license|app|auth)[_. -]?key(?:_base|-data)?)(?:["']\]?)?(?:: ?&?\w+ )?(?<sign>[ \t]*(?::=|=>|[:=])[ \t]*|" value=)(?<quote>["'`])?(?<value>[^\s"'`,;]{4,200})(?<end>["'`,;]|[ \t]+#|[ \t]*(?m:$))"#;

/// Parts of a value that stands in for a secret.
const STAND_INS: &str = "example sample dummy fake placeholder changeme change_me change-me your redacted xxxx **** ... \
    abcdef 123456 0000000 ${ {{ $( %( %s #{ {} <";
/// Whole values that are settings, types or the defaults of a manual.
const NO_PASSWORDS: &str = "true false null none nil yes required optional string str text password passwd pass pwd secret \
    token test admin root user guest postgres mysql redis foo bar baz write read inherit";

struct Rules {
    keys: Vec<Regex>,
    tokens: Regex,
    password_places: Vec<Regex>,
    assignment: Regex,
    encoded_armour: Regex,
}

static RULES: LazyLock<Rules> = LazyLock::new(|| {
    let ascii = |pattern: &str| Regex::new(&format!("(?-u){pattern}")).expect("a valid pattern");
    Rules {
        keys: KEYS.map(ascii).into(),
        tokens: ascii(&format!(r"\b(?:{})", TOKENS.join("|"))),
        password_places: PASSWORD_PLACES.map(ascii).into(),
        assignment: ascii(ASSIGNMENT),
        encoded_armour: ascii("LS0tLS1CRUdJTi[A-Za-z0-9+/]{30}"),
    }
});

pub fn holds_secret(path: &Path, text: &str) -> bool {
    let (text, is_source) = (text.as_bytes(), is_source(path));
    let is_private_key = |armour| BASE64_STANDARD.decode(armour).is_ok_and(|line| lossy(&line).contains("PRIVATE"));
    let is_placed_password = |found: Captures| {
        let password = found.iter().flatten().last().map(|group| lossy(group.as_bytes())).unwrap_or_default();
        !lossy(&found[0]).contains("example") && could_be_password(&password, is_source)
    };
    RULES.keys.iter().any(|key| key.is_match(text))
        || RULES.encoded_armour.find_iter(text).any(|found| is_private_key(found.as_bytes()))
        || RULES.tokens.find_iter(text).any(|found| looks_random(&lossy(found.as_bytes())))
        || RULES.password_places.iter().any(|place| place.captures_iter(text).any(is_placed_password))
        || RULES.assignment.captures_iter(text).any(|found| assigns_secret(&found, is_source))
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn assigns_secret(found: &Captures, is_source: bool) -> bool {
    let value = lossy(&found["value"]);
    let is_literal = match found.name("quote") {
        Some(quote) => quote.as_bytes() == &found["end"],
        // In code, only a shell's `NAME=value` needs no quotes.
        None => (!is_source || &found["sign"] == b"=") && !value.contains(['(', '[', '{']),
    };
    is_literal
        && match found.name("password") {
            Some(_) => could_be_password(&value, is_source),
            None if is_source => value.len() >= 16 && looks_random(&value),
            None => value.len() >= 8 && mixes_letters_and_digits(&value) && !is_stand_in(&value),
        }
}

/// In settings, any word may be one. Code is full of words, so there it needs a digit too.
fn could_be_password(value: &str, is_source: bool) -> bool {
    let is_label =
        !value.is_ascii() || (value.starts_with(char::is_uppercase) && value.chars().all(char::is_alphabetic));
    !is_stand_in(value)
        && match is_source {
            true => value.len() >= 7 && mixes_letters_and_digits(value),
            false => mixes_letters_and_digits(value) || (value.len() >= 6 && !is_label),
        }
}

fn is_stand_in(value: &str) -> bool {
    let lower_case = value.to_lowercase();
    let is_version = value
        .split_once('.')
        .is_some_and(|(major, _)| major.trim_start_matches(['^', '>', '=', 'v']).parse::<u8>().is_ok());
    let is_variable =
        value.contains('_') && value.chars().all(|character| character.is_ascii_uppercase() || character == '_');
    value.starts_with(['$', '%', '/', '~', '.', '{', '[', '\\', '*'])
        || value.contains("://")
        || is_version
        || is_variable
        || is_in(NO_PASSWORDS, &lower_case)
        || STAND_INS.split(' ').any(|part| lower_case.contains(part))
}

fn mixes_letters_and_digits(value: &str) -> bool {
    value.contains(|character: char| character.is_ascii_digit()) && value.contains(char::is_alphabetic)
}

/// Words and names seldom change between small letters, capitals and digits.
fn looks_random(value: &str) -> bool {
    let kinds: Vec<_> = value.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte >> 5).collect();
    let changes = kinds.windows(2).filter(|pair| pair[0] != pair[1]).count();
    let is_key_id = value.starts_with("AKIA") || value.starts_with("ASIA");
    !is_stand_in(value)
        && (is_key_id || changes * 5 >= kinds.len() * if mixes_letters_and_digits(value) { 1 } else { 2 })
}
