//! Secrets that are known by their form, or by the place that a format gives them.

use super::values::{could_be_password, looks_random};
use super::{TextKind, ascii, lossy};
use base64::prelude::*;
use regex::bytes::Regex;
use std::sync::LazyLock;

/// Each is a secret wherever it stands.
const KEYS: [&str; 12] = [
    r"BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-{4,5}(?:(?:\s|\\[rn])+[A-Za-z0-9+/]{16}|\n\w[\w+/=-]*\n-----END)",
    // The armour itself in base64, at each of its three offsets.
    r"(?:UFJJVkFURSBLRVktLS0t|BSSVZBVEUgS0VZLS0tLS|QUklWQVRFIEtFWS0tLS0)[A-Za-z0-9+/\n]{40}",
    // The first bytes of RSA, PKCS #8, elliptic and OpenSSH private keys, in base64 with no armour.
    r"(?:MII[A-Za-z0-9+/]{3}IBA(?:AK[BC]|DANBgkqhkiG)|MIG[A-Za-z]AgEAMB[AM]G|MHcCAQEEI|MC4CAQAwBQYDK2V|b3BlbnNzaC1rZXktdjE)[A-Za-z0-9+/]{30}",
    r"Private-Lines: \d+\s+[A-Za-z0-9+/]{40}",
    r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    r"BEGIN OpenVPN Static key V1-+\s+[0-9a-f]{32}",
    r#""kty"\s*:[^{}]*"[dk]"\s*:\s*"[\w-]{32}|"[dk]"\s*:\s*"[\w-]{32,}"[^{}]*"kty""#,
    r"<RSAKeyValue>(?s:.)*<D>[A-Za-z0-9+/]{40}",
    // A password file, a cookie jar, and tables of accounts.
    r"(?m)^[\w.-]+:\$(?:[156y]|2[aby]|apr1)\$[\w./$=]{20}",
    r"(?m)^[#\w.-]+\t(?:TRUE|FALSE)\t/\S*\t(?:TRUE|FALSE)\t\d+\t\S+\t\S{16}",
    r#"(?i)\A(?:[\w "]*[,;\t])*"?(?:(?:login_)?user ?(?:name)?|login|e-?mail|access key id)"?[,;\t]"?(?:(?:login_)?password|secret access key)"?(?:[,;\t][^\n]*)?\n\S"#,
    r"(?i)\| *(?:user ?(?:name)?|login|e-?mail) *\| *password *\|[^\n]*\n[ :|-]+\n\|",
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
    r"AIza[\w-]{35}|GOCSPX-[\w-]{24,}|ya29\.[\w-]{40,}",
    r"(?:npm|hf|gsk|r8|shpat|shpss|do[opr]_v1|lin_api|ntn|sbp|glsa|pul)_[A-Za-z0-9]{32,}",
    r"(?:xai|pplx)-[A-Za-z0-9]{40,}",
    r"pypi-AgE[\w-]{50,}|dckr_pat_[\w-]{24,}|hv[sb]\.[\w-]{24,}|dapi[0-9a-f]{32}|ATATT3[\w-]{50,}|tskey-[\w-]{24,}",
    r"SG\.[\w-]{22}\.[\w-]{43}",
    r"\d{8,10}:AA[\w-]{33}\b",
    r"eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}",
    r"Bearer [\w.+/=-]{20,}",
];

/// Each has one group, which is a secret if it looks random.
const TOKEN_PLACES: [&str; 5] = [
    r"://([\w-]{32,})@[\w.-]+",
    r"[?&]sig=([\w%+/]{32,})",
    r"(?i)authorization: \w+ ([\w.-]{32,})",
    r"(?i)cookie: [^\n]*?=([\w%.-]{24,})",
    r#""value"\s*:\s*"([\w%.-]{24,})"[^{}]*"httpOnly""#,
];

/// Each has one group, the password.
const PASSWORD_PLACES: [&str; 7] = [
    r#"://[^\s:/@"'<>]*:([^\s/@"'<>]{3,})@[\w.-]+"#,
    r"(?m)^(?:machine\s+\S+|default)\s+login\s+\S+\s+password\s+(\S+)",
    r"(?m)^[\w.*-]+:(?:\d{4,5}|\*):[\w*-]+:[A-Za-z_][\w.-]*:(\S+)$",
    r#"curl [^\n]*?(?:-u|--user) ["']?[\w.@-]+:([^\s"']+)"#,
    r#"(?:sshpass -p ?|mysql(?:dump)? [^\n]*?-p|ConvertTo-SecureString )["']?([^\s"'-][^\s"']*)"#,
    r#"(?i)(?:auth|credentials?|login)\s*=?\s*\(["'][\w.@-]+["'],\s*["']([^\s"']+)["']\)"#,
    r"(?i)identified by '([^'\n]+)'",
];

/// Room for headers and comments between a key's armour and its body.
const BYTES_BEFORE_BODY: usize = 600;

struct SecretForms {
    keys: Vec<Regex>,
    armour: Regex,
    body_or_end: Regex,
    tokens: Regex,
    token_places: Vec<Regex>,
    password_places: Vec<Regex>,
    basic: Regex,
    kubernetes_kind: Regex,
    kubernetes_data: Regex,
}

static RULES: LazyLock<SecretForms> = LazyLock::new(|| SecretForms {
    keys: KEYS.map(ascii).into(),
    armour: ascii("BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-{4}"),
    body_or_end: ascii("[A-Za-z0-9+/]{40}|-END "),
    tokens: ascii(&format!(r"\b(?:{})", TOKENS.join("|"))),
    token_places: TOKEN_PLACES.map(ascii).into(),
    password_places: PASSWORD_PLACES.map(ascii).into(),
    basic: ascii("Basic ([A-Za-z0-9+/]{12,}=*)"),
    kubernetes_kind: ascii(r"(?m)^kind: Secret$"),
    kubernetes_data: ascii(r#"(?m)^(?:data|stringData):\n +[\w.-]+: +["']?[\w|]"#),
});

pub fn are_in(text: &[u8], kind: TextKind) -> bool {
    let is_placed = |places: &[Regex], is_secret: &dyn Fn(&str) -> bool| {
        let mut found = places.iter().flat_map(|place| place.captures_iter(text));
        found.any(|found| !lossy(&found[0]).contains("example") && is_secret(&lossy(&found[1])))
    };
    let is_sign_in = |encoded: &str| {
        let pair = BASE64_STANDARD.decode(encoded).unwrap_or_default();
        lossy(&pair).split_once(':').is_some_and(|(_, password)| could_be_password(password, kind))
    };
    RULES.keys.iter().any(|key| key.is_match(text))
        || RULES.armour.find_iter(text).any(|armour| starts_with_body(&text[armour.end()..]))
        || RULES.tokens.find_iter(text).any(|found| is_issued(&lossy(found.as_bytes())))
        || is_placed(&RULES.token_places, &looks_random)
        || is_placed(&RULES.password_places, &|password| could_be_password(password, kind))
        || is_placed(std::slice::from_ref(&RULES.basic), &is_sign_in)
        || (kind != TextKind::Prose && RULES.kubernetes_kind.is_match(text) && RULES.kubernetes_data.is_match(text))
}

fn starts_with_body(text: &[u8]) -> bool {
    let found = RULES.body_or_end.find(&text[..text.len().min(BYTES_BEFORE_BODY)]);
    found.is_some_and(|found| looks_random(&lossy(found.as_bytes())))
}

/// An AWS key's id has capitals and few digits.
fn is_issued(token: &str) -> bool {
    let is_key_id = token.starts_with("AKIA") || token.starts_with("ASIA");
    looks_random(token) || (is_key_id && !super::values::is_stand_in(token))
}
