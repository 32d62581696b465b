import json
from pathlib import Path

import jsonschema
import pytest

from testbed.leftovers import traces

SCHEMAS = Path("/usr/share/gocode/src/github.com/opencontainers/runtime-spec/schema")


@pytest.fixture
def running(runtime, bundle):
    return runtime.start(bundle.command("sleep", "100"))


@pytest.fixture
def leftovers(runtime):
    """Call it with a bundle for the state folders, cgroups and mounts that exist for it."""
    return lambda bundle: list(traces(runtime, bundle).values())


@pytest.fixture
def validate():
    """Call it with a document and a reference into the runtime spec's schemas."""
    store = {path.as_uri(): json.loads(path.read_text()) for path in SCHEMAS.glob("*.json")}
    for schema in store.values():
        schema.pop("id", None)

    def check(document, reference):
        resolver = jsonschema.RefResolver(f"{SCHEMAS.as_uri()}/", {}, store)
        jsonschema.Draft4Validator({"$ref": reference}, resolver=resolver).validate(document)
    return check
