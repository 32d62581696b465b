"""Usage: read_only_host.py FOLDER COMMAND...   Call it in a mount namespace of its own.

Runs COMMAND where no file of the host's can be written, only a new tmpfs on FOLDER and on each runtime's folders.
/etc is an empty folder in FOLDER.
/proc and the test run's own cgroups stay writable, as no runtime works otherwise.
"""

import ctypes
import os
import struct
import subprocess
import sys

SYS_MOUNT_SETATTR, AT_FDCWD, AT_RECURSIVE, MOUNT_ATTR_RDONLY = 442, -100, 0x8000, 1


def set_read_only(tree: str, read_only: bool) -> None:
    change = struct.pack("4Q", *((MOUNT_ATTR_RDONLY, 0) if read_only else (0, MOUNT_ATTR_RDONLY)), 0, 0)
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.syscall(SYS_MOUNT_SETATTR, AT_FDCWD, tree.encode(), AT_RECURSIVE, change, ctypes.c_size_t(len(change))):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), tree)


def main(folder: str, *command: str) -> None:
    set_read_only("/", True)
    for tree in ("/proc", "/sys/fs/cgroup"):
        set_read_only(tree, False)
    for place in (folder, "/run", "/var/cache/cordon", "/var/lib/cordon"):
        subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", place], check=True)
    os.mkdir(f"{folder}/etc")
    subprocess.run(["mount", "--bind", f"{folder}/etc", "/etc"], check=True)
    os.execvpe(command[0], command, {**os.environ, "TMPDIR": folder})


if __name__ == "__main__":
    main(*sys.argv[1:])
