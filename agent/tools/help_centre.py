from pydantic import BaseModel, Field

from agent.run import Run
from agent.tools.tool import Arguments, tool


class Search(Arguments):
    query: str = Field(min_length=1, max_length=2000)


class Found(BaseModel):
    id: str
    title: str
    text: str


class Passages(BaseModel):
    passages: list[Found]


@tool(reads_account=False, seconds=30)
async def search_help(run: Run, arguments: Search) -> Passages:
    """Search the help centre. Try other words, or the other language, if nothing fits."""
    hits = await run.context.library.search(arguments.query, 4)
    run.passages |= {hit.passage.id: hit.passage for hit in hits}
    run.note("search", ", ".join(hit.passage.id for hit in hits) or "nothing")
    found = (hit.passage for hit in hits)
    return Passages(
        passages=[Found(id=each.id, title=each.full_title, text=each.text) for each in found]
    )
