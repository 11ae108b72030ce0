//! The forks on the way to a point. The nearest one that some points share is where they parted.

use std::rc::Rc;

use trielog_typing::Env;

use super::Point;

pub(super) struct Scope {
    /// What was known at the fork.
    pub env: Env,
    parent: Option<Rc<Self>>,
    depth: usize,
}

impl Point {
    /// Makes this point a fork, from which others are about to part.
    pub fn fork(self) -> Rc<Scope> {
        let mut parent = self.scope;
        // No other path can meet this one at a fork that nothing else holds.
        while let Some(closed) = parent.take_if(|scope| Rc::strong_count(scope) == 1) {
            parent = closed.parent.clone();
        }
        Rc::new(Scope {
            env: self.env,
            depth: parent.as_ref().map_or(0, |scope| scope.depth + 1),
            parent,
        })
    }
}

/// The fork at which two or more points parted, and the number of forks from there to all of them.
pub(super) fn common<'a>(points: impl Iterator<Item = &'a Point>) -> (Rc<Scope>, usize) {
    let scopes: Vec<&Rc<Scope>> = points
        .map(|point| point.scope.as_ref().expect("the points have parted"))
        .collect();
    // Neighbours are near each other, so this is linear even for the exits of a long chain of tests.
    let shared = scopes.windows(2).map(|pair| {
        let (mut a, mut b) = (pair[0], pair[1]);
        while !Rc::ptr_eq(a, b) {
            let deeper = if a.depth > b.depth { &mut a } else { &mut b };
            *deeper = deeper
                .parent
                .as_ref()
                .expect("the points are in one function");
        }
        a
    });
    let fork = shared.min_by_key(|scope| scope.depth).unwrap_or(scopes[0]);
    (
        fork.clone(),
        scopes.iter().map(|scope| scope.depth - fork.depth).sum(),
    )
}

/// A chain of forks can be too long to drop by recursion.
impl Drop for Scope {
    fn drop(&mut self) {
        let mut parent = self.parent.take();
        while let Some(mut scope) = parent.and_then(Rc::into_inner) {
            parent = scope.parent.take();
        }
    }
}
