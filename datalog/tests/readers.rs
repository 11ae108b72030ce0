//! The checks of the fuzzers of fact files and of the preprocessor, on seeded input.

use trielog_models::datalog::{facts, preprocessor};

/// Pieces of `words`, which has `~` between them, in a random order.
fn jumble(random: &mut fastrand::Rng, words: &str, most: usize) -> String {
    let words: Vec<&str> = words.split('~').collect();
    (0..random.usize(..most))
        .map(|_| words[random.usize(..words.len())])
        .collect()
}

#[test]
fn any_fact_file_is_read_consistently_or_refused() {
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..5_000 {
        let choice = [random.u8(..), random.u8(..)];
        let words =
            "1~-2~1.5~a~ ~\t~\t~,~,~::~\n~\n~\r~\"~[~]~[[1]]~nil~$A~$B(a)~1\t1\n~1,1\n~[1, nil]";
        accepted += usize::from(facts::check(
            choice,
            jumble(&mut random, words, 10).as_bytes(),
        ));
    }
    assert!(accepted > 500, "{accepted}");
}

#[test]
fn any_text_is_preprocessed_or_refused() {
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..5_000 {
        let words = "\n#define F(x) ~\n#define A ~\n#if ~\n#else\n~\n#endif\n~F(~A~x~1~(~)~,~#~##~ ~\n~\\\n~\"~/*~*/~é~\r\n~\u{feff}~.once ";
        accepted += usize::from(preprocessor::check(&jumble(&mut random, words, 16)));
    }
    assert!(accepted > 500, "{accepted}");
}
