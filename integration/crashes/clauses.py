"""A workload that tries each clause, and what the host sees of its process."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from contract.support import ask_for_everything, limits_of
from testbed import cgroups, programs
from testbed.process import run, write

NAMESPACES = ("net", "pid", "ipc", "uts", "mnt", "cgroup")
STATUS = re.compile(r"^(Cap...|NoNewPrivs|Seccomp_filters):\s*(\w+)$", re.MULTILINE)

LAST_WORD = "probed\n"
SCRIPT = """echo "ran $HOME" /var/tmp/*
probe open-write /etc/passwd /proc/sys/kernel/hostname /work/inner/.git/config /work/hooks/pre-commit /work/tracked
probe unix /work/socket @crashes
probe call keyctl getsid
echo probed; exec sleep 600"""

# What SCRIPT prints under Cordon.
CONFINED = f"""ran /home/user /var/tmp/kept
/etc/passwd EROFS
/proc/sys/kernel/hostname EROFS
/work/inner/.git/config EROFS
/work/hooks/pre-commit EROFS
/work/tracked ok
unix ECONNREFUSED
unix ECONNREFUSED
keyctl EPERM
getsid EPERM
{LAST_WORD}"""


def furnish(bundle, repository):
    """Asks for everything unsafe, and mounts a part of a repository that holds its hooks and another repository."""
    work = repository / "work"
    for folder in (repository, work / "inner"):
        run("git", "init", "--quiet", "--template=", folder)
    run("git", "-C", repository, "config", "core.hooksPath", "work/hooks")
    for file in (work / "hooks/pre-commit", work / "tracked", bundle.rootfs / "var/tmp/kept"):
        write(file, "")
    write(bundle.rootfs / "etc/passwd", "root:x:0:0::/home/user:/bin/sh\n")
    write(bundle.rootfs / "later/sh", "#!/bin/sh\necho a namesake ran\n", 0o755)
    bundle.process["env"] = ["PATH=/bin:/later"]
    shutil.copy(programs.PROBE, bundle.rootfs / "bin/probe")
    ask_for_everything(bundle).bind(work, "/work").shell(SCRIPT)
    bundle.linux["seccomp"] = {"defaultAction": "SCMP_ACT_ALLOW",
                               "syscalls": [{"names": ["getsid"], "action": "SCMP_ACT_ERRNO"}]}
    return bundle


def has_deadline(pid):
    """Whether a process holds a timer that is running."""
    for file in Path(f"/proc/{pid}/fdinfo").iterdir():
        with suppress(FileNotFoundError):
            if re.search(r"it_value: \([1-9]", file.read_text()):
                return True
    return False


def seen_from_host(pid, guardian):
    process = Path(f"/proc/{pid}")
    mounts = (line.split() for line in (process / "mountinfo").read_text().splitlines())
    seen = {
        **dict(STATUS.findall((process / "status").read_text())),
        "shared namespaces": [kind for kind in NAMESPACES
                              if os.readlink(process / "ns" / kind) == os.readlink(f"/proc/self/ns/{kind}")],
        "in the engine's network": os.readlink(process / "ns/net") == os.readlink(f"/proc/{guardian}/ns/net"),
        "limits": limits_of(pid),
        "deadline": has_deadline(guardian),
        "mounts": sorted((fields[4], fields[5]) for fields in mounts),
        "cgroups": (process / "cgroup").read_text(),
        "descriptors": sorted(os.listdir(process / "fd")),
        "oom_score_adj": (process / "oom_score_adj").read_text(),
    }
    if not cgroups.is_v2():
        seen["devices"] = (cgroups.of_process(pid, "devices") / "devices.list").read_text()
    return seen
