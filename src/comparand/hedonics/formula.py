"""Formulas: parsed by formulaic, but evaluated here, so that none is ever run as code."""

import ast
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from comparand.errors import ComparandError, suggestion

_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    **{name: getattr(np, name) for name in ("log", "log10", "log2", "log1p", "exp", "sqrt", "abs")},
    "I": lambda values: values,
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


@dataclass(frozen=True)
class Factor:
    """One variable of a term, such as `log(area)`, `C(floor)` or `s(longitude, latitude)`."""

    label: str
    kind: Literal["value", "category", "smooth", "random"]
    arguments: tuple[ast.expr, ...] = field(compare=False)
    base: str | None = None
    size: int | None = None

    @classmethod
    def of(cls, name: str, function: str | None = None) -> "Factor":
        if function is None:
            return cls(name, "value", (ast.Name(name),))
        call = ast.Call(ast.Name(function), [ast.Name(name)], [])
        return cls(f"{function}({quoted(name)})", "value", (call,))

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for node in self.arguments for name in _names(node)))

    @property
    def is_bare(self) -> bool:
        return self.kind == "value" and isinstance(self.arguments[0], ast.Name)

    @property
    def is_log(self) -> bool:
        node = self.arguments[0]
        return self.kind == "value" and isinstance(node, ast.Call) and _function(node) == "log"

    @property
    def text(self) -> str:
        return quoted(self.label) if self.is_bare else self.label


Term = tuple[Factor, ...]


@dataclass(frozen=True)
class Formula:
    response: Factor
    terms: tuple[Term, ...]
    intercept: bool = True

    def __str__(self) -> str:
        terms = [":".join(factor.text for factor in term) for term in self.terms]
        return f"{self.response.text} ~ {' + '.join(['0'] * (not self.intercept) + terms) or 1}"

    @property
    def factors(self) -> list[Factor]:
        return list(dict.fromkeys(factor for term in self.terms for factor in term))

    def with_terms(self, terms: list[Term]) -> "Formula":
        return replace(self, terms=tuple(terms))


def quoted(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"


@lru_cache(maxsize=64)
def parse(text: str, everything: tuple[str, ...]) -> Formula:
    """`everything` is what a dot stands for."""
    from formulaic import Formula as Parsed
    from formulaic.errors import FormulaicError

    context = {"__formulaic_variables_available__": everything}
    try:
        parsed: Any = Parsed(text, _context=context)
        sides = list(parsed.lhs), list(parsed.rhs)
        left, right = ([term.factors for term in side] for side in sides)
    except (FormulaicError, SyntaxError, AttributeError, RecursionError) as error:
        cause = f" ({str(error).splitlines()[0]})" if isinstance(error, FormulaicError) else ""
        raise ComparandError(
            f"The formula {text!r} cannot be read{cause}. Write it like 'log(price) ~ log(area) + "
            "district', with `backticks` round a name that has spaces or brackets."
        ) from None
    if len(left) != 1 or len(left[0]) != 1:
        raise ComparandError(f"The formula {text!r} needs one response before the ~.")
    terms = [tuple(map(_factor, term)) for term in right if term[0].expr != "1"]
    for term in terms:
        if len(term) > 1 and any(factor.kind in ("smooth", "random") for factor in term):
            raise ComparandError("A smooth cannot be in an interaction. Use s(x, y) for a surface.")
    return Formula(_factor(left[0][0]), tuple(terms), len(terms) < len(right))


def _factor(parsed: Any) -> Factor:
    label = str(parsed.expr)
    if parsed.eval_method.value == "lookup":
        return Factor.of(label)
    names = re.findall(r"`([^`]*)`", label)
    places = iter(range(len(names)))
    node = ast.parse(re.sub(r"`[^`]*`", lambda _: f"_{next(places)}_", label), mode="eval").body
    for child in ast.walk(node):
        if isinstance(child, ast.Name) and (place := re.fullmatch(r"_(\d+)_", child.id)):
            child.id = names[int(place[1])]
    if not _names(node):
        raise ComparandError(f"The term {label!r} names no column.")
    if (
        not isinstance(node, ast.Call)
        or _function(node) not in ("C", "factor", "s")
        or not node.args
    ):
        return Factor(label, "value", (node,))
    options = {k.arg: k.value.value for k in node.keywords if isinstance(k.value, ast.Constant)}
    if _function(node) != "s":
        settings = [*node.args[1:], *(keyword.value for keyword in node.keywords)]
        bases = [c.value for s in settings for c in ast.walk(s) if isinstance(c, ast.Constant)]
        if len(bases) != len(settings) or len(bases) > 1:
            raise ComparandError(
                f"In {label}, only a baseline can be set, as in C(floor, base='low')."
            )
        return Factor(label, "category", (node.args[0],), base=str(bases[0]) if bases else None)
    size, basis = options.get("k"), options.get("bs", "tp")
    is_sound = len(node.args) <= (1 if basis == "re" else 2) and basis in ("tp", "re")
    is_sound &= size is None or (isinstance(size, int) and len(node.args) + 1 < size <= 500)
    if not is_sound or len(options.keys() & {"k", "bs"}) < len(node.keywords):
        raise ComparandError(
            f"{label} is not a known smooth. Use s(x), s(x, y), s(x, k=20) with k from 4 to 500, "
            "or s(category) for a random effect."
        )
    kind: Literal["random", "smooth"] = "random" if basis == "re" else "smooth"
    return Factor(label, kind, tuple(node.args), size=size if isinstance(size, int) else None)


def _function(call: ast.Call) -> str:
    return ast.unparse(call.func).removeprefix("np.")


def _names(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Name):
        return [node.id]
    children = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
    return [name for child in children for name in _names(child)]


def evaluate(node: ast.expr, column: Callable[[str], Any]) -> Any:
    """Arithmetic, comparisons and the listed functions of columns, and nothing else."""
    match node:
        case ast.Name(name):
            return column(name)
        case ast.Constant(int() | float() as number):
            return np.float64(number)
        case ast.Constant(str() as text):
            return text
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](evaluate(operand, column))
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            sides = (np.asarray(evaluate(side, column), float) for side in (left, right))
            return _OPERATORS[type(sign)](*sides)
        case ast.Compare(left, [sign], [right]) if type(sign) in _OPERATORS:
            first, second = evaluate(left, column), evaluate(right, column)
            unknown = (first != first) | (second != second)
            return np.where(unknown, np.nan, _OPERATORS[type(sign)](first, second))
        case ast.Call(args=[argument], keywords=[]) if _function(node) in _FUNCTIONS:
            return _FUNCTIONS[_function(node)](evaluate(argument, column))
    name = _function(node) if isinstance(node, ast.Call) else ast.unparse(node)
    raise ComparandError(
        f"A formula cannot use {name!r}. {suggestion(name, [*_FUNCTIONS, 'C', 's'])}"
    )
