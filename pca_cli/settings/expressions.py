"""Parsing the expressions of --where and --set. Python's parser finds their structure, but never runs them."""

import ast
import re
from collections.abc import Iterator

from pca_cli.errors import UsageError
from pca_cli.values import Value
from pca_cli.wording import listed, option, printable

MAX_LENGTH = 10_000  # characters
MAX_DEPTH = 200  # levels of nested operations; each term of a sum counts as one
_EXCERPT_LENGTH = 30  # characters that an error shows on each side of its position

MATH_FUNCTIONS = ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs")
FUNCTIONS = (*MATH_FUNCTIONS, "missing", "part")
ORDERINGS = ("<", "<=", ">", ">=")
COMPARISONS = (*ORDERINGS, "==", "!=", "in", "not in")
CONDITIONS = (*COMPARISONS, "and", "or", "not", "missing")

_SYMBOLS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "**",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.And: "and",
    ast.Or: "or",
}
_TOKEN = re.compile(
    r"""(?P<text>'[^']*'|"[^"]*")
    | (?P<date>\d{4}-\d\d-\d\d\b)
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?!\w))
    | (?P<kept>(?:and|or|not|in)\b|\*\*|[=!<>]=|[-+*/<>(),])
    | (?P<name>`[^`]*`|[^\W\d]\w*)
    | (?P<space>\s)
    | (?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)
_BACKTICKS = "Put a name that is not a plain word in backticks, as in `net mass`."
_HINTS = {
    "=": "To compare, write ==.",
    "&": "Write 'and' instead of &.",
    "|": "Write 'or' instead of |.",
    "!": "Write 'not' instead of !, or write != to compare.",
    "~": "Write 'not' instead of ~.",
    "^": "For a power, write **.",
    "[": "Write a list in round brackets, as in site in ('a', 'b').",
    "'": "This quote is never closed.",
    '"': "This quote is never closed.",
    "`": "This backtick is never closed.",
    **dict.fromkeys("‘’“”", "Use straight quotes."),
}
_DEFINITION = re.compile(r"\s*(?:`([^`]+)`|([^=`<>!]*[^=`<>!\s]))\s*=(?!=)")


class Node(Value):
    """A node of a parsed expression. `kind` is "column", "number", "text", or an operation's symbol or name."""

    kind: str
    operands: tuple["Node", ...] = ()
    text: str = ""  # a column's name, the quoted text, or a number as it was typed
    number: float = 0
    start: int = 0  # the node's position in the expression's text

    def walk(self) -> Iterator["Node"]:
        yield self
        for operand in self.operands:
            yield from operand.walk()


class Expression(Value):
    """A parsed --where condition or --set definition, with the text that the user typed."""

    typed: str
    root: Node
    name: str | None = None  # the column that --set defines; None for a condition
    is_from_model: bool = False
    from_format_3: bool = False  # see `Shaping.from_format_3`

    @property
    def option(self) -> str:
        return option("where") if self.name is None else option("set")

    @property
    def columns(self) -> list[str]:
        """The names of the columns that the expression reads, in order of appearance."""
        return list(dict.fromkeys(node.text for node in self.root.walk() if node.kind == "column"))

    def at(self, position: int) -> str:
        """Describe a position in the expression, to start an error message."""
        return _describe_position(self.option, self.typed, position)


def parse_condition(typed: str) -> Expression:
    parser = _Parser(option("where"), typed, 0)
    return Expression(typed, parser.condition(parser.tree()))


def parse_definition(typed: str) -> Expression:
    name = _DEFINITION.match(typed)
    if not name:
        raise UsageError(
            f"{option('set')} takes NAME=EXPRESSION, such as rate=points/minutes, not {printable(typed[:60])!r}."
        )
    parser = _Parser(option("set"), typed, name.end())
    return Expression(typed, parser.node(parser.tree()), name[1] or name[2])


def _describe_position(spelled_option: str, typed: str, position: int) -> str:
    before = typed[max(position - _EXCERPT_LENGTH, 0) : position]
    after = typed[position:][:_EXCERPT_LENGTH]
    return f'{spelled_option}, at character {position + 1} of "{printable(before)}▸{printable(after)}"'


class _Parser:
    """Turns the text of one expression into a tree of nodes.

    Before Python parses the text, names and quoted text are masked with placeholders of the same length. Any word can
    therefore name a column, and positions in Python's tree match those in the original text.
    """

    def __init__(self, option: str, typed: str, start: int) -> None:
        self._option = option
        self._typed = typed
        self._start = len(typed) - len(typed[start:].lstrip())

    def tree(self) -> ast.expr:
        """Mask the text, and return Python's syntax tree for it."""
        if len(self._typed) > MAX_LENGTH:
            raise UsageError(f"{self._option} has over {MAX_LENGTH:,} characters. Split it into several.")
        masked = "".join(map(self._mask, _TOKEN.finditer(self._typed, self._start)))
        try:
            return ast.parse(masked, mode="eval").body
        except SyntaxError as error:
            position = (error.offset or len(masked) + 1) - 1
            has_loose_words = re.search(r"\bx+ +x+\b", masked)
            hint = _BACKTICKS if has_loose_words else "Check its brackets and operators."
            raise self._error(position, f"this cannot be read. {hint}") from None
        except (RecursionError, MemoryError):
            raise self._too_deep() from None

    def node(self, tree: ast.expr, depth: int = 0) -> Node:
        """Convert a syntax tree to a Node, and raise a UsageError for anything outside our language."""
        if depth > MAX_DEPTH:
            raise self._too_deep()
        start = self._start + tree.col_offset
        source = self._typed[start : self._start + (tree.end_col_offset or 0)]
        depth += 1
        match tree:
            case ast.Name() if source in ("True", "False"):
                return Node("number", text=source, number=float(source == "True"), start=start)
            case ast.Name():
                return Node("column", text=source.strip("`"), start=start)
            case ast.Constant(value=str()) if _TOKEN.fullmatch(source):
                return Node("text", text=source[1:-1], start=start)
            case ast.Constant(value=int() | float()):
                return Node("number", text=source, number=float(source), start=start)
            case ast.UnaryOp(op=ast.Not()):
                return Node("not", (self.condition(tree.operand, depth),), start=start)
            case ast.UnaryOp():
                sign = -1 if isinstance(tree.op, ast.USub) else 1
                operand = self._number(tree.operand, depth)
                if operand.kind == "number":
                    return Node("number", text=source, number=sign * operand.number, start=start)
                return Node("*", (Node("number", number=sign), operand), start=start)
            case ast.BinOp() if type(tree.op) in _SYMBOLS:
                operands = (self._number(tree.left, depth), self._number(tree.right, depth))
                return Node(_SYMBOLS[type(tree.op)], operands, start=start)
            case ast.BoolOp():
                parts = tuple(self.condition(part, depth) for part in tree.values)
                return Node(_SYMBOLS[type(tree.op)], parts, start=start)
            case ast.Compare():
                pairs = zip([tree.left, *tree.comparators], tree.ops, tree.comparators, strict=False)
                links = tuple(self._comparison(left, _SYMBOLS[type(op)], right, depth) for left, op, right in pairs)
                return links[0] if len(links) == 1 else Node("and", links, start=start)
            case ast.Call(func=ast.Name()):
                return self._call(re.split(r"\W", source)[0], tree, depth)
        raise self._error(tree.col_offset, "this is not allowed in an expression.")

    def condition(self, tree: ast.expr, depth: int = 0) -> Node:
        """Convert a syntax tree that must be a condition or a column."""
        node = self.node(tree, depth)
        if node.kind not in (*CONDITIONS, "column"):
            raise self._error(tree.col_offset, "this is not a condition. Compare it with something, as in games >= 10.")
        return node

    def _number(self, tree: ast.expr, depth: int) -> Node:
        """Convert a syntax tree that arithmetic is applied to, and so must not be quoted text."""
        node = self.node(tree, depth)
        if node.kind == "text":
            raise self._error(tree.col_offset, f"arithmetic needs a number, not quoted text. {_BACKTICKS}")
        return node

    def _comparison(self, left: ast.expr, symbol: str, right: ast.expr, depth: int) -> Node:
        is_list = symbol in ("in", "not in")
        others = right.elts if is_list and isinstance(right, ast.Tuple) else [right]
        operands = tuple(self.node(tree, depth) for tree in (left, *others))
        if not others or all(node.kind in ("text", "number") for node in operands):
            raise self._error(left.col_offset, f"this compares no column. {_BACKTICKS}")
        if operands[0].kind == "text" and is_list:
            raise self._error(left.col_offset, "in takes a column and a list, as in site in ('a', 'b').")
        return Node(symbol, operands, start=self._start + left.col_offset)

    def _call(self, name: str, tree: ast.Call, depth: int) -> Node:
        start = self._start + tree.col_offset
        if name not in FUNCTIONS or tree.keywords:
            raise self._error(tree.col_offset, f"there is no such function. The functions are: {listed(FUNCTIONS)}.")
        if name == "part":
            return Node(name, self._arguments_of_part(tree, depth), start=start)
        if len(tree.args) != 1:
            raise self._error(tree.col_offset, f"{name} takes one argument.")
        return Node(name, (self._number(tree.args[0], depth),), start=start)

    def _arguments_of_part(self, tree: ast.Call, depth: int) -> tuple[Node, ...]:
        arguments = tuple(self.node(argument, depth) for argument in tree.args)
        match arguments:
            case (
                Node(kind="column" | "part"),
                Node(kind="text", text=delimiter),
                Node(kind="number", number=position),
            ):
                if delimiter and 1 <= position < 1e9 and position.is_integer():
                    return arguments
        usage = "part takes a column, a separator in quotes and a number from 1, as in part(name, '_', 1)."
        raise self._error(tree.col_offset, usage)

    def _mask(self, token: re.Match[str]) -> str:
        """Return a placeholder as long as the token, or raise a UsageError if the token is not allowed."""
        size = len(token[0])
        position = token.start() - self._start
        match token.lastgroup:
            case "text":
                return "'" + "x" * (size - 2) + "'"
            case "name":
                return "x" * size
            case "number":
                return "1" * size
            case "space":
                return " "
            case "date":
                raise self._error(position, f"this would be a subtraction. Put a date in quotes, as in '{token[0]}'.")
            case "other":
                hint = _HINTS.get(token[0], _BACKTICKS)
                raise self._error(position, f"{printable(token[0])} is not allowed here. {hint}")
        return token[0]

    def _error(self, position: int, message: str) -> UsageError:
        return UsageError(f"{_describe_position(self._option, self._typed, self._start + position)}: {message}")

    def _too_deep(self) -> UsageError:
        return UsageError(
            f"{self._option} has over {MAX_DEPTH} levels of nested operations. Split it with {option('set')}."
        )
