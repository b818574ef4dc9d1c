//! A question with `{Column}` in it, and the row of a sheet that names those columns.

use crate::base::excerpt;
use crate::base::failure::{Result, bad_input};
use crate::cli::batch::cells::TableRow;
use crate::cli::batch::grid::GridRow;
use crate::cli::batch::table::key;

pub struct Template(Vec<TemplatePiece>);

enum TemplatePiece {
    Words(String),
    Placeholder(String),
}

impl Template {
    pub fn parse(mut text: &str) -> Result<Self> {
        let mut pieces = Vec::new();
        while let Some(at) = text.find(['{', '}']) {
            let (words, rest) = text.split_at(at);
            let name =
                rest.strip_prefix('{').and_then(|rest| rest.split_once('}')).filter(|(name, _)| !name.contains('{'));
            pieces.push(TemplatePiece::Words(words.to_owned()));
            let (piece, after) = match name {
                _ if rest.starts_with("{{") || rest.starts_with("}}") => {
                    (TemplatePiece::Words(rest[..1].to_owned()), &rest[2..])
                }
                Some((name, after)) => (TemplatePiece::Placeholder(name.trim().to_owned()), after),
                None => {
                    return Err(bad_input(format!(
                        "The template has a lone brace at \"{}\". {DOUBLE}",
                        excerpt(rest, 30)
                    )));
                }
            };
            pieces.push(piece);
            text = after;
        }
        pieces.push(TemplatePiece::Words(text.to_owned()));
        Some(Self(pieces)).filter(|template| template.names().next().is_some()).ok_or_else(|| {
            bad_input("The template has no placeholder, so every row would ask the same. Put a column's name in braces, as in {Company}.")
        })
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter_map(|piece| if let TemplatePiece::Placeholder(name) = piece { Some(name.as_str()) } else { None })
    }

    pub fn is_header(&self, record: &TableRow) -> bool {
        self.names().all(|name| !columns_named(record, name).is_empty())
    }

    /// The place of the header among `rows`, and the column of each placeholder.
    pub fn locate(&self, rows: &[GridRow]) -> Result<(usize, Vec<usize>), String> {
        let Some(at) = rows.iter().position(|row| self.is_header(&row.record())) else {
            return Err(self.no_header(rows));
        };
        let column = |name| match columns_named(&rows[at].record(), name)[..] {
            [only] => Ok(only),
            _ => Err(format!("several columns are named `{name}`. Rename one")),
        };
        Ok((at, self.names().map(column).collect::<Result<_, _>>()?))
    }

    fn no_header(&self, rows: &[GridRow]) -> String {
        let known = |record: &TableRow| self.names().filter(|name| !columns_named(record, name).is_empty()).count();
        let likeliest =
            rows.iter().rev().map(GridRow::record).max_by_key(|record| (known(record), record.filled().count()));
        let Some(header) = likeliest.filter(|header| header.filled().next().is_some()) else {
            return "it is empty".into();
        };
        let unknown = Vec::from_iter(self.names().filter(|name| columns_named(&header, name).is_empty())).join("}, {");
        let columns = excerpt(&Vec::from_iter(header.filled().map(|(_, name)| name)).join(", "), 500);
        format!(
            "no column is named {{{}}}. Its columns are: {columns}. {}",
            excerpt(&unknown, 200),
            DOUBLE.trim_end_matches('.')
        )
    }

    /// The row's question, or the name of a placeholder that it has no value for. A value is never filled in itself.
    pub fn fill(&self, row: &GridRow, columns: &[usize]) -> Result<String, &str> {
        let mut values = columns.iter().map(|column| row.cells.get(*column).map_or("", |cell| cell.text().trim()));
        let text = self.0.iter().map(|piece| match piece {
            TemplatePiece::Words(words) => Ok(words.as_str()),
            TemplatePiece::Placeholder(name) => values.next().filter(|value| !value.is_empty()).ok_or(name.as_str()),
        });
        text.collect()
    }
}

const DOUBLE: &str = "For a brace that is meant as text, write two.";

/// In any case, unless the very spelling is there.
fn columns_named(record: &TableRow, name: &str) -> Vec<usize> {
    let (wanted, mut exact, mut alike) = (key(name), Vec::new(), Vec::new());
    for (column, header) in record.filled().filter(|(_, header)| key(header) == wanted) {
        if header == name { &mut exact } else { &mut alike }.push(column - 1);
    }
    if exact.is_empty() { alike } else { exact }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::batch::grid::Cell;

    fn rows(lines: &[&str]) -> Vec<GridRow> {
        let row =
            |line: &&str| GridRow { line: 1, cells: line.split(',').map(|text| Cell::Typed(text.into())).collect() };
        lines.iter().map(row).collect()
    }

    #[test]
    fn placeholders_match_in_any_case_and_values_stay_text() {
        let template = Template::parse("{{\"a\": {company}}} in { Post Code }?").unwrap();
        let rows = rows(&["Company list", "POST_CODE,x, Company ", "02900,, {Post Code} ", "1,x,"]);
        let (header, columns) = template.locate(&rows).unwrap();
        assert_eq!(
            (header, template.fill(&rows[2], &columns).unwrap().as_str()),
            (1, "{\"a\": {Post Code}} in 02900?")
        );
        assert_eq!(template.fill(&rows[3], &columns), Err("company"));
    }

    #[test]
    fn what_cannot_be_filled_is_named() {
        let fault = |text, lines| Template::parse(text).unwrap().locate(&rows(lines)).unwrap_err();
        assert!(
            fault("{A} {Cty}", &["Title", "A,City", "1,2"])
                .starts_with("no column is named {Cty}. Its columns are: A, City.")
        );
        assert!(fault("{ab}", &["Ab,AB"]).contains("several columns"));
        assert!(["none", "{a", "a}", "{{a}}"].iter().all(|text| Template::parse(text).is_err()));
    }
}
