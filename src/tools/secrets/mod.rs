//! What a folder or a glob must not send, judged by a file's place, its name and its content.

mod forms;
mod named;
#[cfg(test)]
mod tests;
mod values;

use super::words::is_in;
use regex::bytes::Regex;
use std::borrow::Cow;
use std::path::Path;

/// All that is inside these is private, source code too.
const PRIVATE_FOLDERS: &str = ".ssh .git .hg .svn .bzr .jj .gnupg .pki .aws .azure .oci .kube .docker .gcloud .terraform \
    .terraform.d .password-store .secrets .mozilla .thunderbird .config/gcloud .config/gh .config/op .config/rclone \
    .config/sops .config/google-chrome .config/chromium share/keyrings library/keychains library/cookies";
/// These hold secrets, unless as a module of source code.
const SECRET_FOLDERS: &str = "secret secrets credentials creds passwords private-keys private_keys";
/// With drawings and pictures. Like those of prose, their names tell what they are about, not what they hold.
const CODE_EXTENSIONS: &str = "rs go py pyi js mjs cjs jsx ts mts cts tsx vue svelte astro java kt kts scala groovy gradle \
    clj c h cc cpp cxx hpp hh m mm cs fs swift rb php pl pm lua r jl dart ex exs erl hs ml zig nim sol sh bash zsh fish ps1 \
    bat sql proto graphql tf nix cmake css scss less html htm erb map svg png jpg jpeg webp gif ipynb";
const PROSE_EXTENSIONS: &str = "md mdx rst adoc tex";
const SECRET_EXTENSIONS: &str = "env envrc pem key p8 p12 pfx pk8 pkcs12 jks keystore keytab keychain kdb kdbx ppk gpg ovpn \
    tfstate tfvars netrc npmrc pypirc pgpass s3cfg dockercfg har";
const SECRET_STEMS: &str = "env dotenv envrc netrc npmrc pypirc pgpass shadow cookies wallet logins";
/// Anywhere in a name, alone or as two words.
const SECRET_WORDS: &str = "secret secrets credential credentials creds password passwords passwd passphrase htpasswd \
    kubeconfig apikey apikeys apitoken accesskey accesskeys privatekey privkey masterkey sshkey serviceaccount mnemonic \
    seedphrase recoverycodes backupcodes idrsa iddsa idecdsa ided25519";
const SAMPLE_WORDS: &str = "example sample template tmpl dist schema";

/// How a file's text is read.
#[derive(Clone, Copy, PartialEq)]
enum TextKind {
    /// Full of names and words that are no secrets. A value needs quotes.
    Code,
    /// Such as `secrets.py`, which may load them or list them.
    CodeAboutSecrets,
    Prose,
    /// Anything else, where any word may be a password.
    Settings,
}

impl TextKind {
    fn of(path: &Path) -> Self {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match is_in(CODE_EXTENSIONS, &extension) {
            true if is_in(SECRET_WORDS, &stem(path)) => Self::CodeAboutSecrets,
            true => Self::Code,
            false if is_in(PROSE_EXTENSIONS, &extension) => Self::Prose,
            false => Self::Settings,
        }
    }
}

/// A mention is not enough: there must be a value that could be real.
pub fn holds_secret(path: &Path, text: &str) -> bool {
    let (text, kind) = (text.as_bytes(), TextKind::of(path));
    let lists_keys = is_in(SECRET_WORDS, &stem(path)) || (kind == TextKind::Settings && stem(path) == "keys");
    forms::are_in(text, kind) || named::are_in(text, kind) || (lists_keys && values::has_random_string(text))
}

fn ascii(pattern: &str) -> Regex {
    Regex::new(&format!("(?-u){pattern}")).expect("a valid pattern")
}

fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn lower_case_parts(path: &Path) -> Vec<String> {
    path.iter().map(|part| part.to_string_lossy().to_lowercase()).collect()
}

pub fn is_in_private_folder(path: &Path) -> bool {
    let parts = lower_case_parts(path);
    parts.iter().any(|part| is_in(PRIVATE_FOLDERS, part))
        || parts.windows(2).any(|pair| is_in(PRIVATE_FOLDERS, &pair.join("/")))
}

/// `path` is as the caller would write it, so that the folders above a project do not count.
pub fn is_named_as_secret(path: &Path) -> bool {
    let mut folders = lower_case_parts(path);
    let name = folders.pop().unwrap_or_default();
    let mut pieces = name.trim_start_matches('.').split('.');
    let (stem, extensions) = (pieces.next().unwrap_or_default(), pieces.collect::<Vec<_>>());
    let words: Vec<_> = name.split(|character: char| !character.is_alphanumeric()).collect();
    if TextKind::of(path) != TextKind::Settings || extensions.iter().any(|extension| is_in(SAMPLE_WORDS, extension)) {
        return false;
    }
    let last_word = stem.rsplit(['-', '_', ' ']).next().unwrap_or_default();
    let is_plain = matches!(extensions[..], [] | ["txt"]);
    folders.iter().any(|folder| is_in(SECRET_FOLDERS, folder))
        || is_in(SECRET_STEMS, stem)
        || extensions.iter().any(|extension| is_in(SECRET_EXTENSIONS, extension))
        || words
            .iter()
            .any(|word| is_in(SECRET_WORDS, word.trim_end_matches(|character: char| character.is_ascii_digit())))
        || words.windows(2).any(|pair| is_in(SECRET_WORDS, &pair.concat()))
        || ["secret", "secrets", "credentials", "password"].iter().any(|end| stem.ends_with(end))
        || last_word == "token"
        || (is_plain && is_in("key keys tokens pass pw pwd", last_word))
}
