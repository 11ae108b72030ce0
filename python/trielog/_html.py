"""Rows and proofs in a notebook. The markup has no script, and takes its colours from the page."""

import html
from collections import deque
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._proof import Proof
    from ._rows import Rows

_MAX_ROWS = 20
_MAX_CHARACTERS = 200
_MAX_FACTS = 500
# Browsers flatten markup that nests deeper than a few hundred elements.
_MAX_DEPTH = 60
_OPEN_DEPTH = 3

# Jupyter typesets text between dollar signs as mathematics, outside elements of these classes.
_PLAIN = 'class="tex2jax_ignore mathjax_ignore"'
_FAINT = "opacity:.65;font-weight:normal"


def _text(text: str) -> str:
    """Return markup that shows `text` as it is, with what cannot be seen spelled out."""
    if len(text) > _MAX_CHARACTERS:
        text = text[:_MAX_CHARACTERS] + "…"
    return html.escape("".join(c if c.isprintable() else ascii(c)[1:-1] for c in text))


def table(rows: "Rows", verb: str = "") -> str:
    """Return a table of the first rows."""
    styles = [
        f"text-align:{'left' if kind in ('symbol', 'record') else 'right'};"
        "white-space:pre-wrap;overflow-wrap:anywhere;padding:.2em .6em"
        for kind in rows.types
    ]
    head = "".join(
        f'<th style="{style}">{_text(name)}<br><small style="{_FAINT}">{kind}</small></th>'
        for name, kind, style in zip(rows.columns, rows.types, styles, strict=True)
    )
    body = "".join(
        "<tr>"
        + "".join(
            f'<td style="{style}">{_text(_shown(value))}</td>'
            for value, style in zip(row, styles, strict=True)
        )
        + "</tr>"
        for row in islice(rows, _MAX_ROWS)
    )
    count = f"{len(rows):,} {'row' if len(rows) == 1 else 'rows'} {verb}".strip()
    if len(rows) > _MAX_ROWS:
        count += f", of which {_MAX_ROWS} are shown"
    return (
        f'<div {_PLAIN} style="margin-bottom:.6em"><small style="{_FAINT}">{count}</small>'
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )


def _shown(value: object) -> str:
    try:
        return str(value)
    except RecursionError:
        return "(…)"


@dataclass
class _Node:
    proof: "Proof"
    depth: int
    note: str = ""
    # `None` unless the fact is proved here.
    premises: list["_Node"] | None = None


def tree(proof: "Proof") -> str:
    """Return a tree that folds. It is cut breadth first, so that a large one keeps its top."""
    root = _Node(proof, 0)
    queue, proved, count = deque([root]), set(), 1
    while queue:
        node = queue.popleft()
        fact, location = node.proof.fact, node.proof.location
        if location is None:
            node.note = "given" if node.proof.is_given else "merged"
        elif fact in proved:
            node.note = "proved elsewhere in this tree"
        elif count >= _MAX_FACTS or node.depth >= _MAX_DEPTH:
            node.note = f"{location}; print the proof for the rest"
        else:
            # The text of a fact that is not UTF-8, or too long, may stand for others too.
            if "\ufffd" not in fact and "[…]" not in fact:
                proved.add(fact)
            node.note = location
            node.premises = [_Node(premise, node.depth + 1) for premise in node.proof.premises]
            queue.extend(node.premises)
            count += len(node.premises)
    style = "font-family:monospace;line-height:1.6;white-space:pre-wrap;overflow-wrap:anywhere"
    return f'<div {_PLAIN} style="{style}">{_subtree(root)}</div>'


def _subtree(node: _Node) -> str:
    label = f'{_text(node.proof.fact)}  <span style="{_FAINT}">[{_text(node.note)}]</span>'
    if node.premises is None:
        return _leaf(label)
    rule = _text(" ".join((node.proof.rule or "").split()))
    below = [_subtree(premise) for premise in node.premises]
    below += [_leaf(_text(condition)) for condition in node.proof.conditions]
    return (
        f"<details{' open' if node.depth < _OPEN_DEPTH else ''}>"
        f'<summary title="{rule}" style="display:list-item;cursor:pointer">{label}</summary>'
        '<div style="margin-left:.3em;padding-left:1em;border-left:1px solid #8886">'
        f"{''.join(below)}</div></details>"
    )


def _leaf(label: str) -> str:
    return f'<div style="padding-left:1.06em">{label}</div>'
