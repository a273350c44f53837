//! A function's body. Registers and variables are resolved here, where their scopes are known.

use std::collections::HashMap;

use super::Type;
use super::ast::{Function, Instruction, Location, Number, Operand, Position, Variable};
use super::cursor::{Cursor, MAX_NESTING, ParseResult, space_named};
use super::lexer::Token;

#[derive(Default)]
struct Scope<'a> {
    id: usize,
    names: HashMap<&'a str, Operand>,
    /// Declarations like `%r<40>`. Their registers are numbered only when first mentioned.
    families: HashMap<&'a str, (u32, Type)>,
    variables: HashMap<String, usize>,
}

struct Body<'a, 'p> {
    cursor: &'p mut Cursor<'a>,
    function: &'p mut Function,
    variables: &'p mut Vec<Variable>,
    globals: &'p HashMap<String, usize>,
    scope: Scope<'a>,
    outer: Vec<Scope<'a>>,
}

/// Reads from the opening brace to the closing one.
pub(super) fn parse(
    cursor: &mut Cursor,
    function: &mut Function,
    variables: &mut Vec<Variable>,
    globals: &HashMap<String, usize>,
) -> ParseResult<()> {
    cursor.expect(b'{')?;
    function.scopes.push(0);
    let parameters = function.params.iter().chain(&function.results);
    let named = parameters.map(|&index| (variables[index].name.clone(), index)).collect();
    let scope = Scope { variables: named, ..Scope::default() };
    let mut body = Body { cursor, function, variables, globals, scope, outer: Vec::new() };
    loop {
        if body.cursor.eat(b'}')? {
            let Some(outer) = body.outer.pop() else { return Ok(()) };
            body.scope = outer;
        } else {
            body.statement()?;
        }
    }
}

impl<'a> Body<'a, '_> {
    fn statement(&mut self) -> ParseResult<()> {
        if self.cursor.eat(b';')? {
            return Ok(());
        }
        if self.cursor.eat(b'{')? {
            return self.open_scope();
        }
        if let Some(directive) = self.cursor.directive()? {
            return self.declaration(directive);
        }
        let guard = if self.cursor.eat(b'@')? { Some(self.term(0)?) } else { None };
        let name = self.cursor.word()?;
        if self.cursor.eat(b':')? {
            return self.label(name);
        }
        let instruction = Instruction {
            name: name.to_owned(),
            guard,
            operands: self.operands(b';', 0)?,
            scope: self.scope.id,
            locations_before: self.function.locations.len(),
        };
        self.function.instructions.push(instruction);
        Ok(())
    }

    fn open_scope(&mut self) -> ParseResult<()> {
        if self.outer.len() >= MAX_NESTING {
            return self.cursor.fail("braces are nested too deeply");
        }
        let inner = Scope { id: self.function.scopes.len(), ..Scope::default() };
        self.function.scopes.push(self.scope.id);
        self.outer.push(std::mem::replace(&mut self.scope, inner));
        Ok(())
    }

    fn label(&mut self, name: &str) -> ParseResult<()> {
        if self.cursor.token != Token::Word(".branchtargets") {
            self.function.labels.insert((self.scope.id, name.to_owned()), self.function.instructions.len());
            return Ok(());
        }
        self.cursor.bump()?;
        let mut targets = Vec::new();
        while !self.cursor.eat(b';')? {
            targets.push(self.cursor.word()?.to_owned());
            self.cursor.eat(b',')?;
        }
        self.function.tables.insert(name.to_owned(), targets);
        Ok(())
    }

    fn declaration(&mut self, directive: &str) -> ParseResult<()> {
        match (directive, space_named(directive)) {
            ("loc", _) => self.location(),
            ("reg", _) => self.registers(),
            ("pragma", _) => {
                if self.cursor.bump()? == Token::Text("nounroll") {
                    self.function.not_unrolled.push(self.function.instructions.len());
                }
                self.cursor.skip_past(b';')
            }
            ("callprototype" | "calltargets", _) => self.cursor.skip_past(b';'),
            (_, Some(space)) => {
                for variable in self.cursor.variables(space, true)? {
                    self.scope.variables.insert(variable.name.clone(), self.variables.len());
                    self.variables.push(variable);
                }
                self.cursor.expect(b';')
            }
            _ => self.cursor.fail(format!("`.{directive:.60}` cannot stand in a function")),
        }
    }

    fn position(&mut self) -> ParseResult<Position> {
        Ok((self.cursor.count()?, self.cursor.count()?, self.cursor.count()?))
    }

    fn location(&mut self) -> ParseResult<()> {
        let mut location = Location { at: self.position()?, inlined_at: None };
        while self.cursor.eat(b',')? {
            if self.cursor.word()? == "inlined_at" {
                location.inlined_at = Some(self.position()?);
            } else {
                self.cursor.word()?;
                self.cursor.offset()?;
            }
        }
        self.function.locations.push(location);
        Ok(())
    }

    fn registers(&mut self) -> ParseResult<()> {
        let mut ty = None;
        let mut vector = false;
        while let Some(directive) = self.cursor.directive()? {
            vector |= directive.starts_with('v');
            ty = Type::parse(directive).or(ty);
        }
        let Some(ty) = ty else { return self.cursor.expected("a type") };
        if vector {
            // Left undeclared, so that only an instruction that uses one is unsupported.
            return self.cursor.skip_past(b';');
        }
        loop {
            let name = self.cursor.word()?;
            if self.cursor.eat(b'<')? {
                self.scope.families.insert(name, (self.cursor.count()?, ty));
                self.cursor.expect(b'>')?;
            } else {
                let kind =
                    if matches!(name, "%SP" | "%SPL") { Operand::FramePointer } else { Operand::Register };
                self.scope.names.insert(name, kind(self.function.registers.len()));
                self.function.registers.push(ty);
            }
            if !self.cursor.eat(b',')? {
                return self.cursor.expect(b';');
            }
        }
    }

    fn operands(&mut self, closer: u8, depth: usize) -> ParseResult<Vec<Operand>> {
        let mut operands = Vec::new();
        while !self.cursor.eat(closer)? {
            if !operands.is_empty() {
                self.cursor.expect(b',')?;
            }
            let first = self.term(depth)?;
            let paired = self.cursor.eat(b'|')?;
            operands.push(if paired { Operand::List(vec![first, self.term(depth)?]) } else { first });
        }
        Ok(operands)
    }

    fn term(&mut self, depth: usize) -> ParseResult<Operand> {
        if depth > MAX_NESTING {
            return self.cursor.fail("an operand is nested too deeply");
        }
        if self.cursor.eat(b'!')? {
            Ok(Operand::Not(Box::new(self.term(depth + 1)?)))
        } else if self.cursor.eat(b'{')? {
            self.operands(b'}', depth + 1).map(Operand::List)
        } else if self.cursor.eat(b'(')? {
            self.operands(b')', depth + 1).map(Operand::List)
        } else if self.cursor.eat(b'[')? {
            self.address(depth + 1)
        } else if let Token::Word(name) = self.cursor.token {
            self.cursor.bump()?;
            match self.resolve(name) {
                Operand::Variable(index, _) => Ok(Operand::Variable(index, self.cursor.offset()?)),
                other => Ok(other),
            }
        } else if self.cursor.at(b'-') || matches!(self.cursor.token, Token::Number(_)) {
            self.cursor.number().map(Operand::Number)
        } else {
            self.cursor.expected("an operand")
        }
    }

    fn address(&mut self, depth: usize) -> ParseResult<Operand> {
        let base = self.term(depth)?;
        let offset = self.cursor.offset()?;
        if self.cursor.eat(b',')? {
            // A texture and its coordinates.
            return self.operands(b']', depth).map(|rest| Operand::List([vec![base], rest].concat()));
        }
        self.cursor.expect(b']')?;
        Ok(match base {
            Operand::Variable(index, inner) => {
                Operand::Address(Box::new(Operand::Variable(index, 0)), offset.wrapping_add(inner))
            }
            base => Operand::Address(Box::new(base), offset),
        })
    }

    fn resolve(&mut self, name: &'a str) -> Operand {
        let family = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let member = name[family.len()..].parse::<u32>().ok();
        for scope in std::iter::once(&mut self.scope).chain(self.outer.iter_mut().rev()) {
            if let Some(operand) = scope.names.get(name) {
                return operand.clone();
            }
            if let Some(&(count, ty)) = scope.families.get(family)
                && member.is_some_and(|member| member < count)
            {
                let register = Operand::Register(self.function.registers.len());
                self.function.registers.push(ty);
                scope.names.insert(name, register.clone());
                return register;
            }
            if let Some(&index) = scope.variables.get(name) {
                return Operand::Variable(index, 0);
            }
        }
        match self.globals.get(name) {
            Some(&index) => Operand::Variable(index, 0),
            None if name == "WARP_SZ" => Operand::Number(Number::Int(32)),
            None => Operand::Name(name.to_owned()),
        }
    }
}
