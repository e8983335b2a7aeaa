//! Text to tokens.

use jobtrace_model::{Bytes, Duration, Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Token {
    Number(f64),
    Text(String),
    Name(String),
    /// An operator, a bracket or a keyword, in its usual spelling.
    Sign(&'static str),
}

/// Each spelling of a sign with the usual one; longer spellings come first.
const SIGNS: [(&str, &str); 22] = [
    ("<=", "<="),
    (">=", ">="),
    ("==", "=="),
    ("!=", "!="),
    ("<>", "!="),
    ("&&", "and"),
    ("||", "or"),
    ("**", "^"),
    ("<", "<"),
    (">", ">"),
    ("=", "=="),
    ("!", "not"),
    ("+", "+"),
    ("-", "-"),
    ("*", "*"),
    ("/", "/"),
    ("^", "^"),
    ("(", "("),
    (")", ")"),
    ("[", "("),
    ("]", ")"),
    (",", ","),
];
const KEYWORDS: [&str; 5] = ["and", "or", "not", "in", "like"];

pub(crate) fn split(text: &str) -> Result<Vec<Token>> {
    let (mut rest, mut tokens) = (text.trim_start(), Vec::new());
    while let Some(first) = rest.chars().next() {
        let span = |keep: fn(char) -> bool| rest.find(|letter| !keep(letter)).unwrap_or(rest.len());
        let (token, length) = match first {
            '"' | '\'' | '`' => {
                let unclosed =
                    || Error::usage(format!("the quote before {} is never closed", Error::quote(&rest[1..])));
                let inside = rest[1..].split_once(first).ok_or_else(unclosed)?.0;
                let token = if first == '`' { Token::Name } else { Token::Text };
                (token(inside.to_owned()), inside.len() + 2)
            }
            // Left to arithmetic, 2024-03-01 would be 2020.
            _ if is_date(rest.as_bytes()) => {
                let length = span(|letter| letter.is_ascii_digit() || "-:TZ.".contains(letter));
                (Token::Text(rest[..length].to_owned()), length)
            }
            '0'..='9' | '.' => number(rest)?,
            _ if first.is_alphabetic() || first == '_' => {
                let word = &rest[..span(|letter| letter.is_alphanumeric() || "_.".contains(letter))];
                (word_token(word), word.len())
            }
            _ => match SIGNS.iter().find(|(spelling, _)| rest.starts_with(spelling)) {
                Some((spelling, sign)) => (Token::Sign(sign), spelling.len()),
                None => return Err(Error::usage(format!("{first:?} has no meaning here"))),
            },
        };
        tokens.push(token);
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

fn is_date(text: &[u8]) -> bool {
    matches!(text, [b'1' | b'2', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b'-', b'0' | b'1', b'0'..=b'9', rest @ ..]
        if !rest.first().is_some_and(u8::is_ascii_digit))
}

fn word_token(word: &str) -> Token {
    match word.to_ascii_lowercase().as_str() {
        "true" => Token::Number(1.0),
        "false" => Token::Number(0.0),
        "unlimited" => Token::Number(f64::INFINITY),
        lower => KEYWORDS
            .into_iter()
            .find(|known| *known == lower)
            .map_or_else(|| Token::Name(word.to_owned()), Token::Sign),
    }
}

/// `1.5`, `1e-3`, `90%`, `1h30m` as seconds, or `16GiB` as MiB.
fn number(text: &str) -> Result<(Token, usize)> {
    let bytes = text.as_bytes();
    let belongs = |at: &usize| match bytes[*at] {
        b'+' | b'-' => matches!(bytes[*at - 1], b'e' | b'E'),
        byte => byte.is_ascii_alphanumeric() || b".%".contains(&byte),
    };
    let word = &text[..(0..bytes.len()).take_while(belongs).count()];
    let percent = || Some(word.strip_suffix('%')?.parse::<f64>().ok()? / 100.0);
    // As in batch systems, `2M` is memory and `2m` is minutes.
    let length = || word.parse().ok().filter(|_| !word.ends_with('M')).map(Duration::to_f64);
    let value =
        word.parse().ok().or_else(percent).or_else(length).or_else(|| word.parse().ok().map(Bytes::to_f64));
    let refuse = || {
        Error::usage(format!(
            "{} is not a number, a duration such as 1h30m or a size such as 16GiB",
            Error::quote(word)
        ))
    };
    Ok((Token::Number(value.ok_or_else(refuse)?), word.len()))
}
