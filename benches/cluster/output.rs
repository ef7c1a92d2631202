//! Tables, printed a row at a time so that a run that is cut short still tells something.

use std::sync::LazyLock;
use std::time::Instant;

static BEGAN: LazyLock<Instant> = LazyLock::new(Instant::now);

pub fn progress(text: &str) {
    let seconds = BEGAN.elapsed().as_secs();
    println!("[{}:{:02}] {text}", seconds / 60, seconds % 60);
}

pub fn heading(text: &str) {
    println!();
    progress(text);
}

pub fn row(label: &str, cells: impl IntoIterator<Item = impl AsRef<str>>) {
    print!("  {label:<42}");
    for cell in cells {
        print!("{:>12}", cell.as_ref());
    }
    println!();
}

pub fn figure(label: &str, value: f64) {
    row(label, [number(value)]);
}

pub fn count(label: &str, value: usize) {
    row(label, [value.to_string()]);
}

/// Each figure, then the first as a multiple of each of the others.
pub fn compare(label: &str, first: f64, others: &[Option<f64>]) {
    let cell = |value: Option<f64>| value.map_or("-".to_owned(), number);
    let ratios = others.iter().map(|other| match other {
        Some(other) if first > 0.0 && first * 2.0 <= *other => {
            format!("1/{}", number(other / first))
        }
        Some(other) if *other > 0.0 => format!("{:.2}x", first / other),
        _ => cell(None),
    });
    let figures = others.iter().copied().map(cell);
    row(
        label,
        [number(first)].into_iter().chain(figures).chain(ratios),
    );
}

pub fn number(value: f64) -> String {
    let decimals = match value {
        _ if value >= 100.0 || value.fract() == 0.0 => 0,
        10.0.. => 1,
        _ => 2,
    };
    format!("{value:.decimals$}")
}
