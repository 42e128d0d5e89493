"""All that a skill needs from SupportPilot. docs/skills.md is its guide.
It imports nothing else of ours, and what it exports keeps working in later releases."""

from supportpilot.skills.declarations import (
    CUSTOMER,
    STAFF,
    Action,
    ConfigPath,
    Intent,
    Settings,
    Skill,
    Tool,
    tool,
)
from supportpilot.skills.desk import Asker, Customer, Desk, Language
from supportpilot.skills.results import Declined, Fact, File, NotAllowed, Proposal, Reply, TimedOut

__all__ = [
    "CUSTOMER",
    "STAFF",
    "Action",
    "Asker",
    "ConfigPath",
    "Customer",
    "Declined",
    "Desk",
    "Fact",
    "File",
    "Intent",
    "Language",
    "NotAllowed",
    "Proposal",
    "Reply",
    "Settings",
    "Skill",
    "TimedOut",
    "Tool",
    "tool",
]
