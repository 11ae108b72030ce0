//! What demand has cost, which decides when to derive a relation whole.
//!
//! This is ski rental with an unknown price. Whenever the steps of demand have doubled, the whole
//! relation is tried with as many. So all queries together cost a few times what the cheaper of the
//! two ways does.

use std::sync::Mutex;

use ahash::AHashMap;

use super::lock;
use crate::ir::RelationId;
use crate::tuning::demand::MAX_ACCOUNTS;

/// By the underived relations that a query reads. All versions of a program pay into them, so that
/// queries between changes also lead to a relation that repair keeps up.
#[derive(Default)]
pub(crate) struct Accounts(Mutex<AHashMap<Vec<RelationId>, Account>>);

#[derive(Default)]
struct Account {
    spent: u64,
    /// The steps that deriving the relations is known to take at least.
    least_price: u64,
    /// The steps at which the next trial is due.
    due: u64,
}

impl Accounts {
    fn with<T>(&self, relations: &[RelationId], change: impl FnOnce(&mut Account) -> T) -> T {
        let mut accounts = lock(&self.0);
        if accounts.len() >= MAX_ACCOUNTS && !accounts.contains_key(relations) {
            accounts.clear();
        }
        change(accounts.entry(relations.to_vec()).or_default())
    }

    pub fn least_price(&self, relations: &[RelationId]) -> u64 {
        self.with(relations, |account| account.least_price)
    }

    /// Adds the `steps` of some demand. If a trial is due, which it never is below `floor`, returns
    /// the steps that it may take. Only one caller is told so.
    pub fn charge(&self, relations: &[RelationId], steps: u64, floor: u64) -> Option<u64> {
        self.with(relations, |account| {
            account.spent += steps;
            (account.spent >= account.due.max(floor)).then(|| {
                (account.least_price, account.due) = (account.spent, 2 * account.spent);
                account.spent
            })
        })
    }

    /// Records a trial that has succeeded in so many `steps`. Other versions start to pay anew.
    pub fn settle(&self, relations: &[RelationId], steps: u64) {
        self.with(relations, |account| {
            *account = Account {
                spent: 0,
                least_price: steps,
                due: steps,
            }
        });
    }
}
