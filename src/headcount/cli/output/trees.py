from collections.abc import Callable, Iterator, Sequence
from typing import Any

Node = dict[str, Any]


def branches(nodes: Sequence[Node], children: Callable[[Node], Sequence[Node]], stem: str = "") -> Iterator[Node]:
    """Each node and those below it, with the lines that lead to it as `branch`."""
    for number, node in enumerate(nodes, start=1):
        is_last = number == len(nodes)
        yield node | {"branch": stem + ("└─ " if is_last else "├─ ")}
        yield from branches(children(node), children, stem + ("   " if is_last else "│  "))


def forest(roots: Sequence[Node], children: Callable[[Node], Sequence[Node]]) -> Iterator[Node]:
    for root in roots:
        yield root | {"branch": ""}
        yield from branches(children(root), children)
