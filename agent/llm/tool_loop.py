from agent.llm.calls import complete
from agent.llm.completion import Json
from agent.tools.toolbox import Toolbox

_MOST_TOOLS_AT_ONCE = 5
_TOO_MANY = f'{{"error": "Call at most {_MOST_TOOLS_AT_ONCE} tools at once."}}'


async def converse(toolbox: Toolbox, messages: list[Json]) -> str:
    """Let the model use its tools until it writes something, or one of them settles the matter.

    The exchange is added to `messages`. Raises ModelFailed or StepLimit.
    """
    run, schemas = toolbox.run, [tool.schema for tool in toolbox.tools.values()]
    while True:
        completion = await complete(run, "answer", messages, schemas)
        messages.append(completion.message)
        if not completion.tool_calls:
            return completion.text
        for number, call in enumerate(completion.tool_calls):
            result = _TOO_MANY
            if number < _MOST_TOOLS_AT_ONCE:
                result = await toolbox.use_for_model(call.name, call.arguments)
            if run.settled and "propose_refund" in toolbox.tools:
                return ""
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
