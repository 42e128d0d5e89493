"""Finds the tickets that have every term of a search, each in any of their parts."""

from db.core.search import like_patterns, terms_in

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


def condition(query: str) -> tuple[str, dict[str, list[str]]]:
    """A condition on `tickets`, and its parameters. Each table is read once for all the terms."""
    tests, params = [], {}
    for place, spellings in enumerate(terms_in(query)):
        tests.append(f"(words LIKE ANY(%(words{place})s) OR ids LIKE ANY(%(ids{place})s))")
        params[f"words{place}"] = like_patterns(spellings)
        params[f"ids{place}"] = like_patterns([f"\n{each}\n" for each in spellings])
    if not tests:
        return "true", {}
    # OFFSET 0 keeps PostgreSQL from working out `lower` again for each term.
    sql = f"""tickets.id IN (
        SELECT id FROM ({_TEXTS} OFFSET 0) texts WHERE {" OR ".join(tests)}
        GROUP BY id HAVING {" AND ".join(f"bool_or{test}" for test in tests)})"""
    return sql, params
