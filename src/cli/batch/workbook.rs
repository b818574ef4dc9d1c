//! Reading and writing `.xlsx`.

use super::cells::TableRow;
use super::file::{LARGEST_BATCH, unusable};
use super::grid::{Cell, Grid, GridRow, check_size};
use crate::base::failure::Result;
use crate::base::files;
use calamine::{DataRef, Reader, Xlsx};
use rust_xlsxwriter::{Format, Workbook, XlsxError};
use std::io::Cursor;
use std::path::Path;

/// In UTF-16 units, as Excel counts.
pub const LONGEST_CELL: usize = 32_767;
const MOST_UNPACKED_BYTES: u128 = 256 << 20;
const WIDEST_COLUMN_PIXELS: u32 = 480;
/// Between the two days from which workbooks count.
const DAYS_FROM_1900_TO_1904: f64 = 1_462.0;

/// The first sheet that has a header, or else the first.
pub fn read(file: &Path, is_header: &dyn Fn(&TableRow) -> bool) -> Result<Grid> {
    let bytes = files::read(file, LARGEST_BATCH)?;
    let read = || {
        if zip::ZipArchive::new(Cursor::new(&bytes)).ok().and_then(|zip| zip.decompressed_size())
            > Some(MOST_UNPACKED_BYTES)
        {
            return Err(format!("unpacked it has more than {} MiB, which is the limit", MOST_UNPACKED_BYTES >> 20));
        }
        let mut book = Xlsx::new(Cursor::new(bytes.as_slice())).map_err(unreadable)?;
        let mut first = None;
        for sheet in
            book.sheets_metadata().to_vec().into_iter().filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet)
        {
            let rows = rows(&mut book, &sheet.name)?;
            if rows.iter().any(|row| is_header(&row.record())) {
                return Ok(rows);
            }
            first.get_or_insert(rows);
        }
        Ok(first.unwrap_or_default())
    };
    read().map(|rows| Grid { rows, ..Grid::default() }).map_err(|fault| unusable(file, fault))
}

fn unreadable(error: calamine::XlsxError) -> String {
    format!("it cannot be read as a workbook ({error}). Save it as .xlsx with no password, or as CSV")
}

fn rows(book: &mut Xlsx<Cursor<&[u8]>>, sheet: &str) -> Result<Vec<GridRow>, String> {
    let shift = if book.has_1904_epoch() { DAYS_FROM_1900_TO_1904 } else { 0.0 };
    let (mut reader, mut rows) = (book.worksheet_cells_reader(sheet).map_err(unreadable)?, Vec::<GridRow>::new());
    let (mut count, mut bytes) = (0, 0);
    while let Some((found, style)) = reader.next_cell_with_style_id().map_err(unreadable)? {
        let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
        let cell = cell(found.get_value(), format.map_or("General", |format| &format.format_code), shift);
        let (row, column) = (found.get_position().0 as usize, found.get_position().1 as usize);
        if cell == Cell::Empty {
            continue;
        }
        count += (row + 1).saturating_sub(rows.len())
            + (column + 1).saturating_sub(rows.get(row).map_or(0, |row| row.cells.len()));
        // Many cells can share one long text.
        bytes += cell.text().len() as u64;
        check_size(count)
            .and((bytes <= LARGEST_BATCH).then_some(()).ok_or("its text is too long. Split it".to_owned()))?;
        rows.extend((rows.len()..=row).map(|row| GridRow { line: row + 1, cells: Vec::new() }));
        let cells = &mut rows[row].cells;
        cells.resize(cells.len().max(column + 1), Cell::Empty);
        cells[column] = cell;
    }
    Ok(rows)
}

fn cell(found: &DataRef, format: &str, shift: f64) -> Cell {
    let formatted = |value, text| Cell::Formatted { value, format: format.to_owned(), text };
    match found {
        DataRef::Empty => Cell::Empty,
        DataRef::SharedString(text) => Cell::Text((*text).to_owned()),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => Cell::Text(text.clone()),
        DataRef::Error(error) => Cell::Text(error.to_string()),
        DataRef::Bool(flag) => Cell::Json(flag.to_string()),
        DataRef::Int(number) => formatted(*number as f64, number_text(*number as f64, format)),
        DataRef::Float(number) => formatted(*number, number_text(*number, format)),
        DataRef::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let seconds = (time.as_f64() * 86_400.0).round() as i64;
            formatted(time.as_f64(), format!("{:02}:{:02}:{:02}", seconds / 3_600, seconds / 60 % 60, seconds % 60))
        }
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            let text = format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}");
            formatted(time.as_f64() + shift, text.trim_end_matches(" 00:00:00").to_owned())
        }
    }
}

/// The whole number, with what its format adds to its meaning: the zeros of a postcode, or a percent sign.
fn number_text(number: f64, format: &str) -> String {
    // Excel keeps fifteen digits, and the rest is noise.
    let plain = |number: f64| format!("{number:.14e}").parse::<f64>().unwrap_or(number).to_string();
    match format {
        _ if format.ends_with('%') => format!("{}%", plain(number * 100.0)),
        _ if format.chars().all(|digit| digit == '0') && number.fract() == 0.0 && number >= 0.0 => {
            format!("{number:0width$}", width = format.len())
        }
        _ => plain(number),
    }
}

/// Nothing becomes a formula. `header` is the place of the row that names the columns.
pub fn written(rows: &[Vec<Cell>], header: usize) -> Result<Vec<u8>, XlsxError> {
    let mut book = Workbook::new();
    let (sheet, bold) = (book.add_worksheet(), Format::new().set_bold());
    for (cells, row) in rows.iter().zip(0..) {
        for (cell, column) in cells.iter().zip(0..=u16::MAX) {
            let text = cell.text();
            // A number whose every digit a workbook keeps, so not `02900`.
            let is_kept = |number: &f64| {
                number_text(*number, "General") == text || (matches!(cell, Cell::Json(_)) && text.len() <= 15)
            };
            let number = text.parse::<f64>().ok().filter(|number| number.is_finite() && is_kept(number));
            match (cell, number) {
                _ if text.is_empty() => continue,
                _ if row as usize == header => sheet.write_string_with_format(row, column, text, &bold),
                (Cell::Formatted { value, format, .. }, _) => {
                    sheet.write_number_with_format(row, column, *value, &Format::new().set_num_format(format))
                }
                (Cell::Typed(_), Some(number)) => sheet.write_number(row, column, number),
                (Cell::Json(_), _) if matches!(text, "true" | "false") => {
                    sheet.write_boolean(row, column, text == "true")
                }
                (Cell::Json(_), Some(number)) => sheet.write_number(row, column, number),
                _ => sheet.write_string(row, column, text),
            }?;
        }
    }
    sheet.set_freeze_panes(header as u32 + 1, 0)?.set_autofit_max_width(WIDEST_COLUMN_PIXELS).autofit();
    book.save_to_buffer()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_is_read_back_as_it_was() {
        let number =
            |value, format: &str, text: &str| Cell::Formatted { value, format: format.into(), text: text.into() };
        let cells = vec![
            Cell::Text("=1+1".into()),
            Cell::Empty,
            number(2_900.0, "00000", "02900"),
            number(0.07, "0%", "7%"),
            number(46_023.0, "dd/mm/yyyy", "2026-01-01"),
            Cell::Json("true".into()),
        ];
        let typed = ["02900", "12345678901234567890", "1e3", "42"].map(|text| Cell::Typed(text.into())).to_vec();
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, written(&[vec![], vec![], cells.clone(), typed], 1).unwrap()).unwrap();
        let rows = read(file.path(), &|_| false).unwrap().rows;
        assert_eq!((rows[2].line, &rows[2].cells), (3, &cells));
        assert_eq!(rows[3].record().cells, ["02900", "12345678901234567890", "1e3", "42"]);
        assert!(matches!(rows[3].cells[2..], [Cell::Text(_), Cell::Formatted { .. }]));
    }
}
