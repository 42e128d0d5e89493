"""Choosing a model. It is saved once it has answered."""

from collections.abc import Mapping

from agent.llm.chat import ChatModel
from agent.llm.completion import read_completion
from agent.llm.errors import ModelFailed
from bot.config.environment import ModelSettings, environment
from bot.setup import files
from bot.setup.terminal import Terminal
from db.core.errors import SetupError

_ADDRESSES = {
    "deepseek": "https://api.deepseek.com",
    "qwen": "https://dashscope.aliyuncs.com/compatible-mode/v1",
    "doubao": "https://ark.cn-beijing.volces.com/api/v3",
    "glm": "https://open.bigmodel.cn/api/paas/v4",
    "kimi": "https://api.moonshot.cn/v1",
    "openai": "https://api.openai.com/v1",
}
_URL, _KEY, _MODEL = "LLM_BASE_URL", "LLM_API_KEY", "LLM_MODEL"


async def choose_model(terminal: Terminal) -> bool:
    """False if the settings are left in a state that somebody has to mend."""
    env = environment()
    if _URL in env and _MODEL in env:
        return await _answers(terminal, {})
    typed: dict[str, str] = {}
    while typed := await _ask(terminal, typed):
        if await _answers(terminal, typed):
            files.fill_dotenv(typed)
            return True
    terminal.tell("no_model")
    return _URL not in env and _MODEL not in env


async def _ask(terminal: Terminal, tried: Mapping[str, str]) -> dict[str, str]:
    """For what is not set yet, offering what was tried last. Empty if they skip."""
    if tried and not await terminal.confirm("try_again", default=True):
        return {}
    env, typed = environment(), {}
    if _URL not in env:
        typed[_URL] = await _address(terminal, tried.get(_URL, ""))
    if _MODEL not in env and all(typed.values()):
        typed[_MODEL] = await terminal.ask("model_name", tried.get(_MODEL, ""))
    if not all(typed.values()):
        return {}
    if _KEY not in env:
        typed[_KEY] = await terminal.ask_secret("model_key")
    return typed


async def _address(terminal: Terminal, usual: str) -> str:
    """Empty if they skip. It is shown before any key is sent to it, and can be changed."""
    if not usual:
        names = ("none", *_ADDRESSES, "other")
        labels = {name: terminal.say(f"setup_provider.{name}") for name in names}
        if (provider := await terminal.choose("provider", labels)) == "none":
            return ""
        usual = _ADDRESSES.get(provider, "")
    while address := await terminal.ask("model_url", usual):
        if address.startswith(("https://", "http://")):
            break
        terminal.warn("bad_model_url")
    return address.rstrip("/").removesuffix("/chat/completions")


async def _answers(terminal: Terminal, typed: Mapping[str, str]) -> bool:
    from agent.llm.endpoint import Endpoint  # its SDK is slow to import

    try:
        settings = ModelSettings.of({**environment(), **typed})
    except SetupError as error:
        terminal.warn("model_failed", cause=error)
        return False
    key, name = settings.llm_api_key or "", settings.llm_model or ""
    if not key.isascii():
        terminal.warn("bad_model_key")
        return False
    terminal.tell("testing_model", model=name)
    endpoint = Endpoint(str(settings.llm_base_url), key)
    try:
        model = ChatModel(endpoint, name, settings.llm_extra_body)
        read_completion(await model.ask([{"role": "user", "content": "Say OK."}], (), 30), set())
    except ModelFailed as failure:
        # A provider's refusal may repeat the key.
        cause = str(failure).replace(key, "[key]") if key else failure
        terminal.warn("model_failed", cause=cause)
        return False
    finally:
        await endpoint.client.close()
    terminal.done("model_answers", model=name)
    return True
