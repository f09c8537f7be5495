"""Each row of a family as people would write it, such as "x[3] <= x[4]"."""

import re
from collections.abc import Iterator

from gdcli.formula.families.grid import Grid
from gdcli.formula.parser import expression
from gdcli.formula.statements import Constraint, Link

_BRACED_MEMBER = re.compile(r"\{(\w+\[(?:[^}]|\}\})*\])\}")


def as_shown(text: str) -> str:
    """With a member such as {Vm[treated]} spelled as results spell it."""
    if "{" not in text:
        return text.strip()
    return _BRACED_MEMBER.sub(lambda match: match[1].replace("}}", "}"), text.strip())


def labels(constraint: Constraint, link: Link, grid: Grid) -> list[str]:
    text, tokens = constraint.source.text, constraint.source.tokens
    columns, end = [], tokens[link.span.start].start
    for span, node, stands_alone in _blanks(constraint, link.span):
        before = text[end : tokens[span.start].start]
        follows_value = before.rstrip()[-1:].isalnum()
        numbers = (
            f"{value:.10g}"
            if stands_alone or (value >= 0 and not follows_value)
            else f"({value:.10g})"
            for value in (grid.values(node) + 0.0).tolist()
        )
        columns.append([before + number for number in numbers])
        end = tokens[span[-1]].end
    columns.append([text[end : tokens[link.span[-1]].end]] * grid.size)
    return ["".join(pieces) for pieces in zip(*columns, strict=True)]


def _blanks(constraint: Constraint, span: range) -> Iterator[tuple[range, int, bool]]:
    """What differs by row: all of an index in square brackets, or else one index in a formula."""
    source, bound = constraint.source, constraint.bound
    known = {*bound, *source.scope.fixed}
    whole: dict[int, range] = {}
    position = span.start
    while position < span.stop:
        kind, word, *_ = source.tokens[position]
        if kind == "[":
            for part in source.arguments(position):
                tokens = source.tokens[part.start : part.stop]
                if all(token.text in known for token in tokens if token.kind in ("name", "braced")):
                    whole[part.start] = part
        if part := whole.get(position, range(0)):
            yield part, expression(source, part, bound), True
        elif kind == "name" and word in bound:
            yield range(position, position + 1), bound[word], False
        position += len(part) or 1
