from pathlib import Path

import pytest

from agent.answers.writing import WRITING
from agent.graph import ticket_graph

PAGE = Path(__file__).parents[2] / "docs" / "architecture.md"


@pytest.mark.parametrize("graph", [ticket_graph().compile(), WRITING], ids=["ticket", "writing"])
def test_the_architecture_page_has_the_compiled_graphs_picture(graph):
    picture = graph.get_graph().draw_mermaid(with_styles=False)

    assert picture in PAGE.read_text(), f"Put this in docs/architecture.md:\n{picture}"
