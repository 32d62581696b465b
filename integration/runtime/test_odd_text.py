"""Commas, quotes, colons, backslashes, newlines and terminal escapes stay text."""

import json
import os
import re

import pytest

from reports.conftest import explain  # noqa: F401
from testbed import programs
from testbed.process import run, write

ODD = "a,ro,b:c\"d'e\\f g\nforged\r\x1b[2J\x1b]0;title\x07\x9b2J{}%s"
NOT_UTF8 = ODD + os.fsdecode(b"\x9b\xff")
MARK = "a,ro,b:c"


def assert_harmless(text):
    """It shows the odd text, with no control character, no broken one and no line of the text's own making."""
    assert MARK in text, text
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\ufffd]|^forged", text, re.MULTILINE), repr(text)


@pytest.fixture
def odd_folder(workdir):
    (workdir / ODD).mkdir()
    return workdir / ODD


@pytest.fixture
def odd_bundle(bundle, odd_folder):
    """It lies in an odd folder, and has odd text wherever a config can."""
    bundle.path = bundle.path.rename(odd_folder / "bundle")
    bundle.rootfs = bundle.path / "rootfs"
    bundle.config["mounts"] = [each for each in bundle.config["mounts"] if each["type"] != "bind"]
    bundle.bind(write(odd_folder / "work" / ODD / ".git/HEAD", "").parents[2], f"/{ODD}")
    bundle.config["annotations"][ODD] = bundle.linux["sysctl"][ODD] = ODD
    bundle.process["capabilities"]["bounding"].append(ODD)
    bundle.process["env"].append(f"{ODD}={ODD}")
    bundle.linux["cgroupsPath"] += ODD.replace("\n", "")
    return bundle


def test_the_check_can_fail():
    for text in ODD, MARK + "\x9b", MARK + "\nforged", MARK + "\ufffd":
        with pytest.raises(AssertionError):
            assert_harmless(text)


@pytest.mark.parametrize("name", [*(f"a{letter}b" for letter in ",:\"'\\ /\n\x1b\x9b"), NOT_UTF8], ids=ascii)
def test_an_odd_id_is_refused(runtime, bundle, leftovers, name):
    result = runtime.call("create", "--bundle", bundle.save(), name, check=False)
    assert result.status == 125 and "invalid container ID" in result.stderr and leftovers(bundle) == []
    assert_harmless(MARK + result.stderr)


@pytest.mark.parametrize("options", [["tmpcopyup"], ["tmpcopyup", "size=1m"]], ids=["scratch", "sized"])
def test_a_layer_over_an_odd_folder_in_an_odd_root(runtime, odd_bundle, options):
    place = f"/layer,upperdir=x:{ODD}"
    image = write(odd_bundle.rootfs / place[1:] / "old", "old\n").parent
    odd_bundle.config["mounts"].append({"destination": place, "type": "tmpfs", "options": options})
    odd_bundle.shell("echo new >new; cat old new; stat -f -c %t .").process["cwd"] = place
    assert runtime.run(odd_bundle).output == "old\nnew\n794c7630\n"  # overlay's magic number
    assert os.listdir(image) == ["old"]


@pytest.mark.parametrize("option", ["mode=755,size=4g", "size=1m,size=4g", "huge=never,size=4g", "noswap,size=4g",
                                    'huge="never",size=4g', f"huge={ODD}"], ids=ascii)
def test_one_tmpfs_option_cannot_carry_another(runtime, bundle, option):
    bundle.config["mounts"].append({"destination": "/x", "type": "tmpfs", "options": ["huge=never"]})
    assert runtime.run(bundle).status == 0
    bundle.config["mounts"][-1]["options"] = [option]
    result = runtime.run(bundle)
    assert result.status == 125
    assert_harmless(MARK + result.stderr)


def test_a_mount_label_cannot_carry_an_option(runtime, bundle):
    bundle.shell("cat /proc/mounts").linux["mountLabel"] = 'x",size=4000g,context="x'
    result = runtime.run(bundle)
    assert result.status == 125 and 'option "context"' in result.stderr


def test_state_list_and_ps(runtime, odd_bundle):
    container = runtime.start(odd_bundle.command("sh", "-c", "echo ready; sleep 600; true", ODD))
    container.wait_for_output("ready")
    state = container.state()
    assert (state["bundle"], state["annotations"]) == (str(odd_bundle.path), {ODD: ODD})
    for words in ["state", container.id], ["list"], ["list", "--format", "json"], ["ps", container.id, "-efww"]:
        assert_harmless(runtime.call(*words).output)
    assert len(runtime.call("list").stdout.splitlines()) == 2


@pytest.mark.parametrize("kind", ["text", "json"])
def test_each_log_record_is_one_line(runtime, odd_bundle, workdir, kind):
    runtime.global_options = ["--log", workdir / "log", "--log-format", kind]
    overrides = runtime.create(odd_bundle).state()["overrides"]
    assert_harmless(runtime.call("state", NOT_UTF8, check=False).stderr)
    text = (workdir / "log").read_bytes().decode()
    assert_harmless(text)
    if kind == "json":
        messages = [json.loads(line)["msg"] for line in text.splitlines()]
    else:
        messages = [json.loads(re.fullmatch(r'time="\S+" level=\w+ msg=(".*")', line)[1]) for line in text.splitlines()]
    assert len(messages) == len(overrides) + 1


SPOILERS = {
    "source": lambda bundle: bundle.bind(f"/{ODD}", "/x"),
    "destination": lambda bundle: bundle.bind(bundle.path, f"/proc/{ODD}"),
    "type": lambda bundle: bundle.config["mounts"].append({"destination": "/x", "type": ODD}),
    "program": lambda bundle: bundle.command(ODD),
    "deadline": lambda bundle: bundle.deadline(ODD),
    "key": lambda bundle: bundle.config["annotations"].update({ODD: 1}),
    "sysctl": lambda bundle: bundle.linux["sysctl"].update({f"net.{ODD}": "1"}),
    "cgroup": lambda bundle: bundle.linux.update(cgroupsPath=ODD),
    "hook": lambda bundle: bundle.config.update(hooks={"prestart": [
        {"path": "/bin/sh", "args": ["sh", "-c", 'printf "%s\\233" "$0"; false', ODD]}]}),
    "cut in a character": lambda bundle: bundle.bind(f"/{MARK}" + "\u061b" * 300 + "x", "/x"),
}


@pytest.mark.parametrize("kind", SPOILERS)
def test_an_error_of_the_runtimes(runtime, bundle, kind):
    SPOILERS[kind](bundle)
    result = runtime.run(bundle)
    assert result.status in (125, 127) and result.stderr.count("\n") == 1
    assert_harmless(result.stderr)


@pytest.mark.parametrize("line", ["ODD", "--ro ODD true", "--ODD", "--policy ODD true", "--add ODD true", "+ODD true",
                                  "--deadline ODD true", "--workdir ODD true", "--report ODD/x true", "report ODD",
                                  "audit ODD", "help ODD", "plan --bundle ODD", "--workload-contract ODD true"])
def test_an_error_of_the_commands(workdir, line):
    result = run(programs.CORDON, *(word.replace("ODD", NOT_UTF8) for word in line.split()), cwd=workdir, check=False)
    assert result.status in (2, 125, 127)
    assert_harmless(result.output)


@pytest.mark.parametrize("form", [[], ["--json"]], ids=["text", "json"])
def test_plans_reports_audits_and_clean(runtime, odd_bundle, odd_folder, explain, form):  # noqa: F811
    runtime.root = odd_folder / "state"
    odd_bundle.command("mkdir", "-p", f"/{ODD}/new{ODD}/.git")
    runtime.start(odd_bundle).wait()
    for words in ["plan", *form, "--bundle", odd_bundle.path], ["report", *form, "--last"], ["clean", *form]:
        assert_harmless(explain.call(*words).checked().output)
    assert_harmless(explain.call("audit", *form, "--last").output)
    assert explain.audit() == {("repository", f"{odd_folder}/work/new{ODD}/.git")}


@pytest.mark.parametrize("form", [[], ["--json"]], ids=["text", "json"])
def test_the_command_in_a_folder_that_is_not_utf8(workdir, explain, form):  # noqa: F811
    folder = workdir / NOT_UTF8
    (folder / ".git").mkdir(parents=True)
    command = ["--tmpfs", f"/x{NOT_UTF8}", "--env", f"{NOT_UTF8}=1", "/bin/mkdir", "-p", f"{NOT_UTF8}/.git"]
    assert_harmless(explain.call("plan", *form, *command, cwd=folder).checked().output)
    assert explain.call(*command, cwd=folder).checked().output == ""
    for verb in "report", "audit":
        assert_harmless(explain.call(verb, *form, "--last").output)
    assert explain.audit() == {("repository", f"{folder}/{NOT_UTF8}/.git")}
