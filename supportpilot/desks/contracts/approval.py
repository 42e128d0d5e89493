"""The card that legal signs, and what follows the last signature."""

import asyncio

from pydantic import BaseModel

from supportpilot.desks.contracts.files.comments import Comment, with_comments
from supportpilot.desks.contracts.settings import ContractDesk
from supportpilot.skills import Action, File, Reply


class Reviewed(BaseModel):
    file_name: str
    sha256: str  # of the file as it was sent, so that the signatures are for that version alone
    needs_finance: bool  # so that an open card for legal alone does not stand in for this one


async def _record(desk: ContractDesk, contract: Reviewed) -> Reply:
    signers = desk.say("between_clauses").join(desk.signed_by)
    text = desk.say("approved", name=contract.file_name, signers=signers)
    note = desk.say("approved_in_file", text=text, day=desk.now.date(), sha256=contract.sha256)
    files = [
        File(each.name, await asyncio.to_thread(with_comments, each.content, [Comment(note)]))
        for each in desk.files
    ]
    return Reply(text, files)


approve_contract = Action(
    name="approve_contract",
    title={"zh-CN": "合同审批", "en": "Approve a contract"},
    arguments=Reviewed,
    roles=["legal"],
    group="legal",
    run=_record,
    is_repeatable=True,
    may_be_taken_over=True,
    seconds=90,
)
