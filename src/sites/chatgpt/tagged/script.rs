//! The statements of a tagged text's program.

use super::brackets::split;
use super::expression;
use super::scope::{NAME, Scope};
use crate::base::pattern;
use regex::Regex;
use std::sync::LazyLock;

static DECLARED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u:\b)(?:const|let|var|function)\s+([A-Za-z0-9_$]+|[\[{][^=\n]*[\]}])"));
static CHANGED: LazyLock<Regex> = LazyLock::new(|| {
    let by_method = r"\.(?:push|unshift|pop|shift|splice|sort|reverse|forEach)\(";
    pattern(&format!(r"([A-Za-z0-9_$]+)(?:{by_method}|(?:\.[A-Za-z0-9_]+|\[[^\]\n]*\])\s*[+-]?=[^=]|\+\+|\s*[+*-]=)"))
});

/// Takes the names that statements declare.
pub fn declare(scope: &mut Scope, statements: &str) {
    for statement in split(statements, b';') {
        DECLARED.captures_iter(statement).for_each(|declared| scope.bind(&declared[1], None));
        match statement.split_once(char::is_whitespace) {
            Some(("const" | "let" | "var", list)) => split(list, b',').into_iter().for_each(|one| assign(scope, one)),
            Some(("function", _)) => {}
            _ => NAME.find_iter(statement).for_each(|name| scope.forget(name.as_str())),
        }
        CHANGED.captures_iter(statement).for_each(|changed| scope.forget(&changed[1]));
    }
}

fn assign(scope: &mut Scope, assignment: &str) {
    let Some((names, code)) = assignment.split_once('=') else { return };
    scope.bind(names, expression::value(code, scope));
    if code.contains("useState(") || scope.depends_on_reader(code) {
        scope.let_reader_change(names);
    }
}
