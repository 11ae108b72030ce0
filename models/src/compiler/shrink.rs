//! Makes a failing case small, by edits to its choices and then to its lines that keep its fault.

use trielog_compiler::Options;

use super::{Case, Check, Dice};

/// The most lines, or blocks, that are dropped at once.
const MAX_RUN: usize = 12;

/// Describes the fault of the case that `bytes` make, with a small case that shows it.
pub fn report(bytes: &[u8], make: impl Fn(&mut Dice) -> Case, check: Check) -> String {
    let case = |bytes: &[u8]| make(&mut Dice::new(bytes));
    let sort = check(&case(bytes)).expect_err("the case has no fault").sort;
    let mut shrinker = Shrinker {
        best: case(bytes),
        sort,
        check,
    };
    shrinker.choices(bytes.to_vec(), case);
    // Any damage would keep a program refused.
    if shrinker.best.program().is_ok() {
        while shrinker.settings() | shrinker.drop_lines() | shrinker.simplify_lines() {}
    }
    let detail = check(&shrinker.best).unwrap_err().detail;
    format!("{sort}\n{detail}\n\n{}", shrinker.best)
}

struct Shrinker {
    best: Case,
    sort: &'static str,
    check: Check,
}

impl Shrinker {
    fn attempt(&mut self, edit: impl FnOnce(&mut Case)) -> bool {
        let mut case = self.best.clone();
        edit(&mut case);
        let is_kept = (self.check)(&case).is_err_and(|fault| fault.sort == self.sort);
        if is_kept {
            self.best = case;
        }
        is_kept
    }

    /// Cuts runs of bytes out, or makes them 0, which removes whole constructs at little cost.
    fn choices(&mut self, mut bytes: Vec<u8>, case: impl Fn(&[u8]) -> Case) {
        for size in [1024, 512, 256, 128, 64, 32, 16, 8] {
            for start in (0..bytes.len()).step_by(size).rev() {
                let (before, after) = (&bytes[..start], &bytes[bytes.len().min(start + size)..]);
                let edits = [
                    [before, after].concat(),
                    [before, &vec![0; size], after].concat(),
                ];
                let works = |edited: &Vec<u8>| {
                    let new = case(edited);
                    let is_last = edited.len() == start && new.text == self.best.text;
                    (is_last || new.text.len() < self.best.text.len())
                        && self.attempt(|old| *old = new)
                };
                bytes = edits.into_iter().find(works).unwrap_or(bytes);
            }
        }
    }

    fn settings(&mut self) -> bool {
        let mut has_shrunk = self.best.options != Options::default()
            && self.attempt(|case| case.options = Options::default());
        for index in (0..self.best.inputs.len()).rev() {
            has_shrunk |= self.attempt(|case| drop(case.inputs.remove(index)));
        }
        for index in (0..self.best.passes.len()).rev() {
            has_shrunk |= self.attempt(|case| drop(case.passes.remove(index)));
        }
        has_shrunk
    }

    fn lines(&self) -> Vec<String> {
        self.best
            .text
            .lines()
            .map(|line| format!("{line}\n"))
            .collect()
    }

    /// Goes backwards, since uses follow bindings.
    fn drop_lines(&mut self) -> bool {
        let mut lines = self.lines();
        let count = lines.len();
        for start in (0..count).rev() {
            // A block or a function ends before a line that is indented no further than its first.
            let indent = |line: &String| line.len() - line.trim_start().len();
            let Some(own) = lines.get(start).map(indent) else {
                continue;
            };
            let ends = (start + 1..lines.len()).filter(|&end| indent(&lines[end]) <= own);
            let whole = ends.take(MAX_RUN).flat_map(|end| [end, end + 1]);
            let mut ends: Vec<_> = whole
                .chain(start + 1..=lines.len().min(start + MAX_RUN))
                .collect();
            ends.sort_unstable();
            ends.dedup();
            let mut works = |&end: &usize| {
                self.attempt(|case| case.text = lines[..start].concat() + &lines[end..].concat())
            };
            if let Some(end) = ends.into_iter().rev().find(&mut works) {
                lines.drain(start..end);
            }
        }
        lines.len() < count
    }

    fn simplify_lines(&mut self) -> bool {
        let (mut lines, mut has_shrunk) = (self.lines(), false);
        for index in 0..lines.len() {
            let old = lines[index].clone();
            let (indent, line) = old.split_at(old.len() - old.trim_start().len());
            let is_simpler = simpler(line.trim_end()).into_iter().any(|new| {
                lines[index] = format!("{indent}{new}\n");
                self.attempt(|case| case.text = lines.concat())
            });
            if !is_simpler {
                lines[index] = old;
            }
            has_shrunk |= is_simpler;
        }
        has_shrunk
    }
}

/// Lines that might stand for this one, and that have no simpler ones but `unreachable`.
fn simpler(line: &str) -> Vec<String> {
    let words: Vec<_> = line.trim_end_matches(';').split(' ').collect();
    let jump = |edge: &str| format!("jump {edge}");
    match words[..] {
        ["br", _, yes, no] => vec![format!("jmp {yes};"), format!("jmp {no};")],
        ["jump", ..] => vec!["unreachable".into()],
        ["switch", ..] => {
            let arms = line.trim_end_matches(" }").split(" -> ").skip(1);
            arms.flat_map(|arm| [arm, arm.rsplit_once(", ").map_or(arm, |(edge, _key)| edge)])
                .map(jump)
                .collect()
        }
        ["call", .., results, _] => ["(0)", ""]
            .map(|args| jump(&results.replace(',', args)))
            .to_vec(),
        ["let", ..] => match line.split_once(" = ") {
            Some((var, value)) if !value.starts_with("id(") => {
                let args = value.split(['(', ',', ')']).skip(1).map(str::trim);
                ["0", "true"]
                    .into_iter()
                    .chain(args)
                    .map(|arg| format!("{var} = id({arg})"))
                    .collect()
            }
            _ => Vec::new(),
        },
        [name, kind, "=", op, ..] if op != "const" => ["1", "true"]
            .map(|value| format!("{name} {kind} = const {value};"))
            .to_vec(),
        _ => Vec::new(),
    }
}
