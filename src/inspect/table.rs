//! Lines text up in columns.

/// A longer cell does not widen its column, and pushes only the rest of its own row to the right.
const WIDEST: usize = 60;

/// `rows`, which have the same number of cells, each on a line that starts with `indent`.
pub(crate) fn table(indent: &str, rows: Vec<Vec<String>>) -> String {
    let columns = 0..rows.first().map_or(0, Vec::len);
    let width = |at: usize| rows.iter().map(|row| row[at].chars().count().min(WIDEST)).max();
    let widths: Vec<usize> = columns.filter_map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  "));
        format!("{indent}{}\n", cells.collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}
