//! The top level of a module: variables, function headers, files and debug sections.

use std::collections::HashMap;

use super::ast::{Function, Space, Unit};
use super::cursor::{Cursor, ParseResult, space_named};
use super::debug_info::{self, Section};
use super::lexer::Token;
use super::{Type, body};
use crate::{ParseError, limits};

struct Parser<'a> {
    cursor: Cursor<'a>,
    unit: Unit,
    globals: HashMap<String, usize>,
    sections: HashMap<&'a str, Section<'a>>,
}

pub(crate) fn parse(text: &str) -> ParseResult<Unit> {
    if text.len() > limits::MAX_PTX_BYTES {
        let reason = format!("the PTX is longer than {} MiB", limits::MAX_PTX_BYTES >> 20);
        return Err(ParseError { ptx_line: 1, reason });
    }
    let mut parser = Parser {
        cursor: Cursor::new(text)?,
        unit: Unit::default(),
        globals: HashMap::new(),
        sections: HashMap::new(),
    };
    if parser.cursor.token != Token::Word(".version") {
        return parser.cursor.expected("`.version`, with which PTX begins");
    }
    while parser.cursor.token != Token::End {
        parser.item()?;
    }
    if let (Some(info), Some(layouts)) =
        (parser.sections.get("debug_info"), parser.sections.get("debug_abbrev"))
    {
        parser.unit.locals = debug_info::local_variables(info, layouts).unwrap_or_default();
    }
    Ok(parser.unit)
}

impl<'a> Parser<'a> {
    fn item(&mut self) -> ParseResult<()> {
        let mut external = false;
        loop {
            let line = self.cursor.line();
            let Some(directive) = self.cursor.directive()? else {
                return self.cursor.expected("a directive");
            };
            match directive {
                "extern" => external = true,
                "visible" | "weak" | "common" => {}
                "version" => return self.cursor.number().map(drop),
                "address_size" if self.cursor.count()? == 64 => return Ok(()),
                "address_size" => return self.cursor.fail("only 64-bit addresses are supported"),
                "target" => return self.target(),
                "file" => return self.file(line),
                "section" => return self.section(),
                "pragma" | "alias" => return self.cursor.skip_past(b';'),
                "entry" | "func" => return self.function(directive == "entry"),
                other => match space_named(other) {
                    Some(Space::Param | Space::Local) | None => {
                        return self.cursor.fail(format!("`.{other:.60}` cannot stand outside a function"));
                    }
                    Some(space) => return self.variables(space, external),
                },
            }
        }
    }

    fn target(&mut self) -> ParseResult<()> {
        loop {
            self.unit.debug |= self.cursor.word()? == "debug";
            if !self.cursor.eat(b',')? {
                return Ok(());
            }
        }
    }

    fn file(&mut self, line: u32) -> ParseResult<()> {
        let number = self.cursor.count()?;
        // Newer versions of clang give the folder first.
        let mut path = std::path::PathBuf::new();
        while let Token::Text(part) = self.cursor.token {
            path.push(unescaped(part));
            self.unit.files.insert(number, path.to_string_lossy().into_owned());
            self.cursor.bump()?;
        }
        if self.cursor.at(b',') { self.cursor.skip_line(line) } else { Ok(()) }
    }

    fn section(&mut self) -> ParseResult<()> {
        let Some(name) = self.cursor.directive()? else { return self.cursor.expected("a section's name") };
        self.cursor.expect(b'{')?;
        let section = self.sections.entry(name).or_default();
        let mut width = 1;
        while !self.cursor.eat(b'}')? {
            match self.cursor.bump()? {
                Token::End => return self.cursor.expected("`}`"),
                Token::Number(number) => section.push(number.bits(Type::B64), width),
                Token::Word(".b8") => width = 1,
                Token::Word(".b16") => width = 2,
                Token::Word(".b32") => width = 4,
                Token::Word(".b64") => width = 8,
                Token::Word(_) if self.cursor.at(b':') => {}
                Token::Word(symbol) => section.push_symbol(symbol, width),
                // The second term of `label + 4` or `end - start` takes no room of its own.
                Token::Mark(b'+' | b'-') => drop(self.cursor.bump()?),
                Token::Mark(_) | Token::Text(_) => {}
            }
        }
        Ok(())
    }

    fn variables(&mut self, space: Space, external: bool) -> ParseResult<()> {
        for mut variable in self.cursor.variables(space, true)? {
            variable.external = external;
            self.globals.insert(variable.name.clone(), self.unit.variables.len());
            self.unit.variables.push(variable);
        }
        self.cursor.expect(b';')
    }

    fn function(&mut self, kernel: bool) -> ParseResult<()> {
        let results = self.parameters()?;
        let name = self.cursor.word()?.to_owned();
        let mut function =
            Function { name, kernel, results, params: self.parameters()?, ..Function::default() };
        while let Some(directive) = self.cursor.directive()? {
            match directive {
                "pragma" => self.cursor.skip_past(b';')?,
                "maxntid" => {
                    function.max_threads = Some(self.dimensions()?.into_iter().fold(1, u32::saturating_mul));
                }
                "reqntid" => function.required_block = Some(self.dimensions()?),
                _ => drop(self.dimensions()?),
            }
        }
        if !self.cursor.eat(b';')? {
            body::parse(&mut self.cursor, &mut function, &mut self.unit.variables, &self.globals)?;
            self.unit.functions.push(function);
        }
        Ok(())
    }

    /// Up to three numbers; those left out are 1.
    fn dimensions(&mut self) -> ParseResult<[u32; 3]> {
        let mut dimensions = [1; 3];
        for dimension in &mut dimensions {
            if matches!(self.cursor.token, Token::Number(_)) {
                *dimension = self.cursor.count()?;
                self.cursor.eat(b',')?;
            }
        }
        Ok(dimensions)
    }

    fn parameters(&mut self) -> ParseResult<Vec<usize>> {
        let first = self.unit.variables.len();
        if self.cursor.eat(b'(')? {
            while !self.cursor.eat(b')')? {
                if self.cursor.token != Token::Word(".param") {
                    return self.cursor.expected("`.param`");
                }
                self.cursor.bump()?;
                self.unit.variables.extend(self.cursor.variables(Space::Param, false)?);
                self.cursor.eat(b',')?;
            }
        }
        Ok((first..self.unit.variables.len()).collect())
    }
}

/// A string in which a backslash stands before three octal digits, or before a character that means itself.
fn unescaped(mut text: &str) -> String {
    let mut bytes = Vec::new();
    while let Some((before, after)) = text.split_once('\\') {
        bytes.extend(before.bytes());
        let octal = after.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok());
        let is_doubled = after.starts_with('\\');
        bytes.extend(octal.or(is_doubled.then_some(b'\\')));
        text = &after[if octal.is_some() { 3 } else { is_doubled.into() }..];
    }
    String::from_utf8_lossy(&[&bytes, text.as_bytes()].concat()).into_owned()
}
