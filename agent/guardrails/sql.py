"""Admits one plain SELECT and confines it to one customer, without relying on the database to.

Everything is by allow-list, and what runs is written anew from the checked tree.
"""

import logging
import re

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.optimizer.qualify import qualify

from db.billing.customer_sql import MOST_ROWS

logging.getLogger("sqlglot").setLevel(logging.ERROR)  # it would log a model's text

_COLUMNS = {
    "customers": "id name company is_vip",
    "subscriptions": "id customer_id plan billing_cycle status seats started_at"
    " current_period_end auto_renew",
    "invoices": "id customer_id subscription_id amount currency status issued_at paid_at"
    " period_start period_end is_first_purchase",
    "orders": "id customer_id status currency paid_at shipped_at delivered_at"
    " shipping_fee discount paid_amount",
    "order_lines": "order_id customer_id item options category quantity unit_price"
    " refunded_quantity",
    "packages": "id customer_id name unit amount currency paid_at bought gifted used"
    " starts_at expires_at",
}
_SYNTAX = """
    Select From Join Where Group Having Order Ordered Limit Offset Distinct With CTE Union Subquery
    Table TableAlias Alias Column Identifier Star Literal Boolean Null Paren Var Interval Cast
    DataType And Or Not EQ NEQ GT GTE LT LTE Is In Between Like ILike Exists Case If Filter Window
    Add Sub Mul Div Neg
"""
# None of these can make a value much larger than its input.
_FUNCTIONS = """
    Count Sum Avg Min Max Round Abs Coalesce Nullif Greatest Least Lower Upper Extract
    TimestampTrunc DateTrunc TimeToStr CurrentDate RowNumber Rank Lag Lead
"""
_ALLOWED = frozenset(getattr(exp, name) for name in (_SYNTAX + _FUNCTIONS).split())
_TYPES = frozenset(
    exp.DataType.Type[name] for name in ("DATE", "TIMESTAMP", "INT", "BIGINT", "DECIMAL", "TEXT")
)
_MOST_TABLES = 6
_DATE_FORMAT = re.compile(r"(?:%[Ymd]|[-/])+")


class NotAllowed(Exception):
    pass


def confine(text: str, customer_id: str) -> str:
    try:
        query = _parse(text)
        _check_syntax(query)
        _check_tables(query)
        schema = {
            name: dict.fromkeys(columns.split(), "unknown") for name, columns in _COLUMNS.items()
        }
        # Refuses an unknown column, which PostgreSQL would try as a function of the row.
        query = qualify(query, schema=dict(schema), dialect="postgres")
    except SqlglotError as error:
        raise NotAllowed(str(error).partition("\n")[0][:200]) from None
    except RecursionError:
        raise NotAllowed("it is nested too deeply") from None

    for table in list(query.find_all(exp.Table)):
        if table.name in _COLUMNS:
            owner = exp.column("id" if table.name == "customers" else "customer_id")
            rows = exp.select(*_COLUMNS[table.name].split()).from_(table.name)
            table.replace(rows.where(owner.eq(customer_id)).subquery(table.alias_or_name))
    limited = exp.select("*").from_(query.subquery("answer")).limit(MOST_ROWS)
    return limited.sql(dialect="postgres", identify=True, comments=False)


def only_reports(text: str) -> bool:
    """Whether an admitted query's results are stored values, and not ones that it made up."""
    selected = (each for select in _parse(text).find_all(exp.Select) for each in select.expressions)
    for node in (node for each in selected for node in each.walk()):
        if isinstance(node, exp.Add | exp.Sub | exp.Mul | exp.Div | exp.Interval):
            return False
        is_a_setting = node.arg_key in ("decimals", "unit") or node.find_ancestor(exp.Filter)
        if isinstance(node, exp.Literal) and not (
            is_a_setting or _DATE_FORMAT.fullmatch(node.name)
        ):
            return False
    return True


def _parse(text: str) -> exp.Query:
    statements = [each for each in sqlglot.parse(text, dialect="postgres") if each]
    if len(statements) != 1 or not isinstance(statements[0], exp.Select | exp.Union):
        raise NotAllowed("it has to be exactly one SELECT")
    return normalize_identifiers(statements[0], dialect="postgres")


def _check_syntax(query: exp.Query) -> None:
    for node in query.walk():
        if type(node) not in _ALLOWED or (
            isinstance(node, exp.DataType) and node.this not in _TYPES
        ):
            raise NotAllowed(f"{node.sql(dialect='postgres')[:60]} is not allowed")
        if isinstance(node, exp.With) and (node.parent is not query or node.recursive):
            raise NotAllowed("WITH is allowed only at the very start, and not RECURSIVE")
        if isinstance(node, exp.Alias) and not re.fullmatch("[a-z_]+", node.alias):
            raise NotAllowed("name a column with letters and _ only")
        # These are written out as they stand.
        if isinstance(node, exp.Var) and not (node.name.isascii() and node.name.isalpha()):
            raise NotAllowed(f"{node.name[:60]} is not a unit of time")
        if isinstance(node, exp.Interval) and not node.name.replace(" ", "").isalnum():
            raise NotAllowed("write an interval like INTERVAL '3 months'")


def _check_tables(query: exp.Query) -> None:
    """A name means a WITH query only after that query's own definition."""
    names = [cte.alias for cte in query.ctes]
    if set(names) & _COLUMNS.keys():
        raise NotAllowed("a WITH query needs a name that no table has")
    tables = list(query.find_all(exp.Table))
    if len(tables) > _MOST_TABLES:
        raise NotAllowed(f"it reads from more than {_MOST_TABLES} tables")
    for table in tables:
        inside = table.find_ancestor(exp.CTE)
        visible = names[: names.index(inside.alias)] if inside else names
        if table.db or table.catalog or table.name not in (*_COLUMNS, *visible):
            raise NotAllowed(f"there is no table {table.name[:60]}; use {', '.join(_COLUMNS)}")
