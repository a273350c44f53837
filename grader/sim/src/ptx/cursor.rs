//! One token of look-ahead, and the pieces of grammar that modules and bodies share.

use super::Type;
use super::ast::{Initial, Number, Space, Variable};
use super::lexer::{Lexer, Token};
use crate::ParseError;

/// Braces, brackets and parentheses may nest this deep. Compilers reach about 5.
pub(super) const MAX_NESTING: usize = 64;
/// The largest variable, in bytes.
const MAX_VARIABLE_BYTES: u64 = 1 << 31;

pub(super) type ParseResult<T> = Result<T, ParseError>;

pub(super) struct Cursor<'a> {
    lexer: Lexer<'a>,
    pub token: Token<'a>,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> ParseResult<Self> {
        let mut lexer = Lexer::new(text);
        Ok(Self { token: lexer.next()?, lexer })
    }

    pub fn line(&self) -> u32 {
        self.lexer.line
    }

    pub fn fail<T>(&self, reason: impl Into<String>) -> ParseResult<T> {
        Err(ParseError { ptx_line: self.line(), reason: reason.into() })
    }

    pub fn expected<T>(&self, what: &str) -> ParseResult<T> {
        let found = match self.token {
            Token::Word(word) => format!("`{word:.60}`"),
            Token::Number(_) => "a number".to_owned(),
            Token::Text(_) => "a string".to_owned(),
            Token::Mark(mark) => format!("`{}`", char::from(mark)),
            Token::End => "the end of the text".to_owned(),
        };
        self.fail(format!("expected {what}, found {found}"))
    }

    pub fn bump(&mut self) -> ParseResult<Token<'a>> {
        Ok(std::mem::replace(&mut self.token, self.lexer.next()?))
    }

    pub fn at(&self, mark: u8) -> bool {
        self.token == Token::Mark(mark)
    }

    pub fn eat(&mut self, mark: u8) -> ParseResult<bool> {
        let found = self.at(mark);
        if found {
            self.bump()?;
        }
        Ok(found)
    }

    pub fn expect(&mut self, mark: u8) -> ParseResult<()> {
        if self.eat(mark)? { Ok(()) } else { self.expected(&format!("`{}`", char::from(mark))) }
    }

    pub fn word(&mut self) -> ParseResult<&'a str> {
        let Token::Word(word) = self.token else { return self.expected("a name") };
        self.bump()?;
        Ok(word)
    }

    /// Takes the next word, less its dot, if it is a directive.
    pub fn directive(&mut self) -> ParseResult<Option<&'a str>> {
        match self.token {
            Token::Word(word) if word.starts_with('.') => self.bump().map(|_| Some(&word[1..])),
            _ => Ok(None),
        }
    }

    pub fn number(&mut self) -> ParseResult<Number> {
        let negative = self.eat(b'-')?;
        let Token::Number(number) = self.token else { return self.expected("a number") };
        self.bump()?;
        Ok(match number {
            Number::Int(value) if negative => Number::Int(value.wrapping_neg()),
            Number::F32(bits) if negative => Number::F32(bits ^ 1 << 31),
            Number::F64(bits) if negative => Number::F64(bits ^ 1 << 63),
            positive => positive,
        })
    }

    pub fn integer(&mut self) -> ParseResult<i64> {
        match self.number()? {
            Number::Int(value) => Ok(value),
            _ => self.fail("expected a whole number"),
        }
    }

    pub fn count(&mut self) -> ParseResult<u32> {
        let value = self.integer()?;
        u32::try_from(value).or_else(|_| self.fail(format!("{value} is out of range")))
    }

    /// The sum of any `+ n` and `- n` that follow.
    pub fn offset(&mut self) -> ParseResult<i64> {
        let mut sum = 0i64;
        while self.eat(b'+')? || self.at(b'-') {
            sum = sum.wrapping_add(self.integer()?);
        }
        Ok(sum)
    }

    /// Skips to just after the next `mark`.
    pub fn skip_past(&mut self, mark: u8) -> ParseResult<()> {
        while !self.at(mark) && self.token != Token::End {
            self.bump()?;
        }
        self.expect(mark)
    }

    pub fn skip_line(&mut self, line: u32) -> ParseResult<()> {
        while self.line() == line && self.token != Token::End {
            self.bump()?;
        }
        Ok(())
    }

    /// The variables of one declaration, after its state space. A parameter list declares one at a time.
    pub fn variables(&mut self, space: Space, several: bool) -> ParseResult<Vec<Variable>> {
        let mut ty = None;
        let mut align = None;
        let mut lanes = 1;
        let mut pointer = false;
        while let Some(directive) = self.directive()? {
            match directive {
                // After `.ptr`, the alignment is that of what it points to.
                "align" => align = Some(self.count()?).filter(|_| !pointer).or(align),
                "v2" => lanes = 2,
                "v4" => lanes = 4,
                "ptr" => pointer = true,
                "attribute" => self.skip_past(b')')?,
                "texref" | "surfref" | "samplerref" => ty = Some(Type::B64),
                other => ty = Type::parse(other).or(ty),
            }
        }
        let Some(ty) = ty else { return self.expected("a type") };
        let align = align.unwrap_or(ty.bytes() * lanes);
        if !align.is_power_of_two() || align > 1 << 16 {
            return self.fail(format!("{align} is not an alignment"));
        }
        let mut variables = Vec::new();
        loop {
            let name = self.word()?.to_owned();
            let array = self.at(b'[');
            let mut init = Vec::new();
            let mut bytes = self.extent(ty.bytes() * lanes)?;
            if self.eat(b'=')? {
                self.initializer(&mut init, 0)?;
                bytes = bytes.max((init.len() as u32).saturating_mul(ty.bytes()));
            }
            variables.push(Variable { name, space, ty, bytes, align, array, external: false, init });
            if !(several && self.eat(b',')?) {
                return Ok(variables);
            }
        }
    }

    /// The bytes in an array with the dimensions that follow; 0 if one is left open.
    fn extent(&mut self, element_bytes: u32) -> ParseResult<u32> {
        let mut bytes = u64::from(element_bytes);
        while self.eat(b'[')? {
            bytes *= if self.at(b']') { 0 } else { u64::from(self.count()?) };
            self.expect(b']')?;
            if bytes > MAX_VARIABLE_BYTES {
                return self.fail("a variable is larger than 2 GiB");
            }
        }
        Ok(bytes as u32)
    }

    fn initializer(&mut self, values: &mut Vec<Initial>, depth: usize) -> ParseResult<()> {
        if depth > MAX_NESTING {
            return self.fail("an initial value is nested too deeply");
        }
        if self.eat(b'{')? {
            while !self.eat(b'}')? {
                self.initializer(values, depth + 1)?;
                self.eat(b',')?;
            }
        } else if matches!(self.token, Token::Word(_)) {
            values.push(self.initial_address(None)?);
        } else {
            let number = self.number()?;
            if self.eat(b'(')? {
                values.push(self.initial_address(Some(number.bits(Type::B64).trailing_zeros() / 8 % 8))?);
                self.expect(b')')?;
            } else {
                values.push(Initial::Number(number));
            }
        }
        Ok(())
    }

    fn initial_address(&mut self, byte: Option<u32>) -> ParseResult<Initial> {
        let mut name = self.word()?;
        if self.eat(b'(')? {
            name = self.word()?;
            self.expect(b')')?;
        }
        Ok(Initial::Address { name: name.to_owned(), offset: self.offset()?, byte })
    }
}

/// The state space that a directive declares a variable in.
pub(super) fn space_named(directive: &str) -> Option<Space> {
    match directive {
        "global" => Some(Space::Global),
        "const" => Some(Space::Const),
        "shared" => Some(Space::Shared),
        "local" => Some(Space::Local),
        "param" => Some(Space::Param),
        _ => None,
    }
}
