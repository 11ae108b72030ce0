"""What a notebook shows."""

from html.parser import HTMLParser

from trielog import Database

HOSTILE = "</td></table><script>alert(1)</script><img src=x onerror='a'>&amp;"
OWN_TAGS = {"div", "small", "table", "thead", "tbody", "tr", "th", "td", "br"}
OWN_TAGS |= {"details", "summary", "span"}


class Page(HTMLParser):
    """The tags, attributes and text of some markup."""

    def __init__(self, markup: str) -> None:
        super().__init__()
        self.tags: list[str] = []
        self.attributes: set[str] = set()
        self.text = ""
        self.feed(markup)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        """Note an element."""
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data: str) -> None:
        """Note some text."""
        self.text += data


def test_the_text_of_users_stays_text(db: Database) -> None:
    old = db.fork()
    db.insert("depends", [("tls", HOSTILE)])
    db.add('needs(d, p) :- depends(p, d), p != "\\" onclick=\\"<b>".')
    for shown in (db["needs"], db.diff(old, "needs"), db.why("needs", (HOSTILE, "tls"))):
        page = Page(shown._repr_html_())
        assert HOSTILE in page.text
        assert set(page.tags) <= OWN_TAGS
        assert page.attributes <= {"class", "style", "title", "open"}


def test_what_cannot_be_seen_is_spelled_out(db: Database) -> None:
    db.insert("depends", [("a\0\u202e\n", b"\xff")])
    assert r"a\x00\u202e\n\udcff" in Page(db["depends"]._repr_html_()).text


def test_a_large_table_and_a_deep_proof_are_cut() -> None:
    db = Database(".decl n(x: number) n(0). n(x + 1) :- n(x), x < 2000.")
    table, tree = Page(db["n"]._repr_html_()), Page(db.why("n", 2000)._repr_html_())
    assert table.tags.count("tr") == 21
    assert "2,001 rows, of which 20 are shown" in table.text
    assert tree.tags.count("details") == 60
    assert "print the proof for the rest" in tree.text
    assert repr(db["n"]) == "<Rows (x), 2,001 in all: [(0,), (1,), (2,), (3,), (4,), …]>"


def test_a_shared_premise_is_proved_once() -> None:
    db = Database(".decl n(x: number) n(0). n(1). n(x + 2) :- n(x), n(x + 1), x < 40.")
    assert Page(db.why("n", 41)._repr_html_()).tags.count("details") == 40
