//! Resolves the names in a rule to primitives, once for each width, and infers its variables' kinds.
//!
//! `and`, `or` and `xor` name an operation on bools as well as one on integers. The terms around
//! them decide which is meant. Where nothing does, the rule has instances for both.

use trielog_typing::rules::{Atom, Expression, Goal, Head, Rule, Variable};
use trielog_typing::{Bits, Domain, Interval, Order, RuleError, Tags};

use crate::ir::{Const, Effect, Kind, Prim, Width};
use crate::text::prim_named;

const WIDTHS: [Width; 3] = [Width::I64, Width::I63, Width::I32];

/// A rule at one width.
#[derive(PartialEq)]
pub(crate) struct Instance {
    /// The greatest width that it mentions, at which its arithmetic on constants wraps.
    pub width: Option<Width>,
    /// For each atom.
    pub meanings: Vec<Meaning>,
    /// For each variable.
    pub kinds: Vec<Kind>,
}

/// The table that an atom names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Meaning {
    Prim(Prim),
    Interval(Width),
    Bits(Width),
    Order(Width),
    Tags,
}

impl Instance {
    pub fn bits(&self) -> u32 {
        self.width.map_or(64, Width::bits)
    }
}

impl Meaning {
    pub fn width(self) -> Option<Width> {
        match self {
            Self::Prim(Prim::Int(_, width))
            | Self::Interval(width)
            | Self::Bits(width)
            | Self::Order(width) => Some(width),
            Self::Prim(_) | Self::Tags => None,
        }
    }

    /// The kinds of its key, and of its result if it is a function.
    pub fn signature(self) -> (Vec<Kind>, Option<Kind>) {
        match self {
            Self::Prim(prim) => {
                let params = match prim {
                    Prim::Int(_, width) => vec![width.kind(); 2],
                    Prim::Op(op) => op.params().to_vec(),
                    _ => vec![Kind::VALUE],
                };
                let result = prim.result(&params).ok().flatten();
                (params, result)
            }
            Self::Interval(width) | Self::Bits(width) => (vec![width.kind()], None),
            Self::Order(width) => (vec![width.kind(); 2], None),
            Self::Tags => (vec![Kind::VALUE], None),
        }
    }

    fn spellings(self) -> &'static [(&'static str, usize)] {
        match self {
            Self::Prim(_) => &[],
            Self::Interval(_) => Interval::SPELLINGS,
            Self::Bits(_) => Bits::SPELLINGS,
            Self::Order(_) => Order::SPELLINGS,
            Self::Tags => Tags::SPELLINGS,
        }
    }

    /// What a name means with just this spelling.
    fn exactly(name: &str) -> Option<Self> {
        let lattice = name.rsplit_once(".i").and_then(|(name, bits)| {
            let width = WIDTHS
                .into_iter()
                .find(|it| bits.parse() == Ok(it.bits()))?;
            match name {
                "interval" => Some(Self::Interval(width)),
                "bits" => Some(Self::Bits(width)),
                "order" => Some(Self::Order(width)),
                _ => None,
            }
        });
        (lattice.or((name == "tags").then_some(Self::Tags)))
            .or_else(|| prim_named(name).map(Self::Prim))
    }
}

/// The instances of a rule. A width is left out if the rule's kinds disagree there, or if it cannot
/// hold the literals. It is an error if that leaves none.
pub(super) fn of(rule: &Rule) -> Result<Vec<Instance>, RuleError> {
    let (mut instances, mut first_error) = (Vec::new(), None);
    for width in WIDTHS {
        let choices = (rule.atoms.iter()).map(|atom| {
            let sized = Meaning::exactly(&format!("{}.i{}", atom.name, width.bits()));
            [sized, Meaning::exactly(&atom.name)]
        });
        let choices: Vec<_> = choices.collect();
        let is_ambiguous = choices.iter().any(|both| both.iter().all(Option::is_some));
        let defaults: &[bool] = if is_ambiguous {
            &[false, true]
        } else {
            &[false]
        };
        for &is_bool in defaults {
            match instance(rule, &choices, is_bool) {
                Ok(it) if instances.contains(&it) => {}
                Ok(it) => instances.push(it),
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
    }
    match first_error {
        Some(error) if instances.is_empty() => Err(error),
        _ => Ok(instances),
    }
}

/// OCaml's operations on integers, with what a rule writes for them.
const OCAML_NAMES: [(&str, &str); 9] = [
    ("land", "and"),
    ("lor", "or"),
    ("lxor", "xor"),
    ("lnot", "xor(x, -1)"),
    ("lsl", "shl"),
    ("lsr", "ushr"),
    ("asr", "shr"),
    ("mod", "rem"),
    ("neg", "sub(0, x)"),
];

/// What an atom's name means with the width added, and as it stands.
type Choices = [Option<Meaning>; 2];

fn instance(
    rule: &Rule,
    choices: &[Choices],
    defaults_to_bool: bool,
) -> Result<Instance, RuleError> {
    let are_bools = bools(rule, choices);
    let mut meanings = Vec::new();
    for (atom, choices) in rule.atoms.iter().zip(choices) {
        let is_bool = (atom.result.and_then(|it| are_bools[it])).unwrap_or(defaults_to_bool);
        meanings.push(match *choices {
            [Some(sized), Some(plain)] => choose(atom, if is_bool { plain } else { sized })?,
            [Some(only), None] | [None, Some(only)] => choose(atom, only)?,
            [None, None] => {
                let mut cause = format!("there is no primitive or table `{}`", atom.name);
                if let Some((_, ours)) = OCAML_NAMES.iter().find(|(it, _)| atom.name == *it) {
                    cause += &format!("; write `{ours}`");
                }
                return Err(atom.place.error(cause));
            }
        });
    }
    for (atom, value) in rule.spellings() {
        value.check(&rule.atoms[atom].name, meanings[atom].spellings())?;
    }
    let instance = Instance {
        width: (meanings.iter().filter_map(|it| it.width())).max_by_key(|width| width.bits()),
        kinds: kinds(rule, &meanings)?,
        meanings,
    };
    if !rule.fits(instance.bits()) {
        let cause = format!(
            "a literal of this rule needs more than {} bits",
            instance.bits()
        );
        return Err(rule.place.error(cause));
    }
    Ok(instance)
}

/// Refuses a primitive that has no table of its own, and an atom of the wrong shape.
fn choose(atom: &Atom, meaning: Meaning) -> Result<Meaning, RuleError> {
    let has_table = match meaning {
        Meaning::Prim(prim @ Prim::Op(_)) => {
            matches!(prim.effect(), Effect::Pure | Effect::MayTrap)
        }
        Meaning::Prim(Prim::Int(..) | Prim::IsInt | Prim::GetTag | Prim::Unbox(_)) => true,
        Meaning::Prim(_) => false,
        _ => true,
    };
    if !has_table {
        let cause = format!(
            "rules cannot use `{}`, only pure operations on values",
            atom.name
        );
        return Err(atom.place.error(cause));
    }
    let (params, result) = meaning.signature();
    (atom.check_shape(params.len(), result.is_some())).map(|()| meaning)
}

/// The variables that a rule computes, each with its expression.
fn computed(rule: &Rule) -> impl Iterator<Item = (Variable, &Expression)> {
    let goals = rule.goals.iter().filter_map(|goal| match goal {
        Goal::Is(variable, expression) => Some((*variable, expression)),
        _ => None,
    });
    goals.chain(rule.heads.iter().filter_map(|head| match head {
        Head::Compute(variable, expression) => Some((*variable, expression)),
        _ => None,
    }))
}

fn equated(rule: &Rule) -> impl Iterator<Item = [Variable; 2]> {
    rule.heads.iter().filter_map(|head| match *head {
        Head::Equate(a, b) => Some([a, b]),
        _ => None,
    })
}

/// For each variable, whether it is a bool, if anything tells. Primitives have the first say, and
/// then literals. An ambiguous atom or an equation passes the answer on.
fn bools(rule: &Rule, choices: &[Choices]) -> Vec<Option<bool>> {
    let mut are_bools = vec![None; rule.variables.len()];
    let mut groups: Vec<Vec<Variable>> = equated(rule).map(Vec::from).collect();
    for (atom, choices) in rule.atoms.iter().zip(choices) {
        if let [Some(only), None] | [None, Some(only)] = *choices {
            let (params, result) = only.signature();
            for (variable, kind) in atom.columns().zip(params.into_iter().chain(result)) {
                *are_bools[variable].get_or_insert(false) |= kind == Kind::BOOL;
            }
        } else {
            groups.push(atom.columns().collect());
        }
    }
    let spread = |are_bools: &mut Vec<Option<bool>>| {
        for group in groups.iter().cycle().take(groups.len() * groups.len()) {
            let known = group.iter().find_map(|&it| are_bools[it]);
            (group.iter()).for_each(|&it| are_bools[it] = are_bools[it].or(known));
        }
    };
    spread(&mut are_bools);
    for (variable, expression) in computed(rule) {
        are_bools[variable].get_or_insert(matches!(expression, Expression::Truth(_)));
    }
    spread(&mut are_bools);
    are_bools
}

/// Matched atoms come first: they decide what a variable can be, and the heads must accept that.
fn kinds(rule: &Rule, meanings: &[Meaning]) -> Result<Vec<Kind>, RuleError> {
    let mut kinds: Vec<Option<Kind>> = vec![None; rule.variables.len()];
    let clash = |variable: Variable, found: Kind, wanted: Kind| {
        let text = &rule.variables[variable].0;
        format!("`{text}` is of kind {found}, where {wanted} is expected")
    };
    let mut order: Vec<usize> = (0..rule.atoms.len()).collect();
    order.sort_by_key(|&atom| !rule.matches(atom));
    for index in order {
        let (atom, (params, result)) = (&rule.atoms[index], meanings[index].signature());
        for (column, (variable, wanted)) in
            (atom.columns().zip(params.into_iter().chain(result))).enumerate()
        {
            let found = *kinds[variable].get_or_insert(wanted);
            if wanted.fits(found) && rule.matches(index) {
                kinds[variable] = Some(wanted);
            } else if !(found.fits(wanted) || column == atom.key.len() && wanted.fits(found)) {
                return Err(atom.place.error(clash(variable, found, wanted)));
            }
        }
    }
    for [a, b] in equated(rule) {
        let known = kinds[a].or(kinds[b]).unwrap_or(Kind::I64);
        let [wanted, found] = [a, b].map(|it| *kinds[it].get_or_insert(known));
        if !found.fits(wanted) && !wanted.fits(found) {
            return Err(rule.place.error(clash(b, found, wanted)));
        }
    }
    let kinds: Vec<Kind> = kinds.iter().map(|it| it.unwrap_or(Kind::I64)).collect();
    for (variable, _) in computed(rule) {
        let ((text, place), kind) = (&rule.variables[variable], kinds[variable]);
        if Const::integer(kind, 0).is_none() {
            return Err(place.error(format!("`{text}` is an integer, where {kind} is expected")));
        }
    }
    Ok(kinds)
}
