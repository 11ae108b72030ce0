//! The order of characters in a replicated text, each named by a clock and a site.

use anyhow::Result;
use ascent::ascent;

use crate::Sizes;
use crate::facts::Facts;

ascent! {
    struct Editing;
    relation insert(u32, u32, u32, u32);
    relation remove(u32, u32);

    relation before(u32, u32, u32, u32);
    before(t1, s1, t2, s2) <-- insert(t1, s1, t, s), insert(t2, s2, t, s), if t1 > t2;
    before(t1, s1, t1, s2) <-- insert(t1, s1, t, s), insert(t1, s2, t, s), if s1 > s2;

    relation apart(u32, u32, u32, u32);
    apart(t1, s1, t3, s3) <-- before(t1, s1, t2, s2), before(t2, s2, t3, s3);

    relation resume(u32, u32, u32, u32);
    resume(t1, s1, t2, s2) <-- before(t1, s1, t2, s2), !apart(t1, s1, t2, s2);
    resume(t1, s1, t2, s2) <-- resume(t, s, t2, s2), insert(t1, s1, t, s), !before(t1, s1, _, _);

    relation next(u32, u32, u32, u32);
    next(t, s, t1, s1) <-- insert(t1, s1, t, s), !before(_, _, t1, s1);
    next(t1, s1, t2, s2) <-- resume(t1, s1, t2, s2), !insert(_, _, t1, s1);

    relation skip(u32, u32, u32, u32);
    skip(t1, s1, t2, s2) <-- next(t1, s1, t2, s2), !remove(t1, s1);
    skip(t1, s1, t3, s3) <-- skip(t1, s1, t2, s2), remove(t2, s2), next(t2, s2, t3, s3);

    relation text(u32, u32, u32, u32);
    text(t1, s1, t2, s2) <-- skip(t1, s1, t2, s2), !remove(t2, s2);
}

/// The pairs of neighbouring characters that remain after all edits.
pub fn text(facts: &mut Facts) -> Result<Sizes> {
    let mut program = Editing {
        insert: facts.read("insert")?,
        remove: facts.read("remove")?,
        ..Default::default()
    };
    program.run();
    Ok(vec![("text", program.text.len())])
}
