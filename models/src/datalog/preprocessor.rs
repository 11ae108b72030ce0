//! What must hold of any text that is preprocessed.

use trielog::{Error, Preprocessor, Program, Text};

/// Returns whether the preprocessor accepts `text`.
pub fn check(text: &str) -> bool {
    // An include could name any file of the machine.
    if text
        .replace(['\\', ' ', '\t', '\r', '\n'], "")
        .contains("include")
    {
        return false;
    }
    let lines = 1..=text.replace("\r\n", "\n").split(['\n', '\r']).count();
    let verdict = |result: Result<Program, Error>| {
        let error = result.err()?;
        let is_inside = |line: Option<usize>| line.is_none_or(|line| lines.contains(&line));
        assert!(
            error
                .diagnostics()
                .iter()
                .all(|fault| is_inside(fault.line())),
            "{error}"
        );
        Some(error.to_string())
    };
    let [expanded, plain] =
        [Preprocessor::new(), Preprocessor::new().without_macros()].map(|preprocessor| {
            let result = preprocessor.expand(text);
            // Snapshots and executables hold the text in this form.
            if let Ok(bytes) = result.as_ref().map(|(text, _)| text.to_bytes()) {
                let copy = Text::from_bytes(&bytes).map(|copy| copy.to_bytes());
                assert!(copy == Some(bytes), "{text:?}");
            }
            (
                result.is_ok(),
                verdict(result.and_then(|(text, _)| Program::parse(text))),
            )
        });
    // With nothing to expand, even the messages are those of the text itself.
    if !["#", "\\", "__", "RAM_", ".once"]
        .iter()
        .any(|mark| text.contains(mark))
    {
        let expected = verdict(Program::parse(text));
        assert_eq!([&expanded.1, &plain.1], [&expected; 2], "{text:?}");
    }
    expanded.0
}
