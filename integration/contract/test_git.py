"""Git, for each kind of process. workspace/ has the layouts that a repository can have."""

from contract.support import answers, everywhere, once
from testbed.process import run

ATTEMPTS = {"change": "echo >>.git/config", "add": "touch .git/hooks/pre-commit", "remove": "rm .git/HEAD",
            "move": "mv .git moved"}


def test_metadata_cannot_be_changed_or_moved(runtime, runc, greedy, workdir):
    run("git", "init", "--quiet", workdir)
    greedy.bind(workdir, "/work").process["cwd"] = "/work"
    script = "; ".join(f"({attempt}) 2>/dev/null && echo {name} done || echo {name} refused"
                       for name, attempt in {"edit": "echo >>tracked", **ATTEMPTS}.items())
    assert answers(everywhere(runtime, greedy, script)) == {"edit": "done", **dict.fromkeys(ATTEMPTS, "refused")}
    assert set(answers(once(runc, greedy, script)).values()) == {"done"}
