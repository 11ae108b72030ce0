//! From a linked program back to plain data, to rewrite it or to print it.

use std::sync::Arc;

use ahash::AHashSet;

use super::{Compiled, Family, Program, StepSource};
use crate::ir::{self, Effect, Functor};
use crate::source::Text;
use crate::transform::Rewrite;
use crate::value::{RecordTypes, Type, Value};

impl Program {
    /// A faster program for a run that only reads the `.input` relations, and only wants those of
    /// `.output` and `.printsize`. The command runs this one.
    ///
    /// It gives the same results, but knows no other relations by name, and its proofs cite
    /// rewritten rules. The handles of this program do not work with it.
    ///
    /// ```
    /// use trielog::Program;
    ///
    /// let program = Program::parse(
    ///     ".decl edge, reversed(a: number, b: number) .decl root(a: number)
    ///      .input edge .output root
    ///      reversed(y, x) :- edge(x, y).
    ///      root(x) :- reversed(y, x), y = 2 - 2.",
    /// )?;
    /// assert!(program.optimized().to_datalog().ends_with("root(x) :- edge(x, 0).\n"));
    /// # Ok::<(), trielog::Error>(())
    /// ```
    pub fn optimized(&self) -> Self {
        self.rewritten(&Rewrite::ALL)
    }

    /// Like [`Program::optimized`], with chosen rewrites, so that tests can try each alone.
    #[doc(hidden)]
    pub fn rewritten(&self, rewrites: &[Rewrite]) -> Self {
        let (old, mut new) = (&self.0, Compiled::default());
        // Symbols keep their codes, so the rules that go do not change what `ord` gives.
        new.family = Family {
            ids: old.family.ids.detached(),
            values: old.family.values.clone(),
        };
        let rewrite =
            |program, rewrite: &Rewrite| rewrite.apply(program, &|| new.family.ids.fresh());
        let mut program = rewrites.iter().fold(old.to_ir(), rewrite);
        for rule in &mut program.rules {
            rule.plans.retain(|plan| plan.defect().is_none());
        }
        let directed: AHashSet<_> = program.directives.iter().map(|it| it.relation).collect();
        new.scope = old.scope.keeping(|id| directed.contains(&id));
        (new.host, new.dialect) = (old.host.clone(), old.dialect);
        new.files = old.files.clone();
        let linked = new.with(StepSource::Rewritten, program, Vec::new(), &|_| None);
        Self(Arc::new(
            linked.expect("a rewrite keeps a program stratified").0,
        ))
    }

    /// The program as one text that gives the same results. Components, `inline` and subtypes are
    /// resolved, and each rule has one head and no `;`.
    pub fn to_datalog(&self) -> String {
        let mut program = self.0.to_ir();
        if shows_codes(&program) {
            self.0.state_symbols_first(&mut program);
        }
        program.to_string()
    }
}

impl Compiled {
    fn to_ir(&self) -> ir::Program {
        let mut facts = Vec::new();
        for node in self.nodes() {
            node.facts.for_each(|keys| {
                facts.push(ir::Fact {
                    relation: node.relation.id(),
                    values: node.relation.values(keys),
                })
            });
        }
        ir::Program {
            facts,
            ..self.to_ir_without_facts()
        }
    }

    pub fn record_types(&self) -> RecordTypes {
        self.scope.record_types().clone()
    }

    pub fn to_ir_without_facts(&self) -> ir::Program {
        ir::Program {
            types: self.record_types(),
            functors: self.functors.to_vec(),
            relations: self
                .nodes()
                .map(|node| node.relation.declaration().clone())
                .collect(),
            directives: self.directives.to_vec(),
            facts: Vec::new(),
            rules: self.source_rules().cloned().collect(),
        }
    }

    /// Adds a relation that lists the symbols by their codes. A text gives its symbols codes in the
    /// order of its facts, so the printed one gives the same codes again.
    fn state_symbols_first(&self, program: &mut ir::Program) {
        let (id, tables) = (self.family.ids.fresh(), self.family.values.tables());
        let facts = tables.listed_symbols().0.map(|(_, text)| ir::Fact {
            relation: id,
            values: vec![Value::Symbol(text.into())],
        });
        let facts = Vec::from_iter(facts);
        let is_free = |name: &String| {
            program.relations.iter().all(|it| it.name != *name)
                && program.types.iter().all(|it| it.name != *name)
        };
        let name = (1..)
            .map(|number| format!("symbols_by_code{number}"))
            .find(is_free);
        program
            .relations
            .extend((!facts.is_empty()).then(|| ir::Relation {
                id,
                name: name.expect("numbers are endless"),
                columns: vec![ir::Column {
                    name: "text".to_owned(),
                    ty: Type::Symbol,
                    shape: None,
                }],
                merge: None,
                traits: ir::Traits::default(),
                magic: ir::Magic::Unstated,
                is_declared: false,
                span: Text::from("").span(0..0),
            }));
        program.facts.splice(..0, facts);
    }
}

/// Whether the results may depend on the codes of symbols, or on the order that these give to facts.
fn shows_codes(program: &ir::Program) -> bool {
    let sees_codes = |functor: &Functor| {
        matches!(
            functor,
            Functor::Cast(Type::Symbol) | Functor::Counter | Functor::Host(_)
        )
    };
    program
        .relations
        .iter()
        .any(|relation| !relation.traits.keys.is_empty())
        || (program.rules.iter())
            .any(|rule| rule.effect == Effect::Delete || rule.calls(sees_codes))
}
