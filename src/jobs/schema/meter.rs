//! Runs the schema library within bounds on its time, its stack, its patterns and the errors that it collects.

use crate::base::excerpt;
use crate::text::json::Size;
use jsonschema::{Keyword, PatternOptions, ValidationError, Validator};
use serde_json::{Map, Value};
use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

const KEYWORD: &str = "x-gpt-tools-meter";
/// The tests are of the bound on steps, and must not depend on how busy the machine is.
const TIME_TO_CHECK: Duration = Duration::from_secs(if cfg!(test) { 120 } else { 10 });
/// A step that looks for errors may keep one, of about 500 bytes.
const MOST_STEPS: usize = 200_000;
const BYTES_FOR_ALL_PATTERNS: usize = 100 << 20;
const LARGEST_PATTERN: usize = 10 << 20;
const LEAST_STACK: usize = 16 << 20;
const STACK_FOR_A_HOP: usize = 4 << 10;
const LARGEST_STACK: usize = 256 << 20;
/// Each applies another schema to the same value.
const HOPS: [&str; 10] = [
    "$ref",
    "$dynamicRef",
    "$recursiveRef",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "dependentSchemas",
    "dependencies",
];

/// A schema with our keyword in every subschema.
#[derive(Default)]
pub struct Metered {
    schema: Value,
    hops: usize,
    patterns: HashSet<String>,
}

pub struct Checker {
    validator: Validator,
    meter: Arc<Meter>,
}

struct Meter {
    deadline: Instant,
    steps: AtomicUsize,
}

/// One subschema's keyword.
struct Step {
    meter: Arc<Meter>,
    cost: usize,
}

impl Metered {
    pub fn new(schema: &Value) -> Self {
        let (mut metered, mut schema) = (Self::default(), schema.clone());
        metered.mark(&mut schema);
        Self { schema, ..metered }
    }

    /// Also goes below unknown keywords, since a reference may lead there.
    fn mark(&mut self, schema: &mut Value) {
        schema.as_array_mut().into_iter().flatten().for_each(|item| self.mark(item));
        let Value::Object(keywords) = schema else { return };
        self.hops += usize::from(HOPS.iter().any(|hop| keywords.contains_key(*hop)));
        for (keyword, value) in keywords.iter_mut() {
            match (keyword.as_str(), value) {
                ("const" | "enum" | "dependentRequired" | "$vocabulary", _) => {}
                ("pattern", Value::String(pattern)) => _ = self.patterns.insert(pattern.clone()),
                (
                    "properties" | "patternProperties" | "$defs" | "definitions" | "dependentSchemas" | "dependencies",
                    Value::Object(named),
                ) => {
                    self.patterns.extend(named.keys().filter(|_| keyword == "patternProperties").cloned());
                    named.values_mut().for_each(|schema| self.mark(schema));
                }
                (_, value) => self.mark(value),
            }
        }
        keywords.insert(KEYWORD.into(), true.into());
    }

    /// `work` checks answers of at most `depth` levels. `None` if it met a bound, and an error if the schema is invalid.
    pub fn run<T: Send + 'static>(
        self,
        depth: usize,
        work: impl FnOnce(&Checker) -> T + Send + 'static,
    ) -> Option<Result<T, String>> {
        let stack =
            Some(LEAST_STACK + self.hops * (depth + 1) * STACK_FOR_A_HOP).filter(|stack| *stack <= LARGEST_STACK)?;
        let (sender, ended) = mpsc::channel();
        let run = move || _ = sender.send(self.compile().map(|checker| work(&checker)));
        std::thread::Builder::new().stack_size(stack).spawn(run).ok()?;
        // A pattern that is being matched cannot be stopped. Its thread ends at its next step.
        ended.recv_timeout(TIME_TO_CHECK).ok()
    }

    fn compile(&self) -> Result<Checker, String> {
        let meter = Arc::new(Meter { deadline: Instant::now() + TIME_TO_CHECK, steps: 0.into() });
        // A pattern is compiled in pieces, around its groups and boundaries, and the limit is for each piece.
        let pieces =
            |pattern: &String| 1 + pattern.matches('(').count() + pattern.to_lowercase().matches("\\b").count();
        let share =
            (BYTES_FOR_ALL_PATTERNS / self.patterns.iter().map(pieces).sum::<usize>().max(1)).min(LARGEST_PATTERN);
        let shared = meter.clone();
        let validator = jsonschema::options()
            .with_pattern_options(PatternOptions::fancy_regex().size_limit(share).dfa_size_limit(share / 5))
            .with_keyword(KEYWORD, move |subschema, _, _| {
                shared.charge(1);
                Ok(Box::new(Step { meter: shared.clone(), cost: cost_of_errors(subschema) }))
            })
            .build(&self.schema);
        let validator = validator.map_err(|error| match error.kind().keyword() {
            "format" | "pattern" => format!("{}, or is too large to compile", describe(&error)),
            _ => describe(&error),
        })?;
        Ok(Checker { validator, meter })
    }
}

/// An error keeps a copy of some keywords' values, and others give an error for each name.
fn cost_of_errors(subschema: &Map<String, Value>) -> usize {
    let copied = ["const", "enum", "not", "pattern", "required", "dependentRequired", "dependencies"];
    let texts = copied.iter().filter_map(|keyword| subschema.get(*keyword)).map(Value::to_string);
    1 + texts.map(|text| Size::of(&text).values / 2 + text.len() / 500).sum::<usize>()
}

fn describe(error: &ValidationError) -> String {
    // The library starts with the whole value, which would leave no room for what is wrong with it.
    let value = excerpt(&error.instance().to_string(), 80);
    let fault = without_meter(&error.masked_with(value).to_string());
    format!("at `{}`, {}", excerpt(error.instance_path().as_str(), 200), excerpt(&fault, 300))
}

fn without_meter(message: &str) -> String {
    message.replace(&format!(",\"{KEYWORD}\":true"), "").replace(&format!("\"{KEYWORD}\":true"), "")
}

impl Checker {
    pub fn fits(&self, answer: &Value) -> bool {
        self.validator.is_valid(answer)
    }

    /// The first few, or the very first where listing them takes too many steps. `None` if that does too.
    pub fn faults(&self, answer: &Value, most: usize) -> Option<Vec<String>> {
        let within_steps = |find: &dyn Fn() -> Vec<String>| {
            self.meter.steps.store(0, Relaxed);
            catch_unwind(AssertUnwindSafe(find)).ok()
        };
        within_steps(&|| self.validator.iter_errors(answer).take(most).map(|error| describe(&error)).collect())
            .or_else(|| within_steps(&|| self.validator.validate(answer).err().iter().map(describe).collect()))
    }
}

impl Meter {
    /// Unwinding is the only way out of the library. Unlike a panic, this prints nothing.
    fn charge(&self, steps: usize) {
        let is_spent = steps > 0 && self.steps.fetch_add(steps, Relaxed) > MOST_STEPS;
        if is_spent || Instant::now() > self.deadline {
            resume_unwind(Box::new(()));
        }
    }
}

impl<'i> Keyword<'i> for Step {
    fn validate(&self, _: &'i Value) -> Result<(), ValidationError<'i>> {
        self.meter.charge(self.cost);
        Ok(())
    }

    /// A plain yes or no keeps nothing, so it costs only time.
    fn is_valid(&self, _: &'i Value) -> bool {
        self.meter.charge(0);
        true
    }
}
