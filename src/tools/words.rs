//! The words of a name, and lists of them.

/// In lower case and without digits, however they were joined.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, character) in " ".chars().chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && character.is_uppercase()).then_some(' '));
        spaced.push(if character.is_alphabetic() { character } else { ' ' });
    }
    spaced.to_lowercase().split_whitespace().map(str::to_owned).collect()
}

/// `list` has its words between spaces.
pub fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
