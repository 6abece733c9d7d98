"""The base of every block of settings."""

from typing import Annotated, Any

import pydantic

from soundscene.common.errors import suggest

Count = Annotated[int, pydantic.Field(gt=0, strict=True)]
Whole = Annotated[int, pydantic.Field(ge=0, strict=True)]
Positive = Annotated[float, pydantic.Field(gt=0, strict=True)]
Amount = Annotated[float, pydantic.Field(ge=0, strict=True)]
Share = Annotated[float, pydantic.Field(ge=0, lt=1, strict=True)]
#: The key of a block. It becomes part of file names.
Name = Annotated[str, pydantic.Field(pattern=r"^[a-z][a-z0-9_]*$")]


class Settings(pydantic.BaseModel):
    """Frozen, typed and without unknown keys. Parsing also makes 3 and 3.0 one cache key."""

    model_config = pydantic.ConfigDict(
        frozen=True, allow_inf_nan=False, defer_build=True, serialize_by_alias=True
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        if isinstance(values, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in values:
                if key not in known:
                    raise ValueError(f"unknown key {key}. {suggest(key, known)}")
        return values


def explain(error: pydantic.ValidationError, *within: str) -> list[str]:
    """One line for each fault: where it is, what was given and what is allowed."""
    lines = []
    for fault in error.errors():
        where = ".".join(str(part) for part in (*within, *fault["loc"]) if str(part).strip())
        message = fault["msg"]
        if fault["type"] == "value_error":
            message = str(fault["ctx"]["error"])
        elif not isinstance(fault["input"], dict):
            message = f"{message}, not {fault['input']!r}."
        lines.append(f"{where}: {message}" if where else message)
    return lines
