"""The output of `state` fits the runtime spec's schema in every status."""

import json

import jsonschema
import pytest

SCHEMA = "state-schema.json"


def test_every_status(runtime, bundle, workdir, validate):
    asks = f"{' '.join(runtime.argv('state'))} $(sed 's/.*\"id\":\"\\([^\"]*\\)\".*/\\1/') >{workdir}/state"
    bundle.config["hooks"] = {"createRuntime": [{"path": "/bin/sh", "args": ["sh", "-c", asks]}]}
    bundle.config["annotations"]["note"] = "text"
    container = runtime.create(bundle.command("sleep", "100"))
    states = [json.loads((workdir / "state").read_text()), container.state()]
    for verb in ("start", "pause"):
        runtime.call(verb, container.id)
        states.append(container.state())
    container.kill("KILL")
    container.wait()
    states.append(container.state())
    assert [state["status"] for state in states] == ["creating", "created", "running", "paused", "stopped"]
    assert {state["bundle"] for state in states} == {str(bundle.path)}

    # The spec lets a runtime add a status, but its schema lists only the four.
    paused = states.pop(3)
    with pytest.raises(jsonschema.ValidationError, match="'paused' is not one of"):
        validate(paused, SCHEMA)
    for state in [*states, {**paused, "status": "running"}]:
        validate(state, SCHEMA)
