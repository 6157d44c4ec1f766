//! Keeps the manual's tables of parameters the same as the code's. `SMELTA_UPDATE_DOCS=1 cargo test` rewrites them.

use std::fmt::Write;

use super::table::{Role, SUPPORTED, UNSUPPORTED};
use super::value::Range;

const MARK: &str = "<!-- A test writes what follows. -->\n";

fn tables() -> String {
    let listed = |words: &str| words.split_whitespace().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(", ");
    let mut text = String::new();
    for (role, title) in [
        (Role::Trees, "Trees"),
        (Role::Bins, "Bins"),
        (Role::Run, "Devices and speed"),
        (Role::Files, "Reading files"),
        (Role::Command, "The command"),
        (Role::Idle, "Accepted, with no effect"),
    ] {
        _ = writeln!(text, "\n### {title}\n\n| Name | Default | Range | Aliases |\n|---|---|---|---|");
        for each in SUPPORTED.iter().filter(|each| each.role == role) {
            let range = if matches!(each.range, Range::Any) { String::new() } else { each.range.to_string() };
            let range = range.trim_start_matches("finite and ");
            _ = writeln!(text, "| `{}` | {} | {range} | {} |", each.name, listed(each.default), listed(each.aliases));
        }
    }
    let names: Vec<_> = UNSUPPORTED.iter().map(|&(name, ..)| name).collect();
    text + &format!("\n### Refused where they would have an effect\n\n{}.\n", listed(&names.join(" ")))
}

#[test]
fn the_manual_lists_every_parameter() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/lightgbm.md");
    let page = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let (prose, listed) = page.split_once(MARK).unwrap();
    if std::env::var_os("SMELTA_UPDATE_DOCS").is_some() {
        return std::fs::write(path, [prose, MARK, &tables()].concat()).unwrap();
    }
    assert!(listed == tables(), "docs/lightgbm.md is out of date: run this test with SMELTA_UPDATE_DOCS=1");
}
