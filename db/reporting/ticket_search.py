"""Finds the tickets that have every term of a search, each in any of their parts.

No index serves a part of a Chinese sentence, so it reads the text, and takes care to read little.
"""

from db.core.connection import Connection, value
from db.core.search import like_patterns, terms_in

_RECENT = 2000  # tickets, among which a common word fills a page
_TERMS_AT_ONCE = 3

# An id has to match whole, or T104 would be lost among T1040 to T1049. It is fenced by line
# breaks, which no term has. A label's number also stands alone, since people write #1041.
_TEXTS = r"""
    SELECT id, lower(concat_ws(' ', subject, email)) AS words,
           lower(concat_ws(E'\n', '', label, external_id, customer_id,
                           ltrim(label, 'GT#'), '')) AS ids FROM tickets
    UNION ALL SELECT tickets.id, lower(concat_ws(' ', name, company, customers.email, phone)), ''
              FROM tickets JOIN customers ON customers.id = customer_id
    UNION ALL SELECT ticket_id, '', lower(concat_ws(E'\n', '', id, charge_id, '')) FROM refunds
    UNION ALL SELECT ticket_id, lower(body), '' FROM messages
"""


async def find(
    conn: Connection, query: str, limit: int, before: int | None, bundle: str | None
) -> list[int] | None:
    """Their ids, newest first. None if the query has no terms."""
    # A long term is likely to be rare, and so to leave few tickets for the others.
    terms = sorted(terms_in(query), key=lambda spellings: -len(spellings[0].encode()))
    if not terms:
        return None
    if bundle:
        sql = "SELECT ARRAY(SELECT ticket_id FROM arrivals WHERE bundle_id = %s)"
        return await _with_all(conn, terms, await value(conn, sql, [bundle]))
    sql = """SELECT ARRAY(SELECT id FROM tickets WHERE coalesce(id < %s, true)
                          ORDER BY id DESC LIMIT %s)"""
    recent = await value(conn, sql, [before, _RECENT])
    found = await _with_all(conn, terms, recent)
    if len(found) < limit and len(recent) == _RECENT:
        found = await _with_all(conn, terms, None)
    return [each for each in found if before is None or each < before][:limit]


async def _with_all(conn: Connection, terms: list[list[str]], among: list[int] | None) -> list[int]:
    found = await _in_one_reading(conn, terms[:_TERMS_AT_ONCE], among)
    rest = terms[_TERMS_AT_ONCE:]
    return await _with_all(conn, rest, found) if found and rest else found


async def _in_one_reading(
    conn: Connection, terms: list[list[str]], among: list[int] | None
) -> list[int]:
    tests, params = [], dict[str, object](among=among)
    for place, spellings in enumerate(terms):
        tests.append(f"(words LIKE ANY(%(words{place})s) OR ids LIKE ANY(%(ids{place})s))")
        params[f"words{place}"] = like_patterns(spellings)
        params[f"ids{place}"] = like_patterns([f"\n{each}\n" for each in spellings])
    which = "true" if among is None else "id = ANY(%(among)s::bigint[])"
    # OFFSET 0 keeps PostgreSQL from working out `lower` again for each term.
    sql = f"""SELECT ARRAY(
        SELECT id FROM (SELECT * FROM ({_TEXTS}) texts WHERE {which} OFFSET 0) texts
        WHERE {" OR ".join(tests)}
        GROUP BY id HAVING {" AND ".join(f"bool_or{test}" for test in tests)} ORDER BY id DESC)"""
    found: list[int] = await value(conn, sql, params)
    return found
