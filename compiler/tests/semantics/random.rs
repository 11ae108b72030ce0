//! Passes keep the behaviour of random programs. `SEEDS=FROM..TO` chooses other seeds.

use std::ops::Range;
use std::{env, panic};

use crate::model::{self, Case, Dice, Language, Verdict, readers};

fn seeds() -> Range<u64> {
    let chosen = env::var("SEEDS").unwrap_or_else(|_| "0..300".into());
    let (from, to) = chosen.split_once("..").expect("SEEDS is FROM..TO");
    from.parse().unwrap()..to.parse().unwrap()
}

fn bytes(seed: u64) -> [u8; 2048] {
    let mut bytes = [0; 2048];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

fn behaviour_is_kept(language: Language) {
    let mut verdicts = Vec::new();
    for seed in seeds() {
        let case = Case::new(language, &mut Dice::new(&bytes(seed)));
        verdicts.extend(
            model::check(&case).unwrap_or_else(|_| panic!("seed {seed}: {}", model::report(&case))),
        );
    }
    // The generator is of no use if its programs all stop early, or never do.
    let percent = |wanted| {
        100 * verdicts
            .iter()
            .filter(|&&verdict| verdict == wanted)
            .count()
            / verdicts.len()
    };
    let shares = [Verdict::Finished, Verdict::Failed, Verdict::Unspecified].map(percent);
    assert!(matches!(shares, [40..=100, 3..=100, 0..20]), "{shares:?}");
}

#[test]
fn bril_programs_behave_as_before() {
    behaviour_is_kept(Language::Bril);
}

#[test]
fn higher_order_programs_behave_as_before() {
    behaviour_is_kept(Language::Ir);
}

#[test]
fn damaged_programs_are_read_or_refused() {
    let is_read = |&seed: &u64| {
        let text = readers::damaged(&mut Dice::new(&bytes(seed)));
        panic::catch_unwind(|| readers::check(&text))
            .unwrap_or_else(|_| panic!("seed {seed}:\n{text}"))
    };
    let percent = 100 * seeds().filter(is_read).count() / seeds().count();
    assert!((5..80).contains(&percent), "{percent}% were read");
}
