//! The parser of the JSON form. Values stay raw until they are needed, which keeps their places
//! and the digits of their numbers.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::syntax::{self, Function, Instruction, Item};
use crate::Error;
use crate::input::{Json, Locator};
use crate::ir::{Const, Kind, Location, Name};

pub(super) fn functions(file: &str, text: &str) -> Result<Vec<Function>, Error> {
    let json = Json { file, text };
    let root = json
        .parse()
        .map_err(|error| error.after("malformed JSON"))?;
    json.check_depth()?;
    let mut parser = Parser {
        text,
        locator: Locator::new(file, text),
    };
    let root = parser.object(root)?;
    parser.required(&root, "functions")?;
    parser.list(&root, "functions", Parser::function)
}

struct Parser<'a> {
    text: &'a str,
    locator: Locator<'a>,
}

struct Object<'a> {
    whole: &'a RawValue,
    fields: BTreeMap<String, &'a RawValue>,
}

impl<'a> Object<'a> {
    fn get(&self, key: &str) -> Option<&'a RawValue> {
        self.fields
            .get(key)
            .copied()
            .filter(|value| value.get() != "null")
    }
}

impl<'a> Parser<'a> {
    fn function(&mut self, raw: &'a RawValue) -> Result<Function, Error> {
        let object = self.object(raw)?;
        Ok(Function {
            location: Some(self.locate(raw)),
            name: self
                .required(&object, "name")
                .and_then(|name| self.name(name))?,
            params: self.list(&object, "args", |parser, raw| {
                let param = parser.object(raw)?;
                parser.typed_name(&param, "name")
            })?,
            result: object.get("type").map(|raw| self.kind(raw)).transpose()?,
            items: self.list(&object, "instrs", Self::item)?,
        })
    }

    fn item(&mut self, raw: &'a RawValue) -> Result<Item, Error> {
        let (object, location) = (self.object(raw)?, Some(self.locate(raw)));
        if let (Some(label), None) = (object.get("label"), object.get("op")) {
            return Ok(Item::Label(self.name(label)?, location));
        }
        let op: String = self
            .required(&object, "op")
            .and_then(|op| self.parse(op, "a string"))?;
        let dest = object
            .get("dest")
            .map(|_| self.typed_name(&object, "dest"))
            .transpose()?;
        let value = match &dest {
            Some((_, kind)) if op == "const" => Some(
                self.required(&object, "value")
                    .and_then(|raw| self.literal(*kind, raw))?,
            ),
            _ => None,
        };
        Ok(Item::Instruction(Instruction {
            op,
            dest,
            args: self.list(&object, "args", Self::name)?,
            funcs: self.list(&object, "funcs", Self::name)?,
            labels: self.list(&object, "labels", Self::name)?,
            value,
            location,
        }))
    }

    fn typed_name(&mut self, object: &Object<'a>, key: &str) -> Result<(Name, Kind), Error> {
        let (name, kind) = (self.required(object, key)?, self.required(object, "type")?);
        Ok((self.name(name)?, self.kind(kind)?))
    }

    fn kind(&mut self, raw: &'a RawValue) -> Result<Kind, Error> {
        let (mut inner, mut pointers) = (raw, 0);
        while inner.get().starts_with('{') && pointers <= usize::from(u8::MAX) {
            let object = self.object(inner)?;
            (inner, pointers) = (self.required(&object, "ptr")?, pointers + 1);
        }
        let base = if inner.get().starts_with('{') {
            None
        } else {
            let name: String = self.parse(inner, "a type")?;
            Some(syntax::base_type(&name).map_err(|message| self.error(inner, message))?)
        };
        (0..pointers)
            .fold(base, |kind, _| kind.and_then(Kind::pointer))
            .ok_or_else(|| self.error(raw, syntax::TOO_MANY_POINTERS))
    }

    fn literal(&mut self, kind: Kind, raw: &'a RawValue) -> Result<Const, Error> {
        if kind == Kind::CHAR {
            return self
                .parse(raw, "a string of one character")
                .map(Const::Char);
        }
        syntax::literal(kind, raw.get()).map_err(|message| self.error(raw, message))
    }

    fn name(&mut self, raw: &'a RawValue) -> Result<Name, Error> {
        self.parse::<String>(raw, "a name").map(Name::from)
    }

    fn list<T>(
        &mut self,
        object: &Object<'a>,
        key: &str,
        read: impl Fn(&mut Self, &'a RawValue) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let Some(raw) = object.get(key) else {
            return Ok(Vec::new());
        };
        let items: Vec<&RawValue> = self.parse(raw, "a list")?;
        items.into_iter().map(|item| read(self, item)).collect()
    }

    fn object(&mut self, whole: &'a RawValue) -> Result<Object<'a>, Error> {
        Ok(Object {
            whole,
            fields: self.parse(whole, "an object")?,
        })
    }

    fn required(&mut self, object: &Object<'a>, key: &str) -> Result<&'a RawValue, Error> {
        object
            .get(key)
            .ok_or_else(|| self.error(object.whole, format!("the key \"{key}\" is missing")))
    }

    fn parse<T: Deserialize<'a>>(&mut self, raw: &'a RawValue, what: &str) -> Result<T, Error> {
        serde_json::from_str(raw.get()).map_err(|_| self.error(raw, format!("expected {what}")))
    }

    fn error(&mut self, raw: &RawValue, message: impl Into<String>) -> Error {
        Error::new(Some(&self.locate(raw)), message)
    }

    fn locate(&mut self, raw: &RawValue) -> Location {
        self.locator
            .locate(raw.get().as_ptr().addr() - self.text.as_ptr().addr())
    }
}
