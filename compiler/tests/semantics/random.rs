//! Passes and the back end keep the behaviour of random programs. `SEEDS=FROM..TO` chooses other seeds.

use std::ops::Range;
use std::{env, panic};

use crate::model::{self, Case, Check, Dice, Language, Verdict, readers};

fn seeds() -> Range<u64> {
    let chosen = env::var("SEEDS").unwrap_or_else(|_| "0..150".into());
    let (from, to) = chosen.split_once("..").expect("SEEDS is FROM..TO");
    from.parse().unwrap()..to.parse().unwrap()
}

fn bytes(seed: u64) -> [u8; 1024] {
    let mut bytes = [0; 1024];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

fn behaviour_is_kept(language: Language, check: Check) {
    let mut verdicts = Vec::new();
    for seed in seeds() {
        let (bytes, make) = (bytes(seed), |dice: &mut Dice| Case::new(language, dice));
        match check(&make(&mut Dice::new(&bytes))) {
            Ok(found) => verdicts.extend(found),
            Err(fault) => {
                eprintln!("shrinking seed {seed}: {}", fault.sort);
                panic!("seed {seed}: {}", model::report(&bytes, make, check));
            }
        }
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
    behaviour_is_kept(Language::Bril, model::check);
}

#[test]
fn higher_order_programs_behave_as_before() {
    behaviour_is_kept(Language::Ir, model::check);
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn bril_executables_behave_as_the_interpreter_does() {
    behaviour_is_kept(Language::Bril, model::check_native);
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn higher_order_executables_behave_as_the_interpreter_does() {
    behaviour_is_kept(Language::Ir, model::check_native);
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
