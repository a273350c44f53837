//! Splits PTX into words, numbers, strings and punctuation.

use super::ast::Number;
use crate::ParseError;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// A name, a directive or an opcode, with any dots in it.
    Word(&'a str),
    Number(Number),
    Text(&'a str),
    Mark(u8),
    End,
}

/// Reads one token at a time, so that megabytes of debug data are never held as tokens.
pub(super) struct Lexer<'a> {
    rest: &'a str,
    pub line: u32,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text.trim_start_matches('\u{feff}'), line: 1 }
    }

    pub fn next(&mut self) -> Result<Token<'a>, ParseError> {
        self.skip_blanks()?;
        let Some(&first) = self.rest.as_bytes().first() else { return Ok(Token::End) };
        match first {
            b'0'..=b'9' => self.number(),
            b'"' => self.text(),
            b'%' | b'.' | b'$' | b'_' | b'a'..=b'z' | b'A'..=b'Z' => Ok(Token::Word(self.word())),
            _ if first.is_ascii_punctuation() => {
                self.advance(1);
                Ok(Token::Mark(first))
            }
            _ => Err(self.error(format!("byte {first:#04x} cannot stand here"))),
        }
    }

    fn error(&self, reason: String) -> ParseError {
        ParseError { ptx_line: self.line, reason }
    }

    fn advance(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        taken
    }

    fn skip_blanks(&mut self) -> Result<(), ParseError> {
        loop {
            let length = match self.rest.as_bytes() {
                [b' ' | b'\t' | b'\r' | b'\n' | 0, ..] => 1,
                [b'/', b'/', ..] => self.rest.find('\n').unwrap_or(self.rest.len()),
                [b'/', b'*', ..] => {
                    self.rest[2..].find("*/").ok_or_else(|| self.error("a comment never ends".into()))? + 4
                }
                _ => return Ok(()),
            };
            self.line += self.advance(length).bytes().filter(|&byte| byte == b'\n').count() as u32;
        }
    }

    fn word(&mut self) -> &'a str {
        let bytes = self.rest.as_bytes();
        let directive = bytes[0] == b'.';
        let mut end = 1;
        loop {
            match bytes[end..] {
                // Inline assembly often leaves out the space in `.reg .b32`.
                [b'.', ..] if directive => break,
                [byte, ..] if byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.') => end += 1,
                [b':', b':', ..] => end += 2,
                _ => break,
            }
        }
        self.advance(end)
    }

    fn text(&mut self) -> Result<Token<'a>, ParseError> {
        let bytes = self.rest.as_bytes();
        let mut end = 1;
        loop {
            match bytes.get(end) {
                Some(b'"') => return Ok(Token::Text(&self.advance(end + 1)[1..end])),
                Some(b'\\') => end += 2,
                Some(b'\n') | None => return Err(self.error("a string never ends".into())),
                Some(_) => end += 1,
            }
        }
    }

    fn number(&mut self) -> Result<Token<'a>, ParseError> {
        let bytes = self.rest.as_bytes();
        let decimal = !bytes.get(1).is_some_and(|byte| b"xXfFdDbB".contains(byte));
        let mut end = 1;
        while let Some(&byte) = bytes.get(end) {
            let exponent_sign = decimal && b"+-".contains(&byte) && b"eE".contains(&bytes[end - 1]);
            if !(byte.is_ascii_alphanumeric() || byte == b'.' || exponent_sign) {
                break;
            }
            end += 1;
        }
        let text = self.advance(end);
        number(text).map(Token::Number).ok_or_else(|| self.error(format!("`{text:.40}` is not a number")))
    }
}

fn number(text: &str) -> Option<Number> {
    let integer = |digits: &str, radix| {
        u64::from_str_radix(digits.trim_end_matches('U'), radix).ok().map(|value| Number::Int(value as i64))
    };
    match text.as_bytes() {
        [b'0', b'f' | b'F', ..] => u32::from_str_radix(&text[2..], 16).ok().map(Number::F32),
        [b'0', b'd' | b'D', ..] => u64::from_str_radix(&text[2..], 16).ok().map(Number::F64),
        [b'0', b'x' | b'X', ..] => integer(&text[2..], 16),
        [b'0', b'b' | b'B', ..] => integer(&text[2..], 2),
        _ if text.contains(['.', 'e', 'E']) => {
            text.parse().ok().map(|value: f64| Number::F64(value.to_bits()))
        }
        [b'0', ..] => integer(text, 8),
        _ => integer(text, 10),
    }
}
