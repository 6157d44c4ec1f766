//! Categories, and their lists in the JSON of Python, which has `Infinity` and integers of any size.

use serde_json::Value;

/// What sort of value a category is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// A string.
    Text,
    /// A number or a truth, as JSON spells it.
    Literal,
    /// One that JSON lacks, such as an interval or a date. Its text stands in for it.
    Object,
}

/// A value of a categorical column.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Category {
    pub text: String,
    pub form: Form,
}

impl Category {
    /// One that is a string.
    pub fn of_text(text: impl Into<String>) -> Self {
        Self { text: text.into(), form: Form::Text }
    }

    fn to_json(&self) -> String {
        if self.form == Form::Literal { self.text.clone() } else { ascii_json(&self.text.as_str().into()) }
    }
}

/// An array of items that are JSON already, spaced as Python does it.
pub(super) fn json_array(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(", "))
}

pub(super) fn list_to_json(list: &[Category]) -> String {
    json_array(list.iter().map(Category::to_json))
}

/// With escapes for all but ASCII, since Python reads the line in the locale's encoding and splits at U+2028.
pub(super) fn ascii_json(value: &Value) -> String {
    let mut text = String::new();
    for letter in value.to_string().chars() {
        match letter.is_ascii() {
            true => text.push(letter),
            false => text.extend(letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}"))),
        }
    }
    text
}

/// Lists of categories, or nothing for `null`.
pub(super) fn lists_from_json(json: &str) -> serde_json::Result<Option<Vec<Vec<Category>>>> {
    let category = |value: Value| match value {
        Value::String(text) => Category::of_text(text),
        Value::Object(ref literal) if let Some(Value::String(text)) = literal.get("") => {
            Category { text: text.clone(), form: Form::Literal }
        }
        other => Category { text: other.to_string(), form: Form::Literal },
    };
    let lists: Option<Vec<Vec<Value>>> = serde_json::from_str(&with_numbers_wrapped(json))?;
    Ok(lists.map(|lists| lists.into_iter().map(|list| list.into_iter().map(category).collect()).collect()))
}

/// With `{"": "1.5"}` for each number in a list, since the parser would round it, or refuse `Infinity`.
fn with_numbers_wrapped(json: &str) -> String {
    let (mut wrapped, mut rest, mut depth) = (String::new(), json, 0);
    while let Some(first) = rest.chars().next() {
        let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
        let length = match first {
            '"' if strings.next().is_some_and(|string| string.is_ok()) => strings.byte_offset(),
            '-' | '0'..='9' | 'I' => rest.find([',', ']', ' ']).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        depth += i32::from(first == '[') - i32::from(first == ']');
        match depth == 2 && token.parse::<f64>().is_ok() {
            true => wrapped.extend([r#"{"":""#, token, r#""}"#]),
            false => wrapped += token,
        }
    }
    wrapped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_keep_their_spelling() {
        let json =
            r#"[[0.30000000000000004, -Infinity, 123456789012345678901234567890, true], ["\"[1", "Infinity"], []]"#;
        let lists = lists_from_json(json).unwrap().unwrap();
        assert_eq!(lists[1], [Category::of_text("\"[1"), Category::of_text("Infinity")]);
        assert_eq!(json_array(lists.iter().map(|list| list_to_json(list))), json);
        assert!(lists_from_json("[[1, \"a]]").is_err() && lists_from_json("null").unwrap().is_none());
    }
}
