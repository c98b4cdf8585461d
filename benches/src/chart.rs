//! Draws the field tables as a bar chart.

use std::fmt::Write;

use serde_json::Value;

use crate::Result;

// Mid tones on a clear background have enough contrast on both light and dark pages.
const INK: &str = "#768390";
const SERIES: [(&str, &str); 2] = [("multiply", "#2f81f7"), ("square", "#d9730d")];
const WIDTH: f64 = 760.0;
const LEFT: f64 = 130.0;
const TOP: f64 = 72.0;
const ROW: f64 = 36.0;
const BAR: f64 = 13.0;

/// The SVG for the figures that `run --json` saved.
pub fn draw(figures: &Value) -> Result<String> {
    let [multiply, square] = SERIES.map(|(name, _)| ratios(figures, name));
    let (multiply, square) = (multiply?, square?);
    if !(multiply.iter().map(|row| row.0)).eq(square.iter().map(|row| row.0)) {
        return Err("the tables `multiply` and `square` have different fields".into());
    }
    let all = multiply.iter().chain(&square).map(|row| row.1);
    let unit = (WIDTH - LEFT - 56.0) / all.fold(1.0, f64::max);
    let bottom = TOP + ROW * multiply.len() as f64;
    let device = figures["device"].as_str().ok_or("no device is named")?;
    let title = escape(&format!("Speed over sppark on {device}"));

    let mut svg = String::new();
    writeln!(
        svg,
        r#"<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{WIDTH}" viewBox="0 0 {WIDTH} {}" font-family="system-ui, sans-serif" font-size="13" fill="{INK}">"#,
        bottom + 24.0
    )?;
    writeln!(svg, "<title>{title}</title>")?;
    writeln!(
        svg,
        r#"<text x="{LEFT}" y="22" font-size="16" font-weight="600">{title}</text>"#
    )?;
    for (index, ((name, colour), rows)) in SERIES.iter().zip([&multiply, &square]).enumerate() {
        let key = LEFT + 100.0 * index as f64;
        writeln!(
            svg,
            r#"<rect x="{key}" y="38" width="{BAR}" height="{BAR}" fill="{colour}"/>"#
        )?;
        writeln!(svg, r#"<text x="{}" y="49">{name}</text>"#, key + 19.0)?;
        for (row, (_, ratio)) in rows.iter().enumerate() {
            let (y, length) = (
                TOP + ROW * row as f64 + (BAR + 1.0) * index as f64,
                ratio * unit,
            );
            writeln!(
                svg,
                r#"<rect x="{LEFT}" y="{y}" width="{length:.1}" height="{BAR}" fill="{colour}"/><text x="{:.1}" y="{}" font-size="12">{ratio:.2}×</text>"#,
                LEFT + length.max(unit) + 6.0,
                y + 11.0
            )?;
        }
    }
    for (row, (field, _)) in multiply.iter().enumerate() {
        let (x, y, field) = (LEFT - 10.0, TOP + ROW * row as f64 + 18.0, escape(field));
        writeln!(
            svg,
            r#"<text x="{x}" y="{y}" text-anchor="end">{field}</text>"#
        )?;
    }
    let (x, top, label) = (LEFT + unit, TOP - 8.0, bottom + 14.0);
    writeln!(
        svg,
        r#"<path d="M{x:.1} {top}V{bottom}" stroke="{INK}" stroke-width="1.5" stroke-dasharray="4 3"/><text x="{x:.1}" y="{label}" text-anchor="middle">sppark</text>"#
    )?;
    Ok(svg + "</svg>\n")
}

fn ratios<'a>(figures: &'a Value, table: &str) -> Result<Vec<(&'a str, f64)>> {
    let missing = || format!("no whole table `{table}`: save one with `run fields --json FILE`");
    let row = |row: &'a Value| row["Field"].as_str().zip(row["Over sppark"].as_f64());
    let rows = figures["tables"][table].as_array();
    let rows: Option<_> = rows.and_then(|rows| rows.iter().map(row).collect());
    Ok(rows.ok_or_else(missing)?)
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn bars_are_in_proportion_and_start_at_zero() {
        let table = |ratio: f64| json!([{ "Field": "a<b", "Over sppark": ratio }]);
        let tables = json!({ "multiply": table(1.0), "square": table(2.0) });
        let svg = draw(&json!({ "device": "GPU", "tables": tables })).unwrap();
        for part in [r#"width="287.0""#, r#"width="574.0""#, "2.00×", "a&lt;b"] {
            assert!(svg.contains(part), "{part} in {svg}");
        }
    }

    #[test]
    fn a_missing_figure_is_refused() {
        let tables = json!({ "multiply": [{ "Field": "a", "Over sppark": null }] });
        let error = draw(&json!({ "device": "GPU", "tables": tables })).unwrap_err();
        assert!(error.to_string().contains("`multiply`"));
    }
}
