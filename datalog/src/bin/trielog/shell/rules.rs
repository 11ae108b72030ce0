//! `:rules`, and the numbers by which `:drop` knows them.

use trielog::{Program, Value, WrittenRule};

use super::comments::Comments;
use super::line::Part;
use super::table::Table;
use super::version::Version;
use trielog::command::failure::Failure;
use trielog::command::report::on_one_line;

/// The rules of `head`, or else all.
pub fn list(version: &Version, head: Option<Part<'_>>) -> Result<Table, Failure> {
    let head = head.map(|name| version.relation(name)).transpose()?;
    let numbered = (1_u64..).zip(version.db.program().written_rules());
    let wanted = numbered.filter(|(_, rule)| head.as_ref().is_none_or(|it| rule.has_head(it)));
    let row = |(number, rule): (u64, WrittenRule)| {
        // On one line, a `//` would seem to hide the rest of the rule.
        let mut comments = Comments::default();
        let lines = rule
            .text()
            .lines()
            .map(|line| comments.blank(0, line) + "\n");
        let text = on_one_line(&String::from_iter(lines)).replace('\t', " ");
        vec![Value::from(number), rule.location().into(), text.into()]
    };
    Ok(Table {
        label: None,
        columns: ["n", "place", "rule"].map(String::from).into(),
        rows: wanted.map(row).collect(),
        hidden: 0,
    })
}

pub fn find(program: &Program, number: Part<'_>) -> Result<WrittenRule, Failure> {
    let position = number.count()?.checked_sub(1);
    let rule = position.and_then(|position| program.written_rules().into_iter().nth(position));
    rule.ok_or_else(|| number.error("there is no rule with this number; `:rules` lists them"))
}
