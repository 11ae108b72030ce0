//! Spells Bril out, as text and as JSON.

use serde_json::{Value, json};

use super::syntax::{self, Function, Instruction, Item};
use crate::ir::{Const, Kind, Name};

pub(super) fn text(functions: &[Function]) -> String {
    functions
        .iter()
        .map(function_text)
        .collect::<Vec<_>>()
        .join("\n")
}

fn function_text(function: &Function) -> String {
    let mut text = format!("@{}", function.name);
    if !function.params.is_empty() {
        text += &format!(
            "({})",
            function
                .params
                .iter()
                .map(typed_name)
                .collect::<Vec<_>>()
                .join(", ")
        );
    }
    if let Some(result) = function.result {
        text += &format!(": {}", syntax::type_name(result));
    }
    text += " {\n";
    text.extend(function.items.iter().map(|item| match item {
        Item::Label(name, _) => format!(".{name}:\n"),
        Item::Instruction(instruction) => format!("  {};\n", instruction_text(instruction)),
    }));
    text + "}\n"
}

fn typed_name((name, kind): &(Name, Kind)) -> String {
    format!("{name}: {}", syntax::type_name(*kind))
}

fn instruction_text(instruction: &Instruction) -> String {
    let mut words: Vec<String> = instruction
        .dest
        .iter()
        .map(|dest| typed_name(dest) + " =")
        .collect();
    words.push(instruction.op.clone());
    words.extend(instruction.value.iter().map(|value| match value {
        Const::Char(c) => match syntax::ESCAPES.iter().find(|(_, known)| known == c) {
            Some((letter, _)) => format!("'\\{letter}'"),
            None => format!("'{c}'"),
        },
        _ => literal_json(value).to_string(),
    }));
    for (sigil, names) in [
        ("@", &instruction.funcs),
        ("", &instruction.args),
        (".", &instruction.labels),
    ] {
        words.extend(names.iter().map(|name| format!("{sigil}{name}")));
    }
    words.join(" ")
}

/// One instruction a line.
pub(super) fn json(functions: &[Function]) -> String {
    let functions: Vec<String> = functions.iter().map(function_json).collect();
    format!("{{\"functions\":[\n{}\n]}}\n", functions.join(",\n"))
}

fn function_json(function: &Function) -> String {
    let params: Value = function
        .params
        .iter()
        .map(|(name, kind)| json!({"name": &**name, "type": type_json(*kind)}))
        .collect();
    let result = function.result.map_or(String::new(), |kind| {
        format!("\"type\":{},", type_json(kind))
    });
    let items: Vec<String> = function
        .items
        .iter()
        .map(|item| format!("\n  {}", item_json(item)))
        .collect();
    format!(
        "{{\"name\":{},\"args\":{params},{result}\"instrs\":[{}\n]}}",
        json!(&*function.name),
        items.join(",")
    )
}

fn item_json(item: &Item) -> Value {
    let instruction = match item {
        Item::Label(name, _) => return json!({"label": &**name}),
        Item::Instruction(instruction) => instruction,
    };
    let mut object = json!({"op": instruction.op});
    if let Some((name, kind)) = &instruction.dest {
        object["dest"] = json!(&**name);
        object["type"] = type_json(*kind);
    }
    for (key, names) in [
        ("funcs", &instruction.funcs),
        ("args", &instruction.args),
        ("labels", &instruction.labels),
    ] {
        if !names.is_empty() {
            object[key] = names.iter().map(|name| &**name).collect();
        }
    }
    if let Some(value) = &instruction.value {
        object["value"] = literal_json(value);
    }
    object
}

fn type_json(kind: Kind) -> Value {
    match kind.pointee() {
        Some(pointee) => json!({"ptr": type_json(pointee)}),
        None => syntax::type_name(kind).into(),
    }
}

fn literal_json(value: &Const) -> Value {
    match *value {
        Const::I64(n) => json!(n),
        Const::Bool(b) => json!(b),
        Const::Char(c) => json!(c),
        Const::F64(bits) => json!(f64::from_bits(bits)),
        _ => unreachable!("the writer lets through only Bril's constants"),
    }
}
