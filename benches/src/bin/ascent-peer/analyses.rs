//! Static analyses of programs.

use anyhow::Result;
use ascent::ascent;

use crate::Sizes;
use crate::facts::{Facts, Symbol};

ascent! {
    struct PointsTo;
    relation address_of(Symbol, Symbol);
    relation copy(Symbol, Symbol);
    relation load(Symbol, Symbol);
    relation store(Symbol, Symbol);

    relation points_to(Symbol, Symbol);
    points_to(v, o) <-- address_of(v, o);
    points_to(v, o) <-- copy(w, v), points_to(w, o);
    points_to(v, t) <-- load(v, p), points_to(p, o), holds(o, t);

    relation holds(Symbol, Symbol);
    holds(o, t) <-- store(v, p), points_to(p, o), points_to(v, t);

    relation aliases(Symbol, Symbol);
    aliases(p, q) <-- store(_, p), points_to(p, o), points_to(q, o);
}

/// Andersen's analysis, without fields.
pub fn points_to(facts: &mut Facts) -> Result<Sizes> {
    let mut program = PointsTo {
        address_of: facts.read("address_of")?,
        copy: facts.read("copy")?,
        load: facts.read("load")?,
        store: facts.read("store")?,
        ..Default::default()
    };
    program.run();
    Ok(vec![
        ("points_to", program.points_to.len()),
        ("holds", program.holds.len()),
        ("aliases", program.aliases.len()),
    ])
}

ascent! {
    struct Borrows;
    relation cfg_edge(Symbol, Symbol);
    relation subset_base(Symbol, Symbol, Symbol);
    relation loan_issued_at(Symbol, Symbol, Symbol);
    relation loan_killed_at(Symbol, Symbol);
    relation loan_invalidated_at(Symbol, Symbol);
    relation var_used_at(Symbol, Symbol);
    relation var_defined_at(Symbol, Symbol);
    relation use_of_var_derefs_origin(Symbol, Symbol);
    relation universal_region(Symbol);

    relation var_live(Symbol, Symbol);
    var_live(v, p) <-- var_used_at(v, p);
    var_live(v, p) <-- var_live(v, q), cfg_edge(p, q), !var_defined_at(v, p);

    relation live(Symbol, Symbol);
    live(o, p) <-- var_live(v, p), use_of_var_derefs_origin(v, o);
    live(o, p) <-- universal_region(o), cfg_edge(_, p);

    relation subset(Symbol, Symbol, Symbol);
    subset(a, b, p) <-- subset_base(a, b, p);
    subset(a, c, p) <-- subset(a, b, p), subset(b, c, p);
    subset(a, b, q) <-- subset(a, b, p), cfg_edge(p, q), live(a, q), live(b, q);

    relation holds(Symbol, Symbol, Symbol);
    holds(o, l, p) <-- loan_issued_at(o, l, p);
    holds(b, l, p) <-- holds(a, l, p), subset(a, b, p);
    holds(o, l, q) <-- holds(o, l, p), cfg_edge(p, q), !loan_killed_at(l, p), live(o, q);

    relation conflict(Symbol, Symbol);
    conflict(l, p) <-- loan_invalidated_at(p, l), holds(o, l, p), live(o, p);
}

/// Borrow checking in the manner of Polonius.
pub fn borrows(facts: &mut Facts) -> Result<Sizes> {
    let mut program = Borrows {
        cfg_edge: facts.read("cfg_edge")?,
        subset_base: facts.read("subset_base")?,
        loan_issued_at: facts.read("loan_issued_at")?,
        loan_killed_at: facts.read("loan_killed_at")?,
        loan_invalidated_at: facts.read("loan_invalidated_at")?,
        var_used_at: facts.read("var_used_at")?,
        var_defined_at: facts.read("var_defined_at")?,
        use_of_var_derefs_origin: facts.read("use_of_var_derefs_origin")?,
        universal_region: facts.read("universal_region")?,
        ..Default::default()
    };
    program.run();
    Ok(vec![
        ("subset", program.subset.len()),
        ("holds", program.holds.len()),
        ("conflict", program.conflict.len()),
    ])
}

ascent! {
    struct Contexts;
    relation address_of(Symbol, Symbol);
    relation copy(Symbol, Symbol);
    relation load(Symbol, Symbol);
    relation store(Symbol, Symbol);

    relation at(Symbol, (Symbol, Symbol), Symbol);
    at(v, (*v, *v), o) <-- address_of(v, o);
    at(v, (*w, trail.0), o) <-- copy(w, v), at(w, trail, o);
    at(v, (*p, *o), t) <-- load(v, p), any(p, o), holds(o, t);

    relation any(Symbol, Symbol);
    any(v, o) <-- at(v, _, o);

    relation holds(Symbol, Symbol);
    holds(o, t) <-- store(v, p), any(p, o), any(v, t);

    relation traced(Symbol, (Symbol, Symbol));
    traced(v, trail) <-- at(v, trail, _);
}

/// Points-to facts that remember the last two variables they came through.
pub fn contexts(facts: &mut Facts) -> Result<Sizes> {
    let mut program = Contexts {
        address_of: facts.read("address_of")?,
        copy: facts.read("copy")?,
        load: facts.read("load")?,
        store: facts.read("store")?,
        ..Default::default()
    };
    program.run();
    Ok(vec![("traced", program.traced.len())])
}
