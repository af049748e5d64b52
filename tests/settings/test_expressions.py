"""The structure that --where and --set are parsed into, and the place at which an error points."""

import re

import pytest

from pca_cli.errors import UsageError
from pca_cli.settings.expressions import MAX_DEPTH, MAX_LENGTH, parse_condition, parse_definition


def in_brackets(node):
    """A tree in prefix notation, such as (+ a 1)."""
    leaves = {"column": node.text, "text": repr(node.text), "number": f"{node.number:g}"}
    return leaves.get(node.kind) or f"({' '.join([node.kind, *map(in_brackets, node.operands)])})"


def error_of(parse, text):
    with pytest.raises(UsageError) as error:
        parse(text)
    return str(error.value)


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("a <= 1", "(<= a 1)"),
        ("a < 1", "(< a 1)"),
        ("1 < a >= b", "(and (< 1 a) (>= a b))"),
        ("a == True or b != False", "(or (== a 1) (!= b 0))"),
        ("not a and missing(b)", "(and (not a) (missing b))"),
        ("a > -2.5e1", "(> a -25)"),
        ("a > +2", "(> a 2)"),
        ("-a > b - c * d ** 2", "(> (* -1 a) (- b (* c (** d 2))))"),
        ("`net mass` / log(class) > 1", "(> (/ net mass (log class)) 1)"),
        ("site in ('a', \"it's\")", "(in site 'a' \"it's\")"),
        ("site not in ('a')", "(not in site 'a')"),
        ("'a' == site", "(== 'a' site)"),
        ("1 in (a, b)", "(in 1 a b)"),
        ("  part(name, '_', 2) == ''", "(== (part name '_' 2) '')"),
    ],
)
def test_a_condition_is_parsed_with_pythons_precedence(text, tree):
    assert in_brackets(parse_condition(text).root) == tree


@pytest.mark.parametrize(
    ("text", "name"), [("rate=a/b", "rate"), (" `a=b` = a/b", "a=b"), ("my rate = a/b", "my rate")]
)
def test_a_definition_has_a_name_and_an_expression(text, name):
    definition = parse_definition(text)
    assert (definition.name, in_brackets(definition.root)) == (name, "(/ a b)")


def test_an_expression_lists_each_of_its_columns_once():
    assert parse_condition("b > a + 1 and b != 'c'").columns == ["b", "a"]


def test_an_expression_knows_its_option():
    assert parse_condition("a > 1").option == "where="
    assert parse_definition("b = a").option == "set="


def test_each_node_knows_where_it_starts_in_the_typed_text():
    text = "x = 2 * (3 + log(a) > b)"
    starts = {node.kind: text[node.start :] for node in parse_definition(text).root.walk()}
    assert starts[">"] == "3 + log(a) > b)"
    assert starts["log"] == "log(a) > b)"
    assert starts["column"] == "b)"


@pytest.mark.parametrize(
    ("marked", "advice"),
    [
        ("y = a > 1 ▸& b", "Write 'and'"),
        ("y = a > ▸2024-03-01", "date in quotes"),
        ("y = a > 1 and ▸b + 1", "not a condition"),
        ("y = a + ▸'b'", "needs a number"),
        ("y = 1 + ▸sin(a)", "no such function"),
        ("y = 1 + ▸log(a, **b)", "no such function"),
        ("y = 1 + ▸log(a, b)", "one argument"),
        ("y = b or ▸'a' == 1", "compares no column"),
        ("y = b or ▸a in ()", "compares no column"),
        ("y = b or ▸'a' in (b, c)", "a column and a list"),
        ("y = a == ▸(1, 2)", "not allowed"),
        ("y = a == ▸'b' 'c'", "not allowed"),
        ("y = net ▸mass", "backticks"),
        ("y = a + ▸* b", "brackets and operators"),
        ("y = a +▸", "brackets and operators"),
        ("y = ▸part(a, '', 1)", "part takes"),
        ("y = ▸part(a, '_', 0)", "part takes"),
        ("y = ▸part(a, '_', 1.5)", "part takes"),
    ],
)
def test_an_error_points_at_its_place_and_gives_advice(marked, advice):
    message = error_of(parse_definition, marked.replace("▸", ""))
    assert f'character {marked.index("▸") + 1} of "{marked}"' in message
    assert advice in message


def test_an_error_in_a_long_expression_shows_only_its_surroundings():
    message = error_of(parse_condition, f"{'a' * 100} = {'b' * 100}")
    assert re.search(r'character 102 of "a{10,50} ▸= b{10,50}"', message)


@pytest.mark.parametrize("text", ["a + b", "a == b", "= b"])
def test_a_definition_needs_a_name(text):
    assert "NAME=EXPRESSION" in error_of(parse_definition, text)


def test_an_expression_may_be_neither_too_long_nor_too_deep():
    parse_condition("a" * MAX_LENGTH)
    assert "characters" in error_of(parse_condition, "a" * (MAX_LENGTH + 1))
    parse_definition("y = a" + " + a" * MAX_DEPTH)
    assert "nested" in error_of(parse_definition, "y = a" + " + a" * (MAX_DEPTH + 1))
