"""Where the programs under test are."""

import os
import shutil
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
RUNTIME = Path(os.environ.get("CORDON_RUNTIME") or CHECKOUT / "build/cordon-runtime").absolute()
SYSTEMD_HELPER = RUNTIME.with_name("cordon-systemd-helper")
CORDON = RUNTIME.with_name("cordon")
PROBE = RUNTIME.with_name("cordon-probe")
SABOTEUR = RUNTIME.with_name("cordon-saboteur")
LIBRARY_TEST = RUNTIME.with_name("cordon-library-test")
LIBRARY_HOST = RUNTIME.with_name("cordon-library-host")
OTHER_RUNTIME = RUNTIME.with_name("cordon-runtime-other")


def system(name: str) -> Path:
    """The distribution's program, even where PATH has another release first."""
    found = shutil.which(name, path=f"/usr/sbin:/usr/bin:{os.environ['PATH']}")
    if not found:
        raise FileNotFoundError(f"{name} is not installed; run scripts/deps")
    return Path(found)
