//! The rules of `docs/architecture.md` that the compiler does not keep.

use crate::harness::files_under;
use regex::regex;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// From the top down.
const LAYERS: [&str; 9] = ["cli", "server", "tools", "jobs", "turn", "sites", "browser", "text", "base"];

/// A module's path, such as `["jobs", "queue"]`.
type Module = Vec<String>;

/// Each file of the product with one of these extensions, without its tests.
fn sources(extensions: &[&str]) -> Vec<(Module, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let read = |file: &Path| {
        let inside = file.strip_prefix(&root).unwrap().with_extension("");
        let module =
            Module::from_iter(inside.iter().map(|name| name.display().to_string()).filter(|name| name != "mod"));
        let text = std::fs::read_to_string(file).unwrap();
        let end = regex!(r"#\[cfg\(test\)\]\s*mod \w+ \{").find(&text).map_or(text.len(), |tests| tests.start());
        (module, text[..end].to_owned())
    };
    let files = files_under(&root).into_iter();
    let files = files.filter(|file| extensions.iter().any(|wanted| file.extension() == Some(wanted.as_ref())));
    let is_test = |module: &Module| module.iter().any(|name| ["tests", "testing", "simulation"].contains(&&**name));
    let sources = Vec::from_iter(files.map(|file| read(&file)).filter(|(module, _)| !is_test(module)));
    assert!(sources.len() > 100, "the sources were not found");
    sources
}

/// Each module, with every path that it names from `crate` or `super`.
fn imports() -> Vec<(Module, Module)> {
    let mut imports = Vec::new();
    for (module, text) in sources(&["rs"]) {
        for found in regex!(r"(crate::|(?:super::)+)((?:\w+::)*)(?:\{([^;]*)\};|(\w+))").captures_iter(&text) {
            let kept = if &found[1] == "crate::" { 0 } else { module.len() - found[1].matches("super").count() };
            let group = regex!(r"::\{[^}]*\}").replace_all(found.get(3).or(found.get(4)).unwrap().as_str(), "");
            for name in group.split(',').map(str::trim).filter(|name| !name.is_empty()) {
                let rest = format!("{}{name}", &found[2]);
                let path = module[..kept].iter().cloned().chain(rest.split("::").map(String::from));
                imports.push((module.clone(), path.collect()));
            }
        }
    }
    imports
}

#[test]
fn imports_point_down_the_layers() {
    let depth = |module: &Module| LAYERS.iter().position(|layer| *layer == module[0]);
    let is_upward = |(from, to): &(Module, Module)| depth(from).zip(depth(to)).is_some_and(|(from, to)| to < from);
    assert_eq!(Vec::from_iter(imports().into_iter().filter(is_upward)), []);
}

#[test]
fn no_modules_of_one_folder_import_each_other() {
    let mut needs = BTreeMap::<String, BTreeSet<String>>::new();
    for (from, to) in imports() {
        let shared = from.iter().zip(&to).take_while(|(one, other)| one == other).count();
        if shared < from.len().min(to.len()) {
            needs.entry(from[..=shared].join("::")).or_default().insert(to[..=shared].join("::"));
        }
    }
    // What needs nothing that is left, or is needed by nothing that is left, is in no cycle.
    while let Some(free) = needs.keys().find(|module| {
        !needs[*module].iter().any(|needed| needs.contains_key(needed))
            || !needs.values().any(|all| all.contains(*module))
    }) {
        needs.remove(&free.clone());
    }
    assert_eq!(Vec::from_iter(needs.keys()), Vec::<&String>::new());
}

#[test]
fn the_layers_that_work_a_site_name_none() {
    let is_general = |module: &Module| ["jobs", "turn", "browser", "text", "base"].contains(&&*module[0]);
    let mut naming = Vec::new();
    for (module, text) in sources(&["rs", "js"]).into_iter().filter(|(module, _)| is_general(module)) {
        let code = text.lines().filter(|line| !regex!(r"^\s*(//|/?\*)").is_match(line));
        let lines = code.filter(|line| regex!(r"(?i)chatgpt|claude|openai|anthropic|prosemirror").is_match(line));
        naming.extend(lines.map(|line| format!("{}: {}", module.join("/"), line.trim())));
    }
    assert_eq!(naming, Vec::<String>::new());
}
