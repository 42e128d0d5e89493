from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel, Field

from agent.knowledge.choosing.ranking import rank
from agent.knowledge.links import link_to
from agent.language.text import language_of
from agent.tools.tool import Arguments, Scope, ToolError, tool
from db.knowledge.help_centre import Passage

_MOST_SHOWN, _MOST_LISTED = 5, 8
_ROOM = 4500  # characters of text, which leaves room in a result for the titles


class Search(Arguments):
    query: str = Field(min_length=1, max_length=2000)


class OnePassage(Arguments):
    id: str = Field(min_length=1, max_length=300)


class Listed(BaseModel):
    id: str
    title: str


class Found(Listed):
    text: str
    link: str | None = None


class Passages(BaseModel):
    passages: list[Found]
    more: list[Listed] = Field(description="Further passages, which read_help opens.")


@tool(reads_account=False, seconds=30)
async def search_help(scope: Scope, arguments: Search) -> Passages:
    """Search the help centre. Use the few words that its article would, in its language."""
    audience = replace(scope.audience, language=language_of(arguments.query))
    ranking = await rank(scope.library, arguments.query, audience)
    return _result(scope, [each.passage for each in ranking.candidates], _MOST_SHOWN)


@tool(reads_account=False)
async def read_help(scope: Scope, arguments: OnePassage) -> Passages:
    """Read a passage with its neighbours, and see the other headings of its article."""
    passages = await scope.library.article(arguments.id.rpartition("#")[0], scope.audience)
    ids = [each.id for each in passages]
    if arguments.id not in ids:
        raise ToolError("There is no such passage. Use an id from search_help.")
    # The nearest first, and of two that are as near, the one that follows.
    wanted = ids.index(arguments.id) + 0.1
    nearest = sorted(range(len(ids)), key=lambda place: abs(place - wanted))
    return _result(scope, [passages[place] for place in nearest], len(passages))


def _result(scope: Scope, best_first: Sequence[Passage], most: int) -> Passages:
    shown: list[Found] = []
    for passage in best_first[:most]:
        link = link_to(passage, scope.situation.config.knowledge)
        found = Found(id=passage.id, title=passage.full_title, text=passage.text, link=link)
        if shown and sum(len(each.model_dump_json()) for each in [*shown, found]) > _ROOM:
            break
        shown.append(found)
    listed = best_first[len(shown) :][:_MOST_LISTED]
    return Passages(
        passages=shown, more=[Listed(id=each.id, title=each.full_title) for each in listed]
    )
