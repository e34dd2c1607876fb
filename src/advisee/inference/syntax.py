"""The grammar of R's formulas, as a tree. Nothing in a formula is ever run."""

import re
from dataclasses import dataclass

from advisee.runtime.errors import InputError

MAX_LENGTH, MAX_DEPTH, MAX_TOKENS = 4000, 20, 600
_TOKEN = re.compile(r"\s*(`[^`]+`|[^\W\d][\w.]*|\d*\.?\d+|\|\||\*\*|\S)")
_BINDING = {"~": 1, "|": 2, "||": 2, "+": 3, "-": 3, "*": 4, "/": 4, ":": 5, "^": 7}
_UNARY = 6


@dataclass(frozen=True)
class Tree:
    """`kind` is an operator, `()` for brackets, `call`, `name` or `number`. `text` is the formula's
    own for this part.
    """

    kind: str
    text: str
    parts: tuple["Tree", ...] = ()


class _Parser:
    def __init__(self, formula: str) -> None:
        self.formula, self.tokens, self.at = formula, list(_TOKEN.finditer(formula)), 0

    def peek(self) -> str:
        return self.tokens[self.at][1].replace("**", "^") if self.at < len(self.tokens) else ""

    def unexpected(self) -> InputError:
        where = f"at {self.peek()!r}, character {self.tokens[self.at].start(1) + 1}" if self.peek() else "at its end"
        return InputError(f"The formula cannot be read {where}. An example: final ~ advice + (1 | person)")

    def since(self, first: int) -> str:
        return self.formula[self.tokens[first].start(1) : self.tokens[self.at - 1].end()]

    def expression(self, tighter_than: int, depth: int) -> Tree:
        if depth > 4 * MAX_DEPTH:
            raise InputError(f"The formula is over the limit of {MAX_DEPTH} levels of brackets.")
        first, tree = self.at, self.operand(depth)
        while _BINDING.get(operator := self.peek(), 0) > tighter_than:
            self.at += 1
            right = self.expression(_BINDING[operator], depth + 1)
            tree = Tree(operator, self.since(first), (tree, right))
        return tree

    def operand(self, depth: int) -> Tree:
        first, token = self.at, self.peek()
        is_name, is_number = bool(re.match(r"`.|[^\W\d]", token)), bool(re.match(r"\.?\d", token))
        if not (is_name or is_number or token in ("-", "(")):
            raise self.unexpected()
        self.at += 1
        if token == "-":
            inner = self.expression(_UNARY, depth + 1)
            return Tree("-", self.since(first), (inner,))
        if is_number or (is_name and self.peek() != "("):
            return Tree("number" if is_number else "name", token.strip("`"))
        self.at += is_name
        inner = self.expression(1, depth + 2)
        if self.peek() != ")":
            raise self.unexpected()
        self.at += 1
        return (
            Tree("call", self.since(first), (Tree("name", token), inner))
            if is_name
            else Tree("()", self.since(first), (inner,))
        )


def parse(formula: str) -> tuple[Tree, Tree]:
    """The two sides of a formula."""
    parser = _Parser(formula[: MAX_LENGTH + 1])
    if len(formula) > MAX_LENGTH or len(parser.tokens) > MAX_TOKENS:
        raise InputError(f"The formula is over the limit of {MAX_LENGTH:,} characters or {MAX_TOKENS} words and signs.")
    tree = parser.expression(0, 0)
    if parser.peek() or tree.kind != "~":
        raise parser.unexpected()
    return tree.parts[0], tree.parts[1]
