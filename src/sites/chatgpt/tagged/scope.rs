//! The names that a tagged text's program declares, with the values of those that are plain data.

use crate::base::pattern;
use regex::Regex;
use serde_json::Value;
use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::LazyLock;

pub static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z_$][A-Za-z0-9_$]*"));

#[derive(Clone)]
pub struct Scope {
    /// As JSON, which makes a value's size known and limits its depth. `None` if we cannot work it out.
    values: HashMap<String, Option<Rc<str>>>,
    /// The names whose values the reader can change.
    choices: HashSet<String>,
    /// How many more bytes may be read or written. Loops and values could otherwise grow without end.
    budget: Rc<Cell<usize>>,
}

impl Scope {
    pub fn new(budget: usize) -> Self {
        Self { values: HashMap::new(), choices: HashSet::new(), budget: Rc::new(budget.into()) }
    }

    pub fn spend(&self, bytes: usize) -> Option<()> {
        let left = self.budget.get().checked_sub(bytes + 10);
        self.budget.set(left.unwrap_or_default());
        left.map(drop)
    }

    pub fn let_reader_change(&mut self, names: &str) {
        self.choices.extend(NAME.find_iter(names).map(|name| name.as_str().to_owned()));
    }

    pub fn forget(&mut self, name: &str) {
        self.values.get_mut(name).map(Option::take);
    }

    /// Gives a value to a name, or its items to the names in `[a, b]` or `{a, b}`.
    pub fn bind(&mut self, names: &str, value: Option<Value>) {
        let is_simple = !names.contains([':', '.', '=']) && names.matches(['[', '{']).count() < 2;
        for (at, name) in NAME.find_iter(names).map(|name| name.as_str()).enumerate() {
            let item = value.as_ref().filter(|_| is_simple).and_then(|value| match names.trim_start().as_bytes()[0] {
                b'[' => value.as_array().map(|_| &value[at]),
                b'{' => value.as_object().map(|_| &value[name]),
                _ => Some(value),
            });
            let json = item.map(Value::to_string).filter(|json| self.spend(json.len()).is_some());
            self.values.insert(name.to_owned(), json.map(Rc::from));
        }
    }

    pub fn get(&self, name: &str) -> Option<Value> {
        let json = self.values.get(name)?.as_deref()?;
        self.spend(json.len())?;
        serde_json::from_str(json).ok()
    }

    pub fn names(&self) -> usize {
        self.values.len()
    }

    /// Whether `code` speaks of a name of the program, or of a search result's data.
    pub fn is_used_by(&self, code: &str) -> bool {
        let is_result = |name: &str| name.strip_prefix("turn").is_some_and(|id| id.starts_with(char::is_numeric));
        NAME.find_iter(code).any(|name| self.values.contains_key(name.as_str()) || is_result(name.as_str()))
    }

    pub fn depends_on_reader(&self, code: &str) -> bool {
        NAME.find_iter(code).any(|name| self.choices.contains(name.as_str()))
    }

    pub fn has_choices(&self) -> bool {
        !self.choices.is_empty()
    }
}
