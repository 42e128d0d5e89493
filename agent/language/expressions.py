"""The `if` and `pay` of a refund rule: an allow-list over Python's syntax, checked when it loads.

A fact may be missing. Arithmetic on one is then missing too, and a comparison with one is false.
"""

import ast
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from difflib import get_close_matches
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any, Literal

# A list has a sum for each of its members, such as what was paid for each category.
Value = Decimal | str | bool | Mapping[str, Decimal] | None
Type = Literal["a number", "text", "true or false", "a list"]

_LONGEST, _DEEPEST = 500, 20
_TRUTHS = {"true": True, "false": False}
_ARITHMETIC: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_COMPARISONS: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, among: item in among,
    ast.NotIn: lambda item, among: item not in among,
}
_EXTREMES = {"min": min, "max": max}
_OF_A_LIST: dict[str, Callable[[Mapping[str, Decimal], Sequence[str]], Any]] = {
    "any_in": lambda sums, among: any(each in among for each in sums),
    "all_in": lambda sums, among: all(each in among for each in sums),
    "items_in": lambda sums, among: sum((sums[each] for each in sums if each in among), Decimal(0)),
}
_ALLOWED = (
    "Use and, or, not, comparisons, + - * /, x in ['a', 'b'], min(x, y), max(x, y),"
    " and any_in, all_in or items_in, as in any_in(categories, ['a', 'b'])"
)


@dataclass(frozen=True, slots=True)
class Fact:
    type: Type
    choices: tuple[str, ...] = ()  # all the texts that it can be, if they are few


def check(text: str, facts: Mapping[str, Fact], wanted: Type) -> None:
    """Raises ValueError, which names the place."""
    if len(text) > _LONGEST:
        raise ValueError(f"it is over {_LONGEST} characters. Split the rule")
    try:
        tree = _parse(text)
    except (SyntaxError, ValueError) as error:
        place = f"at character {getattr(error, 'offset', None) or len(text)}"
        raise ValueError(
            f"{place}: it cannot be read. Use ==, and, or, and straight quotes"
        ) from None
    _check_depth(tree)
    _Checker(facts).expect(tree, wanted)


def _check_depth(node: ast.AST, depth: int = 1) -> None:
    if depth > _DEEPEST and isinstance(node, ast.expr):
        raise _fault(node, f"it is nested over {_DEEPEST} deep")
    for inner in ast.iter_child_nodes(node):
        _check_depth(inner, depth + 1)


def names_in(text: str) -> set[str]:
    return {node.id for node in ast.walk(_parse(text)) if isinstance(node, ast.Name)}


def evaluate(text: str, values: Mapping[str, Value]) -> Any:
    """It has been checked."""
    return _value_of(_parse(text), {**values, **_TRUTHS})


def spelt_out(
    text: str,
    values: Mapping[str, Value],
    show_fact: Callable[[str], str],
    show_part: Callable[[Sequence[str], Decimal], str],
) -> str:
    """Arithmetic as people write it: no zero is added, and min or max is just the side that won.

    `show_part` is given the list and the sum of an `items_in`.
    """
    value_of, shown = partial(_value_of, values=values), list[str]()

    def plain(node: ast.expr) -> ast.expr:
        match node:
            case ast.BinOp(left, ast.Add() | ast.Sub(), right) if not value_of(right):
                return plain(left)
            case ast.BinOp(left, ast.Add(), right) if not value_of(left):
                return plain(right)
            case ast.BinOp(left, how, right):
                return ast.BinOp(plain(left), how, plain(right))
            case ast.UnaryOp(how, inner):
                return ast.UnaryOp(how, plain(inner))
            case ast.Call(ast.Name("min" | "max" as name), sides):
                return plain(_EXTREMES[name](sides, key=value_of))
            case ast.Call(args=[_, among]):
                shown.append(show_part(value_of(among), value_of(node)))
            case ast.Name(name):
                shown.append(show_fact(name))
            case _:
                return node
        return ast.Name("{}")

    return ast.unparse(plain(_parse(text))).translate(str.maketrans("-*/", "−×÷")).format(*shown)


@lru_cache(1000)
def _parse(text: str) -> ast.expr:
    return ast.parse(" ".join(text.splitlines()).strip(), mode="eval").body


def _value_of(node: ast.expr, values: Mapping[str, Value]) -> Any:
    match node:
        case ast.Constant(value=bool() | str() as constant):
            return constant
        case ast.Constant(value=number):
            return Decimal(str(number))
        case ast.Name(id=name):
            return values[name]
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value_of(each, values) for each in items]
        case ast.BoolOp(op=sign, values=parts):
            return (all if isinstance(sign, ast.And) else any)(
                _value_of(each, values) for each in parts
            )
        case ast.UnaryOp(op=ast.Not(), operand=inner):
            return not _value_of(inner, values)
        case ast.UnaryOp(operand=inner):
            return None if (positive := _value_of(inner, values)) is None else -positive
        case ast.BinOp(left=left, op=how, right=right):
            first, second = _value_of(left, values), _value_of(right, values)
            is_missing = (
                first is None or second is None or (isinstance(how, ast.Div) and not second)
            )
            return None if is_missing else _ARITHMETIC[type(how)](first, second)
        case ast.Call(func=ast.Name(id=name), args=arguments):
            given = [_value_of(each, values) for each in arguments]
            return None if None in given else (_EXTREMES | _OF_A_LIST)[name](*given)
    assert isinstance(node, ast.Compare)
    sides = [_value_of(each, values) for each in (node.left, *node.comparators)]
    return None not in sides and all(
        _COMPARISONS[type(sign)](*pair)
        for sign, pair in zip(node.ops, pairwise(sides), strict=True)
    )


@dataclass(frozen=True, slots=True)
class _Checker:
    facts: Mapping[str, Fact]
    _known: dict[ast.expr, Type] = field(default_factory=dict)

    def expect(self, node: ast.expr, wanted: Type) -> None:
        if (found := self._type_of(node)) != wanted:
            raise _fault(node, f"{ast.unparse(node)} is {found}, where {wanted} is needed")

    def _type_of(self, node: ast.expr) -> Type:
        """Remembered, since each side of a comparison is asked about more than once."""
        if node not in self._known:
            self._known[node] = self._find_type_of(node)
        return self._known[node]

    def _find_type_of(self, node: ast.expr) -> Type:
        match node:
            case ast.Constant(value=bool()) | ast.Name(id="true" | "false"):
                return "true or false"
            case ast.Constant(value=int() | float() as number) if number < 10**12:
                return "a number"
            case ast.Constant(value=str()):
                return "text"
            case ast.Name(id=name) if name in self.facts:
                return self.facts[name].type
            case ast.Name(id=name):
                raise _fault(
                    node, f"there is no fact {name}. The nearest is {_nearest(name, self.facts)}"
                )
            case ast.BoolOp(values=parts):
                return self._all(parts, "true or false")
            case ast.UnaryOp(op=ast.Not(), operand=inner):
                return self._all([inner], "true or false")
            case ast.UnaryOp(op=ast.USub(), operand=inner):
                return self._all([inner], "a number")
            case ast.BinOp(left=left, op=how, right=right) if type(how) in _ARITHMETIC:
                return self._all([left, right], "a number")
            case ast.Compare(ops=signs) if all(type(each) in _COMPARISONS for each in signs):
                for sign, pair in zip(signs, pairwise([node.left, *node.comparators]), strict=True):
                    self._check_comparison(sign, *pair)
                return "true or false"
            case ast.Call(ast.Name("min" | "max"), [_, _, *_] as sides, []):
                return self._all(sides, "a number")
            case ast.Call(ast.Name(name), [fact, ast.List(among)], []) if name in _OF_A_LIST:
                self.expect(fact, "a list")
                self._all(among, "text")
                return "a number" if name == "items_in" else "true or false"
        raise _fault(node, f"{ast.unparse(node)[:40]} is not allowed. {_ALLOWED}")

    def _all(self, nodes: Sequence[ast.expr], wanted: Type) -> Type:
        for node in nodes:
            self.expect(node, wanted)
        return wanted

    def _check_comparison(self, sign: ast.cmpop, left: ast.expr, right: ast.expr) -> None:
        if not isinstance(sign, ast.In | ast.NotIn | ast.Eq | ast.NotEq):
            self._all([left, right], "a number")
        elif isinstance(sign, ast.Eq | ast.NotEq):
            self._check_alike(left, right)
            self._check_alike(right, left)
        elif isinstance(right, ast.List | ast.Tuple):
            if self._type_of(left) == "a list":
                given = f"({ast.unparse(left)}, [...])"
                raise _fault(left, f"a list is never in a list. Use any_in{given} or all_in{given}")
            for item in right.elts:
                self._check_alike(left, item)
        else:  # one of a list, or a part of a text
            self.expect(left, "text")
            if self._type_of(right) != "text":
                self.expect(right, "a list")

    def _check_alike(self, left: ast.expr, right: ast.expr) -> None:
        """A misspelt status would never hold, and a later rule would pay in its place."""
        self.expect(right, self._type_of(left))
        if isinstance(left, ast.Name) and isinstance(right, ast.Constant) and left.id in self.facts:
            choices, given = self.facts[left.id].choices, str(right.value)
            if choices and given not in choices:
                raise _fault(
                    right,
                    f"{left.id} is never {given!r}. The nearest is {_nearest(given, choices)!r}",
                )


def _nearest(name: str, known: Iterable[str]) -> str:
    return get_close_matches(name, list(known), n=1, cutoff=0)[0]


def _fault(node: ast.expr, cause: str) -> ValueError:
    return ValueError(f"at character {node.col_offset + 1}: {cause}")
