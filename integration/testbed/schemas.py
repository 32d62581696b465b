"""Checks JSON against the schemas in config/."""

import json
from typing import cast

import jsonschema  # type: ignore[import]

from .bundle import Json
from .programs import CHECKOUT


def checked(text: str, schema: str) -> Json:
    """The value of `text`, which must fit config/SCHEMA.schema.json."""
    value = json.loads(text)
    store = {file.name: json.loads(file.read_text()) for file in (CHECKOUT / "config").glob("*.schema.json")}
    wanted = store[f"{schema}.schema.json"]
    jsonschema.validate(value, wanted, resolver=jsonschema.RefResolver("", wanted, store=store))
    return cast(Json, value)
