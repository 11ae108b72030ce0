//! The checker of peephole rules.

use trielog_compiler::Rules;
use trielog_typing::Ints;

fn verdict(text: &str) -> String {
    match Rules::default().add("a.rules", text) {
        Ok(_) => "holds".to_owned(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn the_built_in_rules_hold() {
    assert_eq!(verdict(Ints::IDENTITIES), "holds");
    assert_eq!(
        verdict(include_str!("../../src/rules/standard.rules")),
        "holds"
    );
}

#[test]
fn each_rule_of_the_list_gets_its_verdict() {
    let rules = include_str!("verdicts.rules").lines();
    let rules = rules.filter(|line| !line.is_empty() && !line.starts_with("//"));
    let verdicts: String = rules
        .map(|rule| format!("{rule}\n{}\n\n", verdict(rule)))
        .collect();
    expect_test::expect_file!["verdicts.out"].assert_eq(&verdicts);
}

#[test]
fn a_comment_ends_at_a_lone_carriage_return() {
    assert_ne!(verdict("// c\rdiv(x, x) = 2.\r"), "holds");
}

#[test]
fn a_file_with_a_false_rule_adds_none() {
    let mut rules = Rules::default();
    assert!(
        rules
            .add("a.rules", "mul(x, 2) = add(x, x). add(x, 1) = x.")
            .is_err()
    );
    assert_eq!(rules, Rules::default());
}
