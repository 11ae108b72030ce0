//! A proof as an indented tree.

use std::fmt;

use super::Proof;

/// Deeper lines give their depth as a number.
const MAX_INDENTS: usize = 32;

enum Line {
    Fact(Proof),
    Condition(String),
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The levels of premises that have been shown of each fact. Under a limit, a fact that comes
        // again nearer the root has more to show.
        let mut shown_levels = vec![0; self.graph.goals.len()];
        let mut lines = vec![(0, Line::Fact(self.clone()))];
        while let Some((depth, line)) = lines.pop() {
            let start = if depth == 0 { "" } else { "\n" };
            write!(f, "{start}{:1$}", "", 2 * depth.min(MAX_INDENTS))?;
            if depth > MAX_INDENTS {
                write!(f, "{depth}: ")?;
            }
            let proof = match line {
                Line::Fact(proof) => proof,
                Line::Condition(text) => {
                    f.write_str(&text)?;
                    continue;
                }
            };
            let (levels, shown) = (
                proof.depth.unwrap_or(usize::MAX),
                &mut shown_levels[proof.index],
            );
            if *shown >= levels.max(1) {
                write!(f, "{}  [see above]", proof.fact())?;
                continue;
            }
            write!(f, "{}  {}", proof.fact(), proof.source())?;
            if levels > 0 && proof.rule().is_some() {
                *shown = levels;
                let below = (proof.premises().map(Line::Fact))
                    .chain(proof.conditions().into_iter().map(Line::Condition));
                lines.extend(below.rev().map(|line| (depth + 1, line)));
            }
        }
        Ok(())
    }
}
