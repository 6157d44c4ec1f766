//! The `smelta` command.

fn main() {}
