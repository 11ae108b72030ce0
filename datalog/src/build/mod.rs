//! Programs put together in Rust, with closures for functors and merges.
//!
//! ```
//! use trielog::build::{Builder, atom, var};
//! use trielog::{Database, Type};
//!
//! let [x, y, d, w] = ["x", "y", "d", "w"].map(var);
//! let program = Builder::new()
//!     .text(".decl road(from: symbol, to: symbol, km: number)")
//!     .declare("nearest", [("town", Type::Symbol), ("km", Type::Number)])
//!     .merge("nearest", |old: i64, new: i64| old.min(new))
//!     .fact(atom("nearest", ["Oban".into(), 0.into()]))
//!     .rule(
//!         atom("nearest", [y.clone(), d.clone() + w.clone()]),
//!         [atom("nearest", [x.clone(), d]), atom("road", [x, y, w])],
//!     )
//!     .build()?;
//!
//! let mut db = Database::new(&program);
//! let road = program.typed::<(String, String, i64)>("road")?;
//! db.extend(&road, [("Oban", "Mull", 15), ("Mull", "Oban", 15)])?;
//! let km: Vec<i64> = db.query(r#"nearest("Mull", km)"#)?.collect();
//! assert_eq!(km, [15]);
//! # Ok::<(), trielog::Error>(())
//! ```

mod terms;

use std::fmt::Display;
use std::sync::Arc;

use terms::Piece;
pub use terms::{Expr, Term, atom, call, count, max, min, sum, var, wildcard};

use crate::check::Dialect;
use crate::error::{Error, ErrorKind};
use crate::ir::HostFunction;
pub use crate::ir::Signature;
use crate::keys::{Functor, HostCode};
use crate::program::{Host, Program};
use crate::row::{Field, Row};
use crate::source::Text;
use crate::value::{Type, Value};

/// Collects the parts of a program, in any order. [`Builder::build`] checks them as one.
///
/// Messages and proofs show each built part as a line of Datalog, in a text named `<builder>`.
#[derive(Clone, Debug, Default)]
pub struct Builder {
    texts: Vec<Text>,
    lines: Vec<Piece>,
    host: Host,
    dialect: Dialect,
}

impl Builder {
    /// An empty program.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds Datalog text.
    pub fn text(&mut self, text: impl Into<Text>) -> &mut Self {
        self.texts.push(text.into());
        self
    }

    /// Lets a head take any type of the same primitive as its column's, as `.pragma "legacy"` does.
    pub fn legacy(&mut self, is_legacy: bool) -> &mut Self {
        self.dialect.is_legacy = is_legacy;
        self
    }

    /// Joins in the order that each `.plan` gives, as `.pragma "honour-plans"` does.
    pub fn honour_plans(&mut self, honours_plans: bool) -> &mut Self {
        self.dialect.honours_plans = honours_plans;
        self
    }

    /// Declares a relation, with the name and the type of each column.
    pub fn declare<'a>(
        &mut self,
        name: &str,
        columns: impl IntoIterator<Item = (&'a str, Type)>,
    ) -> &mut Self {
        let columns = columns
            .into_iter()
            .map(|(name, ty)| Piece::name(name) + format!(": {ty}").as_str());
        self.line(Piece::fixed(".decl ") + Piece::name(name).applied(columns))
    }

    /// Makes a relation one that [`Database::evaluate`](crate::Database::evaluate) derives.
    pub fn output(&mut self, name: &str) -> &mut Self {
        self.line(Piece::fixed(".output ") + Piece::name(name))
    }

    /// States a fact.
    pub fn fact(&mut self, atom: Term) -> &mut Self {
        self.line(atom.0 + ".")
    }

    /// Adds a rule.
    pub fn rule(&mut self, head: Term, body: impl IntoIterator<Item = Term>) -> &mut Self {
        self.line(head.0 + " :- " + Piece::conjunction(body) + ".")
    }

    /// Binds `@name` to a closure. It must be pure: evaluation may call it any number of times.
    pub fn functor<A: Row, R: Field>(
        &mut self,
        name: &str,
        function: impl Fn(A) -> R + Send + Sync + 'static,
    ) -> &mut Self {
        self.try_functor(name, move |arguments| Ok::<R, String>(function(arguments)))
    }

    /// Binds `@name` to a closure that can fail. Its failure is like a division by zero: an error
    /// of the evaluation, unless the rest of the rule guards against it.
    pub fn try_functor<A: Row, R: Field, E: Display>(
        &mut self,
        name: &str,
        function: impl Fn(A) -> Result<R, E> + Send + Sync + 'static,
    ) -> &mut Self {
        if A::types().is_none() {
            self.lines.push(Piece::faulty(format!(
                "the closure of `@{name}` needs typed arguments"
            )));
        }
        self.host
            .functors
            .insert(name.to_owned(), host_function(name, function));
        self
    }

    /// Binds each `.functor` that has no closure of its own to the one that `link` makes for it.
    ///
    /// That closure is as in [`Builder::try_functor`], and gets values of the declared types.
    pub fn link_functors<F>(
        &mut self,
        link: impl Fn(&Signature) -> F + Send + Sync + 'static,
    ) -> &mut Self
    where
        F: Fn(Vec<Value>) -> Result<Value, String> + Send + Sync + 'static,
    {
        self.host.linker = Some(Arc::new(move |signature| {
            HostCode::Values(Arc::new(link(signature)))
        }));
        self
    }

    /// Like [`Builder::link_functors`], and in its place, with functors on [words](crate::keys).
    pub fn link_word_functors(
        &mut self,
        link: impl Fn(&Signature) -> Arc<dyn Functor> + Send + Sync + 'static,
    ) -> &mut Self {
        self.host.linker = Some(Arc::new(move |signature| HostCode::Words(link(signature))));
        self
    }

    /// Makes the last column of a relation a function of the others. Where two facts disagree on
    /// it, `merge` gives the value that stays. It must be the join of a lattice.
    pub fn merge<V: Field>(
        &mut self,
        relation: &str,
        merge: impl Fn(V, V) -> V + Send + Sync + 'static,
    ) -> &mut Self {
        self.try_merge(relation, move |old, new| Ok::<V, String>(merge(old, new)))
    }

    /// Like [`Builder::merge`], with a closure whose failure is an error of the evaluation.
    pub fn try_merge<V: Field, E: Display>(
        &mut self,
        relation: &str,
        merge: impl Fn(V, V) -> Result<V, E> + Send + Sync + 'static,
    ) -> &mut Self {
        let function = host_function(relation, move |(old, new)| merge(old, new));
        self.host.merges.insert(relation.to_owned(), function);
        self
    }

    /// Checks the program.
    pub fn build(&self) -> Result<Program, Error> {
        let lines: Result<Vec<String>, String> =
            self.lines.iter().map(|line| line.0.clone()).collect();
        let lines = lines.map_err(|fault| Error::plain(ErrorKind::Program, fault))?;
        let texts = [&self.texts[..], &[Text::new("<builder>", lines.join("\n"))]].concat();
        let program = Program::new(&texts, self.host.clone(), self.dialect)?;
        self.host
            .merges
            .keys()
            .try_for_each(|name| program.relation(name).map(drop))?;
        Ok(program)
    }

    pub(crate) fn host(&self) -> &Host {
        &self.host
    }

    fn line(&mut self, line: Piece) -> &mut Self {
        self.lines.push(line);
        self
    }
}

fn host_function<A: Row, R: Field, E: Display>(
    name: &str,
    function: impl Fn(A) -> Result<R, E> + Send + Sync + 'static,
) -> (HostFunction, HostCode) {
    let call = move |arguments| {
        function(A::try_from_values(arguments)?)
            .map(R::into_value)
            .map_err(|cause| cause.to_string())
    };
    let function = HostFunction {
        name: name.into(),
        parameters: A::types().unwrap_or_default().into(),
        result: R::TYPE,
    };
    (function, HostCode::Values(Arc::new(call)))
}
