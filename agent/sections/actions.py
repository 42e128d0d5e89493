"""`[[actions]]`: something that a company lets people sign for, besides a refund."""

from collections.abc import Mapping
from typing import Annotated, Any, Self, get_args

from pydantic import Field, HttpUrl, StringConstraints, field_validator, model_validator

from agent.sections import Identifier, Name, Section
from db.core.languages import Language, Translation

Schema = dict[str, Any]

LONGEST_TEXT = 200  # characters of an argument, so that a card can show all of it
_MOST_ARGUMENTS = 6
_TYPES = ("string", "integer", "number", "boolean")


class ActionSettings(Section):
    name: Identifier
    title: Translation
    description: str = Field("", max_length=500)
    arguments: dict[Identifier, Schema] = Field(default_factory=dict, max_length=_MOST_ARGUMENTS)
    roles: tuple[Name, ...] = Field(min_length=1, max_length=5)
    group: Identifier = "finance"
    url: HttpUrl | None = None
    tool: Annotated[str, StringConstraints(pattern=r"^\w+\..+$")] | None = None  # SERVER.TOOL
    examples: tuple[Name, ...] = ()  # of how it is asked for, besides its title
    customers_may_ask: bool = True

    @field_validator("title", mode="before")
    @classmethod
    def _in_each_language(cls, title: object) -> object:
        return _translated(title)

    @field_validator("arguments")
    @classmethod
    def _are_schemas(cls, arguments: dict[str, Schema]) -> dict[str, Schema]:
        return {name: _checked(name, schema) for name, schema in arguments.items()}

    @model_validator(mode="after")
    def _one_way_to_run_it(self) -> Self:
        if bool(self.url) == bool(self.tool):
            raise ValueError("give either url or tool")
        return self

    def label(self, argument: str) -> Translation:
        title = self.arguments[argument].get("title", argument)
        labels: Translation = _translated(title)
        return labels

    def is_a_number(self, argument: str) -> bool:
        return self.type_of(argument) in ("integer", "number")

    def type_of(self, argument: str) -> str:
        return str(self.arguments[argument].get("type", "string"))


def _translated(text: Any) -> Any:
    """One language will do for both."""
    if isinstance(text, str):
        return dict.fromkeys(get_args(Language), text)
    if isinstance(text, Mapping) and text:
        return {**dict.fromkeys(get_args(Language), next(iter(text.values()))), **text}
    raise ValueError('give text, or { zh-CN = "…", en = "…" }')


def _checked(name: str, schema: Schema) -> Schema:
    from jsonschema import Draft202012Validator, SchemaError

    if schema.get("type", "string") not in _TYPES:
        raise ValueError(f"the type of {name} has to be one of {', '.join(_TYPES)}")
    # JSON Schema ignores a word that it does not know, so a misspelt limit would be no limit.
    known = {*Draft202012Validator.VALIDATORS, "title", "description", "default", "examples"}
    if unknown := sorted(set(schema) - (known - {"$ref", "$dynamicRef"})):
        raise ValueError(f"{name} cannot have the key {unknown[0]}")
    _translated(schema.get("title", name))
    try:
        Draft202012Validator.check_schema(schema | {"title": name})
    except SchemaError as error:
        raise ValueError(f"{name} is not a JSON Schema: {error.message}") from None
    return schema
