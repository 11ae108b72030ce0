//! From text to a syntax tree, for the whole of Soufflé's language.
//!
//! The parser is recursive descent, with precedence climbing for operators. A `(` may open a body or
//! an expression, and `min(` a call or an aggregate, so it matches all brackets first and looks past
//! them. After a fault it skips to the next item, in order to report several at once.

mod clause;
mod expression;
mod item;
mod lexer;
mod parser;
mod rename;
mod tree;

use std::sync::Arc;

use bumpalo::Bump;

pub(crate) use rename::{Kind, Renamer};
pub(crate) use tree::*;

use crate::error::{Diagnostic, Error, ErrorKind};
use crate::source::{MAX_TEXT, Patchwork, Source, Span, Text};

impl Text {
    /// Fails if the text does not parse. Names and types are not checked.
    pub fn check_syntax(&self) -> Result<(), Error> {
        parse(&self.0, &Bump::new()).map(drop)
    }

    /// The key of each `.pragma`, and its value if it has one. It fails if the text does not parse.
    pub fn pragmas(&self) -> Result<Vec<(String, Option<String>)>, Error> {
        if !self.0.text().contains(".pragma") {
            return Ok(Vec::new());
        }
        let pragma = |item: &Item<'_>| match item {
            Item::Pragma(key, value) => Some((key.text.to_owned(), value.map(str::to_owned))),
            _ => None,
        };
        let arena = Bump::new();
        Ok(parse(&self.0, &arena)?.iter().filter_map(pragma).collect())
    }

    /// This text without the clause at `clause` and its `.plan`, if the clause is one of its own.
    /// Messages about the rest still name the original files and lines.
    #[doc(hidden)]
    pub fn without_clause(&self, clause: &Span) -> Option<Self> {
        if !Arc::ptr_eq(&self.0, &clause.source) {
            return None;
        }
        let (tokens, mut end) = (lexer::tokens(&self.0), clause.bytes.end);
        let after = &tokens[tokens.partition_point(|token| (token.at.start as usize) < end)..];
        if let [first, rest @ ..] = after
            && first.is(".plan")
        {
            let marks = [":", "(", ",", ")"];
            let plan = (rest.iter())
                .take_while(|token| token.kind == lexer::Kind::Number || token.is_among(&marks));
            end = plan.last().unwrap_or(first).at.end as usize;
        }
        let mut rest = Patchwork::default();
        rest.copy(&self.0, 0..clause.bytes.start);
        rest.replace(self.span(clause.bytes.start..end), " ");
        rest.copy(&self.0, end..self.0.text().len());
        Some(Self(rest.finish(&self.0)))
    }

    /// Whether it has nothing but blanks and comments.
    #[doc(hidden)]
    pub fn is_blank(&self) -> bool {
        lexer::tokens(&self.0)[0].kind == lexer::Kind::End
    }
}

/// Parses a program, and reports the first fault of each item.
pub(crate) fn parse<'a>(source: &'a Arc<Source>, arena: &'a Bump) -> Result<Vec<Item<'a>>, Error> {
    parser(source, arena)?.program()
}

/// Parses a text that is one rule body, as a clause without a head.
pub(crate) fn parse_query<'a>(
    source: &'a Arc<Source>,
    arena: &'a Bump,
) -> Result<Clause<'a>, Error> {
    parser(source, arena)?.alone(|parser| Ok((&[][..], Some(parser.body()?))))
}

/// Parses a text that is one atom, as a clause without a body.
pub(crate) fn parse_fact<'a>(
    source: &'a Arc<Source>,
    arena: &'a Bump,
) -> Result<Clause<'a>, Error> {
    parser(source, arena)?.alone(|parser| Ok((&arena.alloc([parser.atom()?])[..], None)))
}

fn parser<'a>(source: &'a Arc<Source>, arena: &'a Bump) -> Result<parser::Parser<'a>, Error> {
    if source.text().len() > MAX_TEXT {
        let message = format!(
            "{} is longer than the limit of {} MiB",
            source.name(),
            MAX_TEXT >> 20
        );
        let help = "put large sets of facts in fact files";
        return Err(Error::new(
            ErrorKind::Program,
            Diagnostic::new(message).help(help),
        ));
    }
    Ok(parser::Parser::new(lexer::tokens(source), arena))
}
