//! Reads a kernel's parameters from its source. Neither API can be relied on to tell them.

use smelta_core::{DType, Result, bail};

use super::Spec;
use crate::prelude::c_type;

/// One parameter of a user's kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Parameter {
    pub name: String,
    pub dtype: DType,
    pub passing: Passing,
}

/// What a kernel does with an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// It is a number.
    Value,
    /// It reads an array.
    Read,
    /// It may write an array too.
    Write,
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

pub(super) fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit()) && text.chars().all(is_word_character)
}

/// The words and marks of C source, without its comments and strings.
fn tokens(mut rest: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        let enclosed = [("//", "\n"), ("/*", "*/"), ("\"", "\"")].into_iter().find(|(open, _)| rest.starts_with(open));
        let length = match enclosed {
            Some((open, close)) => {
                rest[open.len()..].find(close).map_or(rest.len(), |at| open.len() + at + close.len())
            }
            None if is_word_character(first) => rest.find(|next| !is_word_character(next)).unwrap_or(rest.len()),
            None => first.len_utf8(),
        };
        if enclosed.is_none() && !first.is_whitespace() {
            tokens.push(&rest[..length]);
        }
        rest = &rest[length..];
    }
    tokens
}

pub(super) fn parse(spec: &Spec) -> Result<Vec<Parameter>> {
    let (entry, tokens) = (spec.entry.as_str(), tokens(&spec.source));
    let head = ["KERNEL", "void", entry, "("];
    let mut starts = (0..tokens.len()).filter(|&at| tokens[at..].starts_with(&head));
    let list = match (starts.next(), starts.next()) {
        (Some(at), None) => tokens[at + head.len()..].split(|&token| token == ")").next().unwrap_or_default(),
        (None, _) => bail!(InvalidArgument, "kernel `{entry}`: its source has no `KERNEL void {entry}(`"),
        _ => bail!(
            InvalidArgument,
            "kernel `{entry}`: its source declares it twice; let a define stand for a type that varies"
        ),
    };
    let parse_one = |words: &[&str]| match parameter(words, spec) {
        Some(parameter) => Ok(parameter),
        None => bail!(
            InvalidArgument,
            "kernel `{entry}`: the parameter `{}` isn't of the form `GLOBAL const T* name`, `GLOBAL T* name` or `T name`, \
             where T is a type such as f32 or i64, or one of the kernel's defines",
            words.join(" ")
        ),
    };
    list.split(|&token| token == ",").map(parse_one).collect()
}

fn parameter(words: &[&str], spec: &Spec) -> Option<Parameter> {
    let (name, words) = words.split_last().filter(|(name, _)| is_identifier(name))?;
    let (target, pointer) = words.split_at(words.iter().position(|&word| word == "*").unwrap_or(words.len()));
    let mut types = target.iter().filter(|word| !["GLOBAL", "const", "volatile"].contains(word));
    let (Some(&word), None) = (types.next(), types.next()) else { return None };
    let passing = match (pointer, target.contains(&"GLOBAL")) {
        ([], false) => Passing::Value,
        (["*"] | ["*", "const"], true) if target.contains(&"const") => Passing::Read,
        (["*"] | ["*", "const"], true) => Passing::Write,
        _ => return None,
    };
    let dtype = match spec.defines.iter().find(|(name, _)| name == word).map_or(word, |(_, text)| text.trim()) {
        "float" => DType::Float32,
        "double" => DType::Float64,
        "int" => DType::Int32,
        word => DType::ALL.into_iter().find(|&dtype| c_type(dtype) == word)?,
    };
    Some(Parameter { name: (*name).into(), dtype, passing })
}
