//! The figures of a run, as Markdown, JSON and CSV.

use std::fmt::{self, Display};

use serde_json::{Map, Value, json};

use crate::Result;

#[derive(Clone)]
pub enum Cell {
    Text(String),
    /// A figure, and how many decimals to show.
    Number(f64, usize),
    /// Not measured.
    Empty,
}

impl Cell {
    pub fn maybe(figure: Option<f64>, decimals: usize) -> Self {
        figure.map_or(Self::Empty, |figure| Self::Number(figure, decimals))
    }

    fn json(&self) -> Value {
        match self {
            Self::Text(text) => json!(text),
            Self::Number(figure, _) => json!(figure),
            Self::Empty => Value::Null,
        }
    }
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

impl Display for Cell {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => out.write_str(text),
            Self::Number(figure, decimals) => write!(out, "{figure:.decimals$}"),
            Self::Empty => Ok(()),
        }
    }
}

/// The first cell of each row names it.
pub struct Table {
    name: &'static str,
    title: String,
    columns: Vec<String>,
    rows: Vec<Vec<Cell>>,
}

impl Table {
    pub fn new(name: &'static str, title: impl Into<String>, columns: &[&str]) -> Self {
        Self {
            name,
            title: title.into(),
            columns: columns.iter().map(|&column| column.into()).collect(),
            rows: vec![],
        }
    }

    /// Adds a row. Cells missing at its end are empty.
    pub fn push(&mut self, cells: impl Into<Vec<Cell>>) {
        let mut cells = cells.into();
        cells.resize(self.columns.len(), Cell::Empty);
        self.rows.push(cells);
    }
}

impl Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let text = |row: &Vec<Cell>| row.iter().map(Cell::to_string).collect();
        let mut lines: Vec<Vec<String>> = self.rows.iter().map(text).collect();
        lines.insert(0, self.columns.clone());
        let width = |column: usize| lines.iter().map(|line| line[column].len()).max();
        let widths: Vec<_> = (0..self.columns.len()).filter_map(width).collect();
        lines.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
        writeln!(out, "### {}\n", self.title)?;
        for line in lines {
            for (cell, width) in line.iter().zip(&widths) {
                write!(out, "| {cell:width$} ")?;
            }
            writeln!(out, "|")?;
        }
        Ok(())
    }
}

pub struct Report {
    device: String,
    tables: Vec<Table>,
    /// Wrong answers and failed builds. Any one makes the run fail.
    pub faults: Vec<String>,
}

impl Report {
    pub fn new(device: String) -> Self {
        Self {
            device,
            tables: vec![],
            faults: vec![],
        }
    }

    /// Prints `table` at once, so that a run cut short keeps what it had.
    pub fn add(&mut self, table: Table) {
        if !table.rows.is_empty() {
            println!("{table}");
            self.tables.push(table);
        }
    }

    /// `{"device": .., "faults": [..], "tables": {NAME: [{COLUMN: CELL, ..}, ..], ..}}`
    pub fn json(&self) -> Value {
        let table = |table: &Table| {
            let row = |cells: &Vec<Cell>| {
                let names = table.columns.iter().cloned();
                Value::Object(names.zip(cells.iter().map(Cell::json)).collect())
            };
            (table.name.to_owned(), table.rows.iter().map(row).collect())
        };
        let tables: Map<_, _> = self.tables.iter().map(table).collect();
        json!({ "device": self.device, "faults": self.faults, "tables": tables })
    }

    /// One line for each cell.
    pub fn csv(&self) -> Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(vec![]);
        writer.write_record(["device", "table", "row", "column", "value"])?;
        for table in &self.tables {
            for row in &table.rows {
                for (column, cell) in table.columns.iter().zip(row).skip(1) {
                    let (row, cell) = (row[0].to_string(), cell.to_string());
                    writer.write_record([&self.device, table.name, &row, column, &cell])?;
                }
            }
        }
        Ok(writer.into_inner()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_three_formats_hold_the_same_figures() {
        let mut table = Table::new("rates", "Rates", &["Field", "G/s", "Note"]);
        table.push(["a, b".into(), Cell::Number(1.26, 1)]);
        assert_eq!(
            table.to_string(),
            "### Rates\n\n| Field | G/s | Note |\n| ----- | --- | ---- |\n| a, b  | 1.3 |      |\n"
        );
        let mut report = Report::new("GPU".into());
        report.add(table);
        let row = json!({ "Field": "a, b", "G/s": 1.26, "Note": null });
        assert_eq!(report.json()["tables"]["rates"], json!([row]));
        let csv = String::from_utf8(report.csv().unwrap()).unwrap();
        assert_eq!(csv.lines().nth(1), Some("GPU,rates,\"a, b\",G/s,1.3"));
    }
}
