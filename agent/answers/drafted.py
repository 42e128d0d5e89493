"""Answers that a model drafts and the guardrails check."""

from agent.answer import Answer, hand_over
from agent.guardrails.drafts import faults_in, read_draft
from agent.llm import prompts
from agent.llm.errors import ModelFailed
from agent.llm.tool_loop import converse
from agent.run import Run
from agent.tools.toolbox import Toolbox
from agent.triage.intent import Intent

_LONGEST_QUESTION = 2000


async def draft(run: Run, intent: Intent) -> Answer | None:
    """None if the model fails, or fails the checks twice. Raises StepLimit."""
    situation, toolbox = run.situation, Toolbox.for_intent(run, intent)
    question = intent.text[:_LONGEST_QUESTION]
    # Searching before the first call saves the call that would have asked for it.
    passages = "none"
    if "search_help" in toolbox.tools:
        passages = await toolbox.use_for_model("search_help", {"query": question})

    # The prompt holds nothing about the customer until a tool or an earlier turn puts it there.
    key = None
    if not situation.history:
        key = (question, situation.language, run.context.library.revision, *toolbox.tools)
    if cached := run.context.cache.get(key):
        run.note("cache", "the same question was answered before")
        return cached

    messages = prompts.for_answer(situation, question, passages)
    for _ in range(2):
        try:
            written = await converse(toolbox, messages)
        except ModelFailed:
            return None
        if prompts.HAND_OVER in written:
            return hand_over(situation, "nothing_found", saying="nothing_found")
        reply = read_draft(written)
        faults = list(faults_in(reply, run, prompts.instructions(situation)))
        if not faults:
            answer = Answer(
                "answered", _with_sources(run, reply.text, reply.citations), reply.citations
            )
            if key and not run.account_facts:
                run.context.cache[key] = answer
            return answer
        run.note("guardrail", " ".join(faults))
        messages.append({"role": "user", "content": f"That was not sent. {' '.join(faults)}"})
    return None


def _with_sources(run: Run, text: str, citations: tuple[str, ...]) -> str:
    if not citations:
        return text
    voice = run.situation.voice
    titles = dict.fromkeys(run.passages[each].title for each in citations)
    return voice("quoted", text=text, title=voice.say.listing(titles))
