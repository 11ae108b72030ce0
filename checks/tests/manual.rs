//! Checks the repository's Markdown: its links resolve, and some test runs each page's examples.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// The file that makes doctests of a page's Rust.
const DOCTESTS: &str = "checks/src/lib.rs";
/// The file that runs the pages in `docs/compiler`. It lists them by their bare names.
const COMPILER_PAGES: &str = "compiler/tests/manual.rs";
/// The files that run other examples.
const RUNNERS: [&str; 5] = [
    "cluster/tests/cluster/manual.rs",
    "examples/service/tests/manual.rs",
    "datalog/tests/cli/manual.rs",
    "python/tests/test_manual.py",
    "typing/tests/api/files.rs",
];

#[derive(Default)]
struct Page {
    links: Vec<String>,
    anchors: Vec<String>,
    /// The word after the opening fence of each block.
    languages: Vec<String>,
    /// The runners see only fenced blocks.
    has_indented_block: bool,
}

impl Page {
    fn parse(text: &str) -> Self {
        let (mut page, mut heading) = (Self::default(), String::new());
        let mut repeats = HashMap::<String, usize>::new();
        for event in Parser::new_ext(text, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(fence))) => {
                    let language = fence.split([' ', ',']).next().unwrap_or_default();
                    page.languages.push(language.to_owned());
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => {
                    page.has_indented_block = true;
                }
                Event::Start(Tag::Heading { .. }) => heading.clear(),
                Event::Text(words) | Event::Code(words) => heading += &words,
                Event::End(TagEnd::Heading(_)) => {
                    let anchor = anchor(&heading);
                    let earlier = repeats.entry(anchor.clone()).or_default();
                    page.anchors.push(match *earlier {
                        0 => anchor,
                        count => format!("{anchor}-{count}"),
                    });
                    *earlier += 1;
                }
                _ => {}
            }
        }
        page
    }

    fn has_block(&self, language: &str) -> bool {
        self.languages.iter().any(|found| found == language)
    }
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let words = heading.to_lowercase().replace(' ', "-");
    words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(repository().join(path)).unwrap()
}

/// The path of each Markdown file, from the top of the repository.
fn pages() -> Vec<String> {
    let (mut pages, mut folders) = (Vec::new(), vec![String::new()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(repository().join(&folder)).unwrap() {
            let entry = entry.unwrap();
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.ends_with(".md") {
                pages.push(format!("{folder}{name}"));
            } else if entry.file_type().unwrap().is_dir()
                && !name.starts_with('.')
                && name != "target"
            {
                folders.push(format!("{folder}{name}/"));
            }
        }
    }
    assert!(pages.iter().any(|page| page.starts_with("docs/")));
    pages.sort();
    pages
}

/// Whether a relative link on `page` leads to a file, and to a heading if it names one.
fn resolves(page: &str, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = match file {
        "" => repository().join(page),
        _ => repository().join(page).with_file_name(file),
    };
    let has_anchor = || Page::parse(&read(&target)).anchors.contains(&anchor.into());
    target.exists() && (anchor.is_empty() || target.is_file() && has_anchor())
}

#[test]
fn each_relative_link_resolves() {
    let mut broken = Vec::new();
    for page in pages() {
        for link in Page::parse(&read(&page)).links {
            if !link.contains("://") && !resolves(&page, &link) {
                broken.push(format!("{page}: {link}"));
            }
        }
    }
    assert!(broken.is_empty(), "broken links:\n{}", broken.join("\n"));
}

#[test]
fn a_missing_file_or_heading_is_a_broken_link() {
    let page = "docs/datalog/shell.md";
    assert!(resolves(page, "../../README.md#install"));
    for link in ["README.md", "#install", "../../README.md#absent", "..#a"] {
        assert!(!resolves(page, link), "{link}");
    }
    let page = Page::parse("# What `-O2` does, here\n```sh\n# No heading\n```\n# A\n# A\n");
    assert_eq!(page.anchors, ["what--o2-does-here", "a", "a-1"]);
}

#[test]
fn each_page_with_examples_has_a_test() {
    let (doctests, compiler_pages) = (read(DOCTESTS), read(COMPILER_PAGES));
    let runners = RUNNERS.map(read).concat();
    for path in pages() {
        let (page, quoted) = (Page::parse(&read(&path)), format!("{path}\""));
        let is_doctest = doctests.contains(&quoted);
        let is_listed = |name: &str| compiler_pages.contains(&format!("\"{name}\""));
        let name = path.strip_prefix("docs/compiler/");
        let is_run = runners.contains(&quoted)
            || name.is_some_and(|name| is_listed(name.trim_end_matches(".md")));
        assert!(
            is_doctest || !page.has_block("rust"),
            "{DOCTESTS} lacks {path}"
        );
        assert!(
            is_run || !page.has_block("console") && !page.has_block("sh"),
            "nothing runs the commands of {path}"
        );
        if path.starts_with("docs/") {
            assert!(
                is_doctest || is_run || page.languages.is_empty(),
                "nothing runs the blocks of {path}"
            );
            assert!(!page.has_indented_block, "a block of {path} has no fence");
        }
    }
}
