"""Prints what `kb search` found, with the reasons for each hit's place."""

from typing import Any

from agent.knowledge.choosing.evidence import points_for
from agent.knowledge.choosing.ranking import Article, Ranking
from bot.cli.running import print_json

_REASONS_SHOWN = 6


def print_hits(query: str, ranking: Ranking, limit: int, *, as_json: bool) -> None:
    hits = [_described(ranking, each) for each in ranking.by_article()[:limit]]
    if as_json:
        print_json({"query": query, "level": ranking.level, "hits": hits})
        return
    print(query if hits else f"{query}\nNothing matches.")
    for hit in hits:
        why = hit["why"]
        points = list(why["points"].items())[:_REASONS_SHOWN]
        print(f"{hit['chance']:4.0%}  {hit['id']}  {hit['title']}")
        print(f"      has: {' '.join(why['has']) or '-'}; lacks: {' '.join(why['lacks']) or '-'}")
        print("     ", "; ".join(f"{kind} {value:+.1f}" for kind, value in points))


def _described(ranking: Ranking, article: Article) -> dict[str, Any]:
    candidate = article.best
    passage, shared = candidate.passage, candidate.fit.shared
    points = points_for(ranking.level, candidate.evidence)
    weightiest = sorted(points, key=lambda kind: -abs(points[kind]))
    return {
        "id": passage.id,
        "article": passage.article,
        "title": passage.full_title,
        "text": passage.text,
        "score": round(article.score, 3),
        "chance": round(article.chance, 3),
        "why": {
            "has": sorted(word.text for word in shared),
            "lacks": sorted(word.text for word in ranking.question.words - shared),
            "similarity": candidate.hit.match.similarity,
            "relevance": candidate.hit.relevance,
            "points": {kind: round(points[kind], 2) for kind in weightiest if points[kind]},
        },
    }
