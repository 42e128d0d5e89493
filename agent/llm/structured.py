"""An answer that was asked for as JSON."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

Shape = TypeVar("Shape", bound=BaseModel)


def read_json(text: str, shape: type[Shape]) -> Shape | None:
    """None if it is not of that shape. Models put fences and a few words around their JSON."""
    try:
        return shape.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError:
        return None
