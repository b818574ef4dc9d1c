//! The person's sheet with the answers beside it, in any of the formats.

use super::memory::RowAnswer;
use crate::base::failure::{Code, Result};
use crate::cli::batch::file::Format;
use crate::cli::batch::grid::{Cell, Grid};
use crate::cli::batch::table::key;
use crate::cli::batch::workbook::{self, LONGEST_CELL};
use indexmap::IndexMap;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

pub struct SheetLayout {
    pub format: Format,
    /// Its place among the rows.
    pub header: usize,
    /// Those of the answer's fields that get a column each. With none, the whole answer gets one.
    fields: Vec<String>,
    is_json: bool,
}

/// What stands beside a row.
pub enum Filling<'a> {
    Nothing,
    Answer(&'a RowAnswer),
    Error(String),
}

impl SheetLayout {
    pub fn new(format: Format, header: usize, schema: Option<&Map<String, Value>>) -> Self {
        let fields = schema.and_then(|schema| schema.get("properties")?.as_object()).into_iter().flat_map(Map::keys);
        Self { format, header, fields: fields.cloned().collect(), is_json: schema.is_some() }
    }

    /// `fillings` has one for each row below the header.
    pub fn written<'a>(&self, grid: &Grid, fillings: impl Iterator<Item = Filling<'a>>) -> Result<Vec<u8>> {
        let width = grid.rows[self.header].cells.len();
        let mut rows = Vec::from_iter(grid.rows.iter().map(|row| row.cells.clone()));
        let added = [self.headings(&rows[self.header])].into_iter().chain(fillings.map(|filling| self.cells(filling)));
        for (cells, added) in rows[self.header..].iter_mut().zip(added) {
            cells.resize(width, Cell::Empty);
            cells.extend(added);
        }
        let cannot = |error: &dyn std::error::Error| {
            Code::WriteFailed.because(format!("The sheet cannot be written in that format: {error}."))
        };
        match self.format {
            Format::Workbook => workbook::written(&rows, self.header).map_err(|error| cannot(&error)),
            Format::Csv | Format::Tsv => self.table(&rows, grid).map_err(|error| cannot(&error)),
            Format::JsonLines => {
                Ok(String::from_iter(objects(&rows[self.header..]).map(|object| object + "\n")).into())
            }
            Format::Json => Ok(format!("[\n{}\n]\n", Vec::from_iter(objects(&rows[self.header..])).join(",\n")).into()),
        }
    }

    /// None takes the name of a column that is there.
    fn headings(&self, own: &[Cell]) -> Vec<Cell> {
        let mut taken = Vec::from_iter(own.iter().map(|cell| key(cell.text())));
        let whole = self.fields.is_empty().then_some("answer");
        let free = |name: &str| {
            let names = (1..).map(|number| if number == 1 { name.to_owned() } else { format!("{name}_{number}") });
            let free = { names }.find(|name| !taken.contains(&key(name))).unwrap_or_default();
            taken.push(key(&free));
            Cell::Text(free)
        };
        self.fields.iter().map(String::as_str).chain(whole).chain(["sources", "model", "error"]).map(free).collect()
    }

    fn cells(&self, filling: Filling) -> Vec<Cell> {
        let (null, count) = (|| Cell::Json("null".into()), self.fields.len().max(1));
        let (mut cells, error) = match filling {
            Filling::Nothing => (vec![null(); count + 2], None),
            Filling::Error(error) => (vec![null(); count + 2], Some(error)),
            Filling::Answer(answer) => {
                let sources = match self.has_values() {
                    true => Cell::Json(json!(answer.sources).to_string()),
                    false => Cell::Text(answer.sources.join("\n")),
                };
                let mut cells =
                    [self.answer_cells(&answer.text), vec![sources, Cell::Text(answer.model.clone())]].concat();
                let was_cut =
                    self.format == Format::Workbook && cells.iter_mut().fold(false, |any, cell| cut_to_fit(cell) | any);
                (
                    cells,
                    was_cut.then(|| {
                        format!(
                            "The answer is too long for a cell, and is cut. `gpt-tools jobs {}` has all of it.",
                            answer.id
                        )
                    }),
                )
            }
        };
        cells.push(error.map_or_else(null, |error| Cell::Text(crate::base::excerpt(&error, 2_000))));
        cells
    }

    fn answer_cells(&self, text: &str) -> Vec<Cell> {
        let of_json = |value: &RawValue| match serde_json::from_str::<Vec<String>>(value.get()) {
            Ok(texts) if !self.has_values() && texts.iter().all(|text| !text.contains(';')) => {
                Cell::Text(texts.join("; "))
            }
            _ => Cell::of_json(value),
        };
        let Some(whole) = serde_json::from_str::<&RawValue>(text).ok().filter(|_| self.is_json) else {
            return vec![Cell::Text(text.to_owned())];
        };
        match serde_json::from_str::<IndexMap<String, &RawValue>>(whole.get()) {
            Ok(found) if !self.fields.is_empty() => {
                self.fields.iter().map(|field| of_json(found.get(field).copied().unwrap_or(RawValue::NULL))).collect()
            }
            // A schema can name fields and still allow what is no object.
            _ => [of_json(whole)].into_iter().chain(self.fields.iter().skip(1).map(|_| Cell::Empty)).collect(),
        }
    }

    fn has_values(&self) -> bool {
        matches!(self.format, Format::Json | Format::JsonLines)
    }

    fn table(&self, rows: &[Vec<Cell>], grid: &Grid) -> csv::Result<Vec<u8>> {
        let own = grid.separator.filter(|separator| *separator != '\t');
        let separator = if self.format == Format::Tsv { '\t' } else { own.unwrap_or(',') };
        let states_it = grid.states_separator && self.format == Format::Csv;
        let first_line = if states_it { format!("sep={separator}\n") } else { String::new() };
        let mut writer =
            csv::WriterBuilder::new().delimiter(separator as u8).flexible(true).from_writer(first_line.into_bytes());
        let text =
            |cell: &Cell| if let Cell::Text(text) = cell { never_a_formula(text) } else { cell.text().to_owned() };
        rows.iter().try_for_each(|cells| writer.write_record(cells.iter().map(text)))?;
        writer.flush()?;
        // Without the mark, Excel reads another encoding. Other programs stumble over it, so it is there only if needed.
        let mark = if writer.get_ref().is_ascii() { "" } else { "\u{feff}" };
        Ok([mark.as_bytes(), writer.get_ref()].concat())
    }
}

/// A spreadsheet would run a text that looks like a formula.
pub fn never_a_formula(text: &str) -> String {
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text.to_owned() }
}

/// True if it was too long for a workbook.
fn cut_to_fit(cell: &mut Cell) -> bool {
    let mut units = 0;
    let end = cell.text().find(|character: char| {
        units += character.len_utf16();
        units > LONGEST_CELL
    });
    end.inspect(|end| *cell = Cell::Text(cell.text()[..*end].to_owned())).is_some()
}

/// One for each row below the first, which has the keys.
fn objects(rows: &[Vec<Cell>]) -> impl Iterator<Item = String> {
    let mut keys = Vec::<String>::new();
    for (cell, column) in rows[0].iter().zip(1..) {
        let is_free = !cell.text().is_empty() && !keys.iter().any(|key| key == cell.text());
        keys.push(if is_free { cell.text().to_owned() } else { format!("{}_{column}", cell.text()) });
    }
    let has_gaps = rows[0].iter().all(|cell| !matches!(cell, Cell::Typed(_)));
    rows[1..].iter().filter(|cells| cells.iter().any(|cell| !cell.text().is_empty())).map(move |cells| {
        let value = |cell: &Cell| match cell {
            Cell::Empty if has_gaps => None,
            Cell::Json(json) => Some(json.clone()),
            Cell::Formatted { text, .. } if serde_json::from_str::<f64>(text).is_ok() => Some(text.clone()),
            other => Some(json!(other.text()).to_string()),
        };
        let members = keys.iter().zip(cells).filter_map(|(key, cell)| Some(format!("{}:{}", json!(key), value(cell)?)));
        format!("{{{}}}", Vec::from_iter(members).join(","))
    })
}
