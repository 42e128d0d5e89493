from pydantic import Field

from agent.run import Run
from agent.tools.tool import Arguments, Result, tool


class Search(Arguments):
    query: str = Field(min_length=1, max_length=2000)


@tool(reads_account=False, seconds=30)
async def search_help(run: Run, arguments: Search) -> Result:
    """Search the help centre. Try other words, or the other language, if nothing fits."""
    hits = await run.context.library.search(arguments.query, 4)
    run.passages |= {hit.passage.id: hit.passage for hit in hits}
    run.note("search", ", ".join(hit.passage.id for hit in hits) or "nothing")
    return {
        "passages": [
            {"id": hit.passage.id, "title": hit.passage.full_title, "text": hit.passage.text}
            for hit in hits
        ]
    }
