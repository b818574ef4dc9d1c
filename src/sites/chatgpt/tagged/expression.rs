//! Works out the simple expressions of a tagged text: literals, paths into them, arithmetic and comparisons.
//! Anything else, such as a call of the program's own functions, has no value.

use super::brackets::{closing_bracket, outline, split};
use super::parse::DEEPEST;
use super::scope::Scope;
use serde_json::{Map, Value};

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 6] =
    [&["||", "??"], &["&&"], &["===", "!==", "==", "!="], &["<=", ">=", "<", ">"], &["+", "-"], &["*", "/", "%"]];

pub fn value(code: &str, scope: &Scope) -> Option<Value> {
    Expression { scope, depth: 0 }.value(code)
}

pub fn is_true(value: &Value) -> bool {
    !(value.is_null() || *value == false || value.as_f64() == Some(0.0) || value == "")
}

/// A value as it stands in a text. Only strings, numbers and lists of them can.
pub fn shown(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.as_f64()?.to_string()),
        Value::Array(values) => values.iter().map(shown).collect(),
        Value::Null | Value::Bool(_) => Some(String::new()),
        Value::Object(_) => None,
    }
}

fn number(number: f64) -> Option<Value> {
    let is_whole = number.fract() == 0.0 && number.abs() < 1e15;
    number.is_finite().then(|| if is_whole { (number as i64).into() } else { number.into() })
}

struct Expression<'a> {
    scope: &'a Scope,
    depth: usize,
}

impl Expression<'_> {
    fn value(&self, code: &str) -> Option<Value> {
        let code = code.trim();
        self.scope.spend(code.len()).filter(|()| self.depth < DEEPEST)?;
        if let Ok(literal) = serde_json::from_str(code) {
            return Some(literal);
        }
        let (inner, outline) = (Self { depth: self.depth + 1, ..*self }, outline(code));
        let choice = outline.replace("??", "__").replace("?.", "__");
        if let Some(question) = choice.find('?') {
            let mut open = 0;
            let (colon, _) =
                choice.match_indices(['?', ':']).skip_while(|(at, _)| *at < question).find(|(_, mark)| {
                    open += if *mark == "?" { 1 } else { -1 };
                    open == 0
                })?;
            let holds = is_true(&inner.value(&code[..question])?);
            return inner.value(if holds { &code[question + 1..colon] } else { &code[colon + 1..] });
        }
        let ends_operand = |c: char| c.is_ascii_alphanumeric() || "_$)]}\"'`".contains(c);
        let loosest = OPERATORS.iter().find_map(|level| {
            let at_place = |at| Some((at, *level.iter().find(|operator| outline[at..].starts_with(**operator))?));
            (1..outline.len()).filter_map(at_place).rfind(|(at, _)| outline[..*at].trim_end().ends_with(ends_operand))
        });
        match (loosest, code.strip_prefix('!'), code.strip_prefix('-')) {
            (Some((at, operator)), ..) => inner.operation(&code[..at], operator, &code[at + operator.len()..]),
            (_, Some(operand), _) => Some((!is_true(&inner.value(operand)?)).into()),
            (.., Some(operand)) => number(-inner.value(operand)?.as_f64()?),
            _ => inner.operand(code, &outline),
        }
    }

    fn operation(&self, left: &str, operator: &str, right: &str) -> Option<Value> {
        let left = self.value(left)?;
        match (operator, is_true(&left)) {
            ("||", true) | ("&&", false) => return Some(left),
            ("??", _) if !left.is_null() => return Some(left),
            ("||" | "&&" | "??", _) => return self.value(right),
            _ => {}
        }
        let right = self.value(right)?;
        let are_alike = std::mem::discriminant(&left) == std::mem::discriminant(&right);
        let is_text = |value: &Value| value.is_string() || value.is_number();
        match (operator, left.as_f64().zip(right.as_f64())) {
            ("===" | "!==" | "==" | "!=", numbers) if are_alike || operator.len() == 3 => {
                Some((numbers.map_or(left == right, |(a, b)| a == b) == operator.starts_with('=')).into())
            }
            ("+", None) if is_text(&left) && is_text(&right) => Some((shown(&left)? + &shown(&right)?).into()),
            ("<", Some((a, b))) | (">", Some((b, a))) => Some((a < b).into()),
            ("<=", Some((a, b))) | (">=", Some((b, a))) => Some((a <= b).into()),
            ("+", Some((a, b))) => number(a + b),
            ("-", Some((a, b))) => number(a - b),
            ("*", Some((a, b))) => number(a * b),
            ("/", Some((a, b))) => number(a / b),
            ("%", Some((a, b))) => number(a % b),
            _ => None,
        }
    }

    fn operand(&self, code: &str, outline: &str) -> Option<Value> {
        let last = outline.chars().next_back()?;
        let Some(opening) = [(')', '('), (']', '['), ('}', '{')].iter().find(|(closing, _)| *closing == last) else {
            return match (last, outline.rfind('.')) {
                ('"' | '\'', None) if code.starts_with(last) => json5::from_str::<String>(code).ok().map(Value::from),
                ('`', None) => self.template(code.strip_prefix('`')?.strip_suffix('`')?),
                _ if code.starts_with(|c: char| c.is_ascii_digit() || c == '.') => number(code.parse().ok()?),
                (_, Some(dot)) => member(&self.value(code[..dot].trim_end_matches('?'))?, &code[dot + 1..].into()),
                _ => self.scope.get(code),
            };
        };
        let start = outline.rfind(opening.1)?;
        let (before, inside) = (code[..start].trim(), &code[start + 1..code.len() - 1]);
        match (before, last) {
            ("", ')') => self.value(inside),
            ("", ']') => split(inside, b',').into_iter().map(|item| self.value(item)).collect(),
            ("", _) => self.record(inside),
            (_, ']') => member(&self.value(before)?, &self.value(inside)?),
            (_, ')') => self.call(before, self.value(inside)?),
            _ => None,
        }
    }

    fn record(&self, fields: &str) -> Option<Value> {
        let field = |field: &str| {
            let (key, code) = outline(field).find(':').map_or((field, field), |at| (&field[..at], &field[at + 1..]));
            let is_name = key.trim().chars().all(|c| c.is_alphanumeric() || "_$".contains(c));
            let key = if is_name { key.trim().to_owned() } else { self.value(key)?.as_str()?.to_owned() };
            Some((key, self.value(code)?))
        };
        split(fields, b',').into_iter().map(field).collect::<Option<Map<_, _>>>().map(Value::Object)
    }

    fn template(&self, mut rest: &str) -> Option<Value> {
        (!rest.contains('\\')).then_some(())?;
        let mut text = String::new();
        while let Some(at) = rest.find("${") {
            let end = at + 1 + closing_bracket(&rest[at + 1..])?;
            text = text + &rest[..at] + &shown(&self.value(&rest[at + 2..end - 1])?)?;
            rest = &rest[end..];
        }
        Some((text + rest).into())
    }

    fn call(&self, function: &str, argument: Value) -> Option<Value> {
        match function.rsplit_once('.').unwrap_or(("", function)) {
            // What the reader can change starts as this.
            (_, "useState") => Some(vec![argument].into()),
            ("", "Number") => number(shown(&argument)?.parse().ok()?),
            ("Math", "round") => number((argument.as_f64()? + 0.5).floor()),
            (list, "includes") => Some(self.value(list)?.as_array()?.contains(&argument).into()),
            (list, "join") => {
                let items = self.value(list)?.as_array()?.iter().map(shown).collect::<Option<Vec<_>>>()?;
                self.scope.spend(items.len() * argument.as_str()?.len())?;
                Some(items.join(argument.as_str()?).into())
            }
            (amount, "toFixed") => {
                let (amount, digits) = (self.value(amount)?.as_f64()?, argument.as_u64().filter(|n| *n <= 20)?);
                // JavaScript rounds an exact half away from zero.
                let is_half = (amount * f64::from(2 << digits)).abs() % 2.0 == 1.0;
                Some(
                    format!("{:.*}", digits as usize, if is_half { amount * (1.0 + f64::EPSILON) } else { amount })
                        .into(),
                )
            }
            _ => None,
        }
    }
}

fn member(whole: &Value, key: &Value) -> Option<Value> {
    match whole {
        Value::Array(items) if key == "length" => Some(items.len().into()),
        Value::Array(items) => items.get(key.as_u64()? as usize).cloned(),
        Value::Object(_) => Some(whole[shown(key)?].clone()),
        _ => None,
    }
}
