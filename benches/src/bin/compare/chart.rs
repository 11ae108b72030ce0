//! A dot for each engine on each workload, on a logarithmic axis of time.

use crate::measure::{ENGINES, Row};

const WIDTH: f64 = 760.0;
const LEFT: f64 = 140.0;
const RIGHT: f64 = WIDTH - 30.0;
const TOP: f64 = 44.0;
const LINE: f64 = 24.0;

pub fn draw(rows: &[Row]) -> String {
    let powers = || {
        rows.iter()
            .flat_map(|row| row.runs)
            .flatten()
            .map(|run| run.seconds.log10())
    };
    let least = powers().fold(0.0, f64::min).floor();
    let most = powers().fold(1.0, f64::max).ceil();
    let x = |power: f64| LEFT + (RIGHT - LEFT) * (power - least) / (most - least);
    let bottom = TOP + LINE * rows.len() as f64;
    let height = bottom + 46.0;

    let mut marks = vec![format!(
        r#"<rect width="{WIDTH}" height="{height}" fill="white"/>"#
    )];
    for (engine, at) in ENGINES.iter().zip(0..) {
        let left = LEFT + 115.0 * f64::from(at);
        marks.push(dot(left, 20.0, engine.colour));
        marks.push(text(left + 10.0, 20.0, "start", engine.title));
    }
    for power in least as i32..=most as i32 {
        let x = x(power.into());
        marks.push(line((x, TOP), (x, bottom)));
        marks.push(text(
            x,
            bottom + 12.0,
            "middle",
            &format!("{} s", 10f64.powi(power)),
        ));
    }
    let caption = "Time of the whole process, loading included; further left is faster";
    marks.push(text((LEFT + RIGHT) / 2.0, bottom + 32.0, "middle", caption));
    for (row, at) in rows.iter().zip(0..) {
        let y = TOP + LINE * (f64::from(at) + 0.5);
        marks.push(text(LEFT - 12.0, y, "end", &row.name));
        marks.push(line((LEFT, y), (RIGHT, y)));
        for (engine, run) in ENGINES.iter().zip(row.runs).rev() {
            marks.extend(run.map(|run| dot(x(run.seconds.log10()), y, engine.colour)));
        }
    }
    let style = r#"font-family="sans-serif" font-size="13""#;
    let size = format!(r#"width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}""#);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" {size} {style}>\n{}\n</svg>\n",
        marks.join("\n")
    )
}

fn dot(x: f64, y: f64, colour: &str) -> String {
    format!(r#"<circle cx="{x:.1}" cy="{y}" r="6" fill="{colour}" stroke="white"/>"#)
}

fn line((x1, y1): (f64, f64), (x2, y2): (f64, f64)) -> String {
    format!(r#"<path d="M{x1:.1} {y1}L{x2:.1} {y2}" stroke="gainsboro"/>"#)
}

fn text(x: f64, y: f64, anchor: &str, words: &str) -> String {
    let words = words.replace('&', "&amp;").replace('<', "&lt;");
    format!(
        r#"<text x="{x:.1}" y="{}" text-anchor="{anchor}">{words}</text>"#,
        y + 4.5
    )
}
