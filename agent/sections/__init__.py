"""What every section of `supportpilot.toml` is made of.
The sections for actions and skills are beside it."""

from decimal import Decimal
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Identifier = Annotated[str, StringConstraints(pattern="^[a-z][a-z0-9_]{0,39}$")]
Amount = Annotated[Decimal, Field(ge=0, decimal_places=3)]
Currency = Annotated[str, StringConstraints(pattern="^[A-Z]{3}$")]


class Section(BaseModel):
    # A misspelt condition that was ignored would widen a rule, and pay out money.
    model_config = ConfigDict(frozen=True, extra="forbid")
