//! A proof as a graph in Graphviz's language DOT.

use std::collections::VecDeque;

use ahash::AHashSet;

use super::Proof;

/// The characters in a line of a label.
const LINE: usize = 60;
/// The most lines of one fact. Graphviz refuses strings of more than 16 KiB.
const MAX_LINES: usize = 10;

impl Proof {
    /// The proof as a graph for Graphviz, in which each fact appears once, above its premises.
    ///
    /// Given facts are shaded, conditions have no frame, and a fact whose premises are
    /// [left out](Proof::to_depth) is dashed. A fact is cut after 600 characters.
    pub fn to_dot(&self) -> String {
        let mut dot = String::from(
            "digraph proof {\n  node [shape=box, fontname=monospace];\n  edge [dir=back];\n",
        );
        // Breadth first, so that each fact is met where most of its premises are within the depth.
        let (mut open, mut seen) = (VecDeque::from([self.clone()]), AHashSet::new());
        while let Some(proof) = open.pop_front() {
            let id = proof.index;
            if !seen.insert(id) {
                continue;
            }
            let style = match (proof.is_given(), proof.is_cut()) {
                (true, _) => "filled",
                (_, true) => "dashed",
                _ => "solid",
            };
            let label = label(&proof.fact()) + &label(&proof.source());
            dot += &format!("  f{id} [label=\"{label}\", style={style}];\n");
            if proof.depth == Some(0) {
                continue;
            }
            for premise in proof.premises() {
                dot += &format!("  f{id} -> f{};\n", premise.index);
                open.push_back(premise);
            }
            for (n, condition) in proof.conditions().iter().enumerate() {
                let label = self::label(condition);
                dot += &format!("  c{id}_{n} [label=\"{label}\", shape=plaintext];\n");
                dot += &format!("  f{id} -> c{id}_{n} [style=dotted];\n");
            }
        }
        dot + "}\n"
    }
}

/// Left-aligned lines for a quoted string, in which Graphviz reads no escape or entity of `text`.
fn label(text: &str) -> String {
    let mut label = String::new();
    for (position, c) in text.chars().enumerate() {
        if position == LINE * MAX_LINES {
            label.push('…');
            break;
        } else if position > 0 && position % LINE == 0 {
            label += "\\l";
        }
        match c {
            '"' | '\\' => label.extend(['\\', c]),
            '&' => label += "&amp;",
            // XML has no place for these, and so nor has SVG.
            _ if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') => {
                label += &format!("\\{}", c.escape_unicode());
            }
            _ => label.push(c),
        }
    }
    label + "\\l"
}
