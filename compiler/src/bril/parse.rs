//! The parser of the text form.

use super::syntax::{self, Function, Instruction, Item};
use crate::Error;
use crate::input::Locator;
use crate::ir::{Const, Kind, Location, Name};

pub(super) fn functions(file: &str, text: &str) -> Result<Vec<Function>, Error> {
    let mut parser = Parser {
        rest: text,
        length: text.len(),
        locator: Locator::new(file, text),
    };
    let mut functions = Vec::new();
    while parser.peek().is_some() {
        functions.push(parser.function()?);
    }
    Ok(functions)
}

struct Parser<'a> {
    rest: &'a str,
    length: usize,
    locator: Locator<'a>,
}

impl<'a> Parser<'a> {
    fn function(&mut self) -> Result<Function, Error> {
        let location = Some(self.here());
        self.expect('@')?;
        let name = self.name("a function's name")?;
        let mut params = Vec::new();
        if self.eat('(') {
            while !self.eat(')') {
                if !params.is_empty() && !self.eat(',') {
                    return Err(self.expected("`,` or `)`"));
                }
                let name = self.name("a parameter")?;
                self.expect(':')?;
                params.push((name, self.kind()?));
            }
        }
        let result = self.eat(':').then(|| self.kind()).transpose()?;
        self.expect('{')?;
        let mut items = Vec::new();
        while !self.eat('}') {
            items.push(self.item()?);
        }
        Ok(Function {
            name,
            params,
            result,
            items,
            location,
        })
    }

    fn item(&mut self) -> Result<Item, Error> {
        let location = Some(self.here());
        if self.eat('.') {
            let name = self.name("a label")?;
            self.expect(':')?;
            return Ok(Item::Label(name, location));
        }
        let mut instruction = Instruction {
            location,
            ..Instruction::default()
        };
        let mut word = self.name("an instruction, a label or `}`")?;
        if self.eat(':') {
            instruction.dest = Some((word, self.kind()?));
            self.expect('=')?;
            word = self.name("an operation")?;
        } else if self.peek() == Some('=') {
            return Err(self.expected("`:` and a type"));
        }
        instruction.op = word.to_string();
        if let ("const", Some((_, kind))) = (&*word, &instruction.dest) {
            instruction.value = Some(self.literal(*kind)?);
            self.expect(';')?;
            return Ok(Item::Instruction(instruction));
        }
        while !self.eat(';') {
            if self.eat('@') {
                instruction.funcs.push(self.name("a function's name")?);
            } else if self.eat('.') {
                instruction.labels.push(self.name("a label")?);
            } else {
                instruction.args.push(self.name("an operand or `;`")?);
            }
        }
        Ok(Item::Instruction(instruction))
    }

    fn kind(&mut self) -> Result<Kind, Error> {
        let (location, mut pointers) = (self.here(), 0);
        let fail = |message: String| Error::new(Some(&location), message);
        let mut name = self.name("a type")?;
        while &*name == "ptr" {
            self.expect('<')?;
            (name, pointers) = (self.name("a type")?, pointers + 1);
        }
        let mut kind = syntax::base_type(&name).map_err(fail)?;
        for _ in 0..pointers {
            kind = kind
                .pointer()
                .ok_or_else(|| fail(syntax::TOO_MANY_POINTERS.into()))?;
            self.expect('>')?;
        }
        Ok(kind)
    }

    fn literal(&mut self, kind: Kind) -> Result<Const, Error> {
        if kind == Kind::CHAR {
            return self
                .character()
                .ok_or_else(|| self.expected("one character in single quotes"));
        }
        let location = self.here();
        match self.take_while(|c| syntax::continues_name(c) || matches!(c, '+' | '-')) {
            "" => Err(self.expected(&format!("a literal of type {}", syntax::type_name(kind)))),
            word => {
                syntax::literal(kind, word).map_err(|message| Error::new(Some(&location), message))
            }
        }
    }

    fn character(&mut self) -> Option<Const> {
        self.peek();
        let mut chars = self.rest.strip_prefix('\'')?.chars();
        let value = match (chars.next()?, chars.next()?) {
            (c, '\'') => c,
            ('\\', letter) if chars.next()? == '\'' => {
                syntax::ESCAPES
                    .iter()
                    .find(|(known, _)| *known == letter)?
                    .1
            }
            _ => return None,
        };
        self.rest = chars.as_str();
        Some(Const::Char(value))
    }

    fn name(&mut self, what: &str) -> Result<Name, Error> {
        if !self.peek().is_some_and(syntax::starts_name) {
            return Err(self.expected(what));
        }
        Ok(self.take_while(syntax::continues_name).into())
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self
            .rest
            .split_at(self.rest.find(|c| !test(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    /// The next character after spaces and comments.
    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with('#') {
            self.take_while(|c| c != '\n');
            self.rest = self.rest.trim_start();
        }
        self.rest.chars().next()
    }

    fn eat(&mut self, sign: char) -> bool {
        let is_next = self.peek() == Some(sign);
        if is_next {
            self.rest = &self.rest[1..];
        }
        is_next
    }

    fn expect(&mut self, sign: char) -> Result<(), Error> {
        if self.eat(sign) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{sign}`")))
        }
    }

    fn expected(&mut self, what: &str) -> Error {
        let found = self.peek().map_or("the end of the file".into(), |c| {
            if c.is_ascii_graphic() {
                format!("`{c}`")
            } else {
                format!("`{}`", c.escape_debug())
            }
        });
        Error::new(
            Some(&self.here()),
            format!("expected {what}, found {found}"),
        )
    }

    fn here(&mut self) -> Location {
        self.peek();
        self.locator.locate(self.length - self.rest.len())
    }
}
