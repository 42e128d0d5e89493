"""Contract review: a PDF or Word file in, a Word file with comments out, and a card for legal.
`graph.py` has the steps in order. docs/contracts.md is its guide."""

from pathlib import Path

from supportpilot.desks.contracts.approval import approve_contract
from supportpilot.desks.contracts.graph import ENDINGS, review_graph
from supportpilot.desks.contracts.risks.model import MOST_CALLS
from supportpilot.desks.contracts.settings import ContractSettings
from supportpilot.skills import STAFF, Intent, Skill

skill = Skill(
    intents=[
        Intent(
            name="review_contract",
            description="Review a contract, sent or quoted as a PDF or Word file, for legal risks",
            examples=[
                "审查合同",
                "审核合同",
                "帮我审一下这份合同",
                "看看这个合同有没有风险",
                "这份协议有什么问题",
                "麻烦过一下这份协议的条款",
                "这个合同能签吗",
                "review this contract",
                "review this agreement",
                "check this contract for risks",
                "any risky clauses in this agreement?",
                "can we sign this NDA?",
            ],
            roles=[STAFF],
            answer=review_graph,
            files=ENDINGS,
            seconds=300,
            model_calls=MOST_CALLS,
        )
    ],
    actions=[approve_contract],
    settings=ContractSettings,
    wording=Path(__file__).with_name("wording.toml"),
)
