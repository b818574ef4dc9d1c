//! What a folder or a glob must not send, judged by a file's place, its name and its content.

mod content;
#[cfg(test)]
mod tests;

pub use content::holds_secret;

use std::path::Path;

/// All that is inside these is private, source code too.
const PRIVATE_FOLDERS: &str = ".ssh .git .hg .svn .bzr .jj .gnupg .pki .aws .azure .oci .kube .docker .gcloud .terraform \
    .terraform.d .password-store .secrets .mozilla .thunderbird .config/gcloud .config/gh .config/op .config/rclone \
    .config/sops .config/google-chrome .config/chromium share/keyrings library/keychains library/cookies";
/// These hold secrets, unless as a module of source code.
const SECRET_FOLDERS: &str = "secret secrets credentials creds passwords private-keys private_keys";
/// Code, prose and drawings. Their names tell what they are about, not what they hold.
const SOURCE_EXTENSIONS: &str = "rs go py pyi js mjs cjs jsx ts mts cts tsx vue svelte astro java kt kts scala groovy gradle \
    clj c h cc cpp cxx hpp hh m mm cs fs swift rb php pl pm lua r jl dart ex exs erl hs ml zig nim sol sh bash zsh fish ps1 \
    bat sql proto graphql tf nix cmake css scss less html htm erb md mdx rst adoc tex map svg png jpg jpeg webp gif ipynb";
const SECRET_EXTENSIONS: &str = "env envrc pem key p8 p12 pfx pk8 pkcs12 jks keystore keytab keychain kdb kdbx ppk gpg ovpn \
    tfstate tfvars netrc npmrc pypirc pgpass s3cfg dockercfg har";
const SECRET_STEMS: &str = "env dotenv envrc netrc npmrc pypirc pgpass shadow cookies wallet logins";
/// Anywhere in a name, alone or as two words.
const SECRET_WORDS: &str = "secret secrets credential credentials creds password passwords passwd passphrase htpasswd \
    kubeconfig apikey apikeys apitoken accesskey accesskeys privatekey privkey masterkey sshkey serviceaccount mnemonic \
    seedphrase recoverycodes backupcodes idrsa iddsa idecdsa ided25519";
const SAMPLE_WORDS: &str = "example sample template tmpl dist schema";

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn lower_case_parts(path: &Path) -> Vec<String> {
    path.iter().map(|part| part.to_string_lossy().to_lowercase()).collect()
}

fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| is_in(SOURCE_EXTENSIONS, &extension.to_string_lossy().to_lowercase()))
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
    if is_source(path) || extensions.iter().any(|extension| is_in(SAMPLE_WORDS, extension)) {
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
