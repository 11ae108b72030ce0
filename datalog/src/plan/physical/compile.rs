//! From an outline to a plan: the steps that walk an index of each atom.

use super::index_choice::IndexChoice;
use super::peephole::Peephole;
use super::step::{Bounds, Leader, Plan, Source, Step};
use crate::ir::{Comparison, Fold, Functor};
use crate::plan::logical::{Expr, Reg, Term, TermId};
use crate::plan::search::{Found, Model, Move, for_each_move};
use crate::tuning::cost::STEP;
use crate::value::Type;

pub(in crate::plan) fn compile(model: &Model<'_>, found: &Found) -> Plan {
    let (query, indexes) = (model.query, IndexChoice::of(model, &found.moves));
    let mut compiler = Compiler {
        model,
        is_bound: model.bound_at_start(),
        walks: vec![Walk::default(); query.terms.len()],
        atoms: Vec::new(),
        memories: 0,
        loops: Vec::new(),
        ending: None,
        unprompted_rows: 1.0,
        leader: None,
        can_lead: true,
    };
    let (mut sources, mut slots) = (Vec::new(), 0);
    for term in query.all_terms() {
        let Some(atom) = query.term(term).atom() else {
            continue;
        };
        let (order, stats) = (indexes.order(term), model.stats(term));
        compiler.walks[term.0] = Walk {
            regs: order.iter().map(|&column| atom.arguments[column]).collect(),
            first_slot: slots,
            depth: 0,
        };
        sources.push(Source {
            term,
            relation: atom.relation,
            is_delta: atom.is_delta,
            is_required: model.is_present(term) && query.body.contains(&term),
            index: indexes.shape(term, order),
            slot: slots,
            len: stats.input.len,
            selected: stats.len as u64,
        });
        slots += atom.arguments.len() + 1;
    }
    let mut steps = compiler.conjunction(&query.body, &found.moves);
    compiler.emit(&mut steps);
    let leader = compiler.leader.map(|(id, depth)| {
        let regs = compiler.walks[id.0].regs[..depth].iter();
        Leader {
            source: (sources.iter().position(|source| source.term == id)).expect("it is an atom"),
            path: regs.map(|reg| query.registers[reg.0].constant).collect(),
        }
    });
    let is_shareable = steps.iter().all(Step::is_shareable);
    let source_of = |slot: usize| sources.iter().rfind(|source| source.slot <= slot);
    let prefix = |slot: usize| {
        source_of(slot).map_or(Vec::new(), |source| {
            compiler.walks[source.term.0].regs[..slot - source.slot].to_vec()
        })
    };
    let mut peephole = Peephole {
        query,
        prefix: &prefix,
        is_stable: &|slot| source_of(slot).is_some_and(|source| model.is_stable(source.term)),
        memories: compiler.memories,
    };
    let (mut steps, memories) = (peephole.improve(steps), peephole.memories);
    peephole.mark_conclusion(&mut steps);
    let registers = query.registers.iter();
    Plan {
        sources,
        is_shareable,
        effect: steps.iter().map(Step::effect).max().unwrap_or_default(),
        steps,
        registers: registers.map(|reg| reg.constant.unwrap_or(0)).collect(),
        slots,
        memories,
        overhead: compiler.unprompted_rows as u64,
        leader,
        estimated_steps: (found.work / model.runs / STEP) as u64,
    }
}

/// The way down an atom's index.
#[derive(Clone, Default)]
struct Walk {
    regs: Vec<Reg>,
    first_slot: usize,
    depth: usize,
}

impl Walk {
    fn next(&self) -> Option<Reg> {
        self.regs.get(self.depth).copied()
    }

    /// Moves past a column, and returns the slot that it is read from.
    fn descend(&mut self) -> usize {
        self.depth += 1;
        self.first_slot + self.depth - 1
    }
}

struct Compiler<'a> {
    model: &'a Model<'a>,
    is_bound: Vec<bool>,
    walks: Vec<Walk>,
    /// The positive atoms of the innermost body.
    atoms: Vec<TermId>,
    memories: usize,
    /// The registers of the scans around the next step.
    loops: Vec<Reg>,
    ending: Option<Ending>,
    /// The estimated bindings before the delta is first read.
    unprompted_rows: f64,
    /// The atom of the outermost real loop, and how many of its columns come before that.
    leader: Option<(TermId, usize)>,
    /// Whether a scan here could still be that loop.
    can_lead: bool,
}

/// How the last columns of the head are found, unless they are in registers.
enum Ending {
    Tail(Vec<Step>),
    /// A slot, and its number of columns.
    Slot(usize, usize),
}

impl Compiler<'_> {
    /// The steps of the body of the rule or of an aggregate.
    fn conjunction(&mut self, body: &[TermId], outline: &[Move]) -> Vec<Step> {
        let atoms = body.iter().copied().filter(|&id| self.model.is_present(id));
        let outer = std::mem::replace(&mut self.atoms, atoms.collect());
        let mut steps = Vec::new();
        for id in self
            .atoms
            .iter()
            .filter(|&&id| self.model.regs(id).is_empty())
        {
            steps.push(Step::NotEmpty(self.walks[id.0].first_slot));
        }
        self.probe(&mut steps);
        steps.extend(self.steps(outline));
        self.atoms = outer;
        steps
    }

    fn steps(&mut self, outline: &[Move]) -> Vec<Step> {
        let (mut steps, outer_loops) = (Vec::new(), self.loops.len());
        for (at, step) in outline.iter().enumerate() {
            match step {
                Move::Scan {
                    reg,
                    source,
                    bounds,
                    fanout,
                } => {
                    self.enter_negations(&outline[at..], &mut steps);
                    steps.push(self.scan(*reg, *source, bounds, *fanout));
                }
                Move::Close(..) => continue,
                Move::Apply(id) => steps.push(self.apply(*id)),
                Move::Aggregate(id, inner) => steps.push(self.aggregate(*id, inner)),
                Move::Exists(inner) => {
                    let can_lead = std::mem::take(&mut self.can_lead);
                    let mut inner = self.steps(inner);
                    self.can_lead = can_lead;
                    if !inner.is_empty() {
                        inner.push(Step::Found);
                        steps.push(Step::Exists(inner));
                    }
                }
                Move::Distinct { since, keys } => {
                    let scan = steps
                        .iter()
                        .position(|step| matches!(step, Step::Scan { reg, .. } if reg == since));
                    // Each piece of the outermost loop would have to forget what the others saw.
                    let leading = (self.leader).map(|(id, depth)| self.walks[id.0].regs[depth]);
                    let position = |reg| self.loops.iter().position(|&other| other == reg);
                    if leading.and_then(position) >= position(*since) {
                        self.leader = None;
                    }
                    steps.insert(
                        scan.expect("the register was scanned"),
                        Step::Forget(self.memories),
                    );
                    steps.push(Step::Distinct(self.memories, keys.clone()));
                    self.memories += 1;
                }
                Move::Tail(inner) => {
                    // Each piece of a loop that follows would gather the same set again.
                    self.can_lead &= at + 1 == outline.len();
                    self.ending = Some(Ending::Tail(self.steps(inner)));
                    steps.push(Step::FixTail);
                }
                Move::Gather(reg, terms) => steps.push(self.gather(*reg, terms)),
                Move::GatherOne(reg) => steps.push(Step::GatherOne(*reg)),
                Move::Rest(id, columns) => {
                    let walk = &self.walks[id.0];
                    self.ending = Some(Ending::Slot(walk.first_slot + walk.depth, *columns));
                }
            }
            self.probe(&mut steps);
        }
        self.loops.truncate(outer_loops);
        steps
    }

    /// Intersects all atoms whose next column is `reg`. The first slot is that of `source`.
    fn scan(&mut self, reg: Reg, source: TermId, bounds: &[TermId], fanout: f64) -> Step {
        debug_assert_eq!(self.walks[source.0].next(), Some(reg));
        let others = self.atoms.iter().copied().filter(|&id| id != source);
        let mut atoms = vec![source];
        atoms.extend(others.filter(|id| self.walks[id.0].next() == Some(reg)));
        let is_delta = |id: &TermId| self.model.atom(*id).is_delta;
        let is_prompted = |id: &TermId| {
            let walk = &self.walks[id.0];
            let is_variable = |&reg: &Reg| !self.model.is_constant(reg);
            is_delta(id) && (atoms.contains(id) || walk.regs[..walk.depth].iter().any(is_variable))
        };
        if self.atoms.iter().any(is_delta) && !self.atoms.iter().any(is_prompted) {
            self.unprompted_rows *= fanout;
        }
        if self.can_lead && fanout >= 2.0 {
            let size = |id: &TermId| (!is_delta(id), self.model.stats(*id).len as u64);
            let leader = atoms.iter().copied().min_by_key(size);
            self.leader = leader.map(|id| (id, self.walks[id.0].depth));
            self.can_lead = false;
        }
        self.is_bound[reg.0] = true;
        self.loops.push(reg);
        Step::Scan {
            reg,
            slots: atoms.iter().map(|id| self.walks[id.0].descend()).collect(),
            bounds: self.bounds(reg, bounds),
        }
    }

    /// Descends in each atom as far as its columns are bound.
    fn probe(&mut self, steps: &mut Vec<Step>) {
        for id in &self.atoms {
            let walk = &mut self.walks[id.0];
            while let Some(reg) = walk.next().filter(|reg| self.is_bound[reg.0]) {
                steps.push(Step::Probe(walk.descend(), reg));
            }
        }
    }

    /// Looks up the bound columns of the negated atoms in `rest`, so that a loop need not repeat that.
    fn enter_negations(&mut self, rest: &[Move], steps: &mut Vec<Step>) {
        for_each_move(rest, &mut |step| {
            let terms = match step {
                Move::Apply(id) => std::slice::from_ref(id),
                Move::Gather(_, terms) => terms,
                _ => return,
            };
            for &id in terms {
                let walk = &mut self.walks[id.0];
                while let Term::Absent(_) = self.model.query.term(id)
                    && let Some(reg) = walk.next().filter(|reg| self.is_bound[reg.0])
                {
                    steps.push(Step::Enter(walk.descend(), reg));
                }
            }
        });
    }

    /// The slot of a negated atom, and its further bound columns.
    fn absent(&self, id: TermId) -> (usize, Vec<Reg>) {
        let walk = &self.walks[id.0];
        (
            walk.first_slot + walk.depth,
            walk.regs[walk.depth..]
                .iter()
                .copied()
                .take_while(|reg| self.is_bound[reg.0])
                .collect(),
        )
    }

    /// The step of a `Let` that does not just compute one value.
    fn special(&mut self, term: &Term) -> Option<Step> {
        let (reg, functor) = term.result().zip(term.functor())?;
        let is_check = self.is_bound[reg.0];
        // A record that no fact holds cannot match an atom, so it needs no code.
        let is_looked_up = (self.atoms.iter()).any(|&id| self.model.regs(id).contains(&reg));
        let mut bind = |reg: Reg| (reg, std::mem::replace(&mut self.is_bound[reg.0], true));
        let step = match functor {
            Functor::Pack(_) if is_check => Step::Unpack(
                reg,
                term.packing()?.clone(),
                term.operands().into_iter().map(&mut bind).collect(),
            ),
            Functor::Pack(_) if is_looked_up => {
                Step::FindRecord(reg, term.packing()?.clone(), term.operands())
            }
            Functor::Range => Step::Range {
                reg,
                ty: self.model.query.registers[reg.0].encoding.ty,
                limits: term.operands(),
                is_check,
            },
            Functor::Round => Step::Round { reg, is_check },
            _ => return None,
        };
        bind(reg);
        Some(step)
    }

    fn apply(&mut self, id: TermId) -> Step {
        if let Some(step) = self.special(self.model.query.term(id)) {
            return step;
        }
        let (reg, expr) = match self.model.query.term(id) {
            Term::Compare(_, a, b) if !self.is_bound[a.0] => (*a, Expr::Reg(*b)),
            Term::Compare(_, a, b) if !self.is_bound[b.0] => (*b, Expr::Reg(*a)),
            Term::Compare(comparison, a, b) => {
                return Step::Compare(
                    *comparison,
                    self.model.query.registers[a.0].encoding.ty,
                    *a,
                    *b,
                );
            }
            Term::Let(result, expr) => match self
                .model
                .regs(id)
                .iter()
                .find(|reg| !self.is_bound[reg.0] && *reg != result)
            {
                Some(&unknown) => (
                    unknown,
                    expr.solved_for(unknown, Expr::Reg(*result))
                        .expect("the search has solved it"),
                ),
                None => (*result, expr.clone()),
            },
            Term::Fails(expr) => return Step::Fails(id, expr.clone()),
            Term::Absent(_) => {
                let (slot, prefix) = self.absent(id);
                return Step::Absent(slot, prefix);
            }
            Term::Present(_) | Term::Aggregate(_) => unreachable!("these have moves of their own"),
        };
        Step::Let {
            term: id,
            reg,
            effect: expr.effect(),
            expr,
            is_check: std::mem::replace(&mut self.is_bound[reg.0], true),
        }
    }

    fn aggregate(&mut self, id: TermId, inner: &[Move]) -> Step {
        let Term::Aggregate(aggregate) = self.model.query.term(id) else {
            unreachable!("the move names an aggregate")
        };
        let can_lead = std::mem::take(&mut self.can_lead);
        let mut steps = self.conjunction(&aggregate.body, inner);
        self.can_lead = can_lead;
        let mut last = Step::Fold(aggregate.target);
        // A count need not visit the columns that only one atom has, nor a range of the first of those.
        while let (Fold::Count, Some(Step::Scan { slots, bounds, .. })) =
            (aggregate.fold, steps.last())
            && let [slot] = slots[..]
            && (bounds.limits.is_empty() || !bounds.is_float)
        {
            match &last {
                Step::Fold(_) if self.columns_below(slot) == 1 => {}
                Step::Tally(below, inner) if *below == slot + 1 && inner.limits.is_empty() => {}
                _ => break,
            }
            last = Step::Tally(slot, bounds.clone());
            steps.pop();
        }
        steps.push(last);
        let has_loop = steps.iter().any(|step| matches!(step, Step::Scan { .. }));
        let may_repeat = self
            .loops
            .iter()
            .any(|reg| !aggregate.parameters.contains(reg));
        let memo = (has_loop && may_repeat).then(|| (self.memories, aggregate.parameters.clone()));
        self.memories += usize::from(memo.is_some());
        let result = aggregate.result;
        let ty = self.model.query.registers[result.0].encoding.ty;
        // The keys of numbers come in order, so the first target that passes is the extreme one.
        let scans_target =
            |step: &Step| matches!(step, Step::Scan { reg, .. } if Some(*reg) == aggregate.target);
        if matches!(aggregate.fold, Fold::Min | Fold::Max)
            && ty != Type::Symbol
            && !self.model.query.can_fail(id)
            && let Some(scan) = steps.iter().position(scans_target)
        {
            let mut search: Vec<Step> = steps.drain(scan..).chain([Step::Found]).collect();
            if let (Fold::Max, Step::Scan { reg, slots, bounds }) = (aggregate.fold, &search[0]) {
                search[0] = Step::ScanDown {
                    reg: *reg,
                    slots: slots.clone(),
                    bounds: bounds.clone(),
                };
            }
            steps.push(Step::Exists(search));
        }
        let is_check = std::mem::replace(&mut self.is_bound[result.0], true);
        Step::Aggregate {
            result,
            is_check,
            fold: aggregate.fold,
            reducer: aggregate.reducer.clone(),
            ty,
            steps,
            memo,
        }
    }

    fn gather(&mut self, reg: Reg, terms: &[TermId]) -> Step {
        let (mut all, mut none, mut except, mut bounds) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for &id in terms {
            match *self.model.query.term(id) {
                Term::Present(_) => all.push(self.walks[id.0].descend()),
                Term::Absent(_) => none.push(self.absent(id)),
                Term::Compare(Comparison::Ne, a, b) => except.push(if a == reg { b } else { a }),
                _ => bounds.push(id),
            }
        }
        Step::Gather {
            all,
            none,
            except,
            bounds: self.bounds(reg, &bounds),
        }
    }

    fn bounds(&self, reg: Reg, terms: &[TermId]) -> Bounds {
        let bound = |&id: &TermId| match *self.model.query.term(id) {
            Term::Compare(comparison, left, right) if left == reg => (comparison, right),
            Term::Compare(comparison, left, _) => (comparison.mirrored(), left),
            _ => unreachable!("a bound is a comparison"),
        };
        Bounds {
            limits: terms.iter().map(bound).collect(),
            is_float: self.model.query.registers[reg.0].encoding.ty == Type::Float,
        }
    }

    /// Ends the join. Columns that pass from one atom to the head unchanged move as a subtrie.
    fn emit(&mut self, steps: &mut Vec<Step>) {
        let mut prefix = self.model.query.head.clone();
        let (mut slot, columns) = match self.ending.take() {
            None => return steps.push(Step::EmitRow(prefix)),
            Some(Ending::Slot(slot, columns)) => (slot, columns),
            Some(Ending::Tail(tail)) => match &tail[..] {
                [step]
                    if let Some(slot) = step.gathered_whole()
                        && self.columns_below(slot) == 1 =>
                {
                    steps.retain(|step| !matches!(step, Step::FixTail));
                    (slot, 1)
                }
                _ => {
                    prefix.pop();
                    return steps.push(Step::EmitTail(prefix, tail));
                }
            },
        };
        prefix.truncate(prefix.len() - columns);
        while let Some((reg, above)) = steps.last().and_then(Step::lone_scan)
            && above + 1 == slot
            && prefix.iter().position(|other| *other == reg) == Some(prefix.len().wrapping_sub(1))
        {
            slot = above;
            prefix.pop();
            steps.pop();
        }
        steps.push(Step::EmitSlot(prefix, slot));
    }

    fn columns_below(&self, slot: usize) -> usize {
        let below = |walk: &Walk| {
            walk.regs
                .len()
                .checked_sub(slot.checked_sub(walk.first_slot)?)
                .filter(|&count| count > 0)
        };
        self.walks.iter().find_map(below).unwrap_or(0)
    }
}
