"""Arithmetic for the model, which is not trusted with its own."""

import ast
import operator
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal

from pydantic import BaseModel, Field

from agent.tools.tool import Arguments, Scope, ToolError, tool

_OPERATORS: dict[type[ast.operator], Callable[[Decimal, Decimal], Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


class Sum(Arguments):
    expression: str = Field(max_length=200)


class Worked(BaseModel):
    expression: str
    value: Decimal


@tool(reads_account=False)
async def calculate(scope: Scope, arguments: Sum) -> Worked:
    """Works out an expression of numbers, + - * / and brackets, to two decimal places."""
    try:
        value = _value_of(ast.parse(arguments.expression.strip(), mode="eval").body)
        rounded = value.quantize(Decimal("0.01"), ROUND_HALF_UP)
    except (SyntaxError, ValueError, ArithmeticError):
        raise ToolError("Use only numbers, + - * / and brackets, and no division by 0.") from None
    return Worked(expression=arguments.expression, value=rounded)


def _value_of(node: ast.expr) -> Decimal:
    match node:
        case ast.Constant(value=int() | float() as number):
            return Decimal(str(number))
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value_of(left), _value_of(right))
    raise ValueError
