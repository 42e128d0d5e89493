from pydantic import BaseModel, Field

from agent.tools.tool import Arguments, Scope, tool


class Search(Arguments):
    query: str = Field(min_length=1, max_length=2000)


class Found(BaseModel):
    id: str
    title: str
    text: str


class Passages(BaseModel):
    passages: list[Found]


@tool(reads_account=False, seconds=30)
async def search_help(scope: Scope, arguments: Search) -> Passages:
    """Search the help centre. Try other words, or the other language, if nothing fits."""
    found = (hit.passage for hit in await scope.library.search(arguments.query, 4))
    return Passages(
        passages=[Found(id=each.id, title=each.full_title, text=each.text) for each in found]
    )
