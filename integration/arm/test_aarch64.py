"""The cross-build for aarch64, and the contract tests on it under an emulated arm64 kernel."""

import os

import pytest

from testbed import artefacts, guest, programs
from testbed.fixtures import new_folder
from testbed.process import run

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def build():
    folder, usr = new_folder("aarch64"), artefacts.arm_system() / "usr"
    run("cmake", "-S", programs.CHECKOUT, "-B", folder, "-G", "Ninja", "-DCORDON_DEVELOP=ON",
        "--toolchain", programs.CHECKOUT / "config/packaging/aarch64-linux-gnu.cmake", f"-DCMAKE_PREFIX_PATH={usr}",
        f"-DCMAKE_EXE_LINKER_FLAGS=-Wl,-rpath-link,{usr}/lib/aarch64-linux-gnu")
    run("cmake", "--build", folder, "--parallel", os.cpu_count(), "--target", "cordon", "cordon-runtime",
        "cordon-systemd-helper", "cordon-probe", timeout=3600)
    return folder


def test_the_contract_holds(build):
    with guest.small(new_folder("guest"), guest.aarch64(build / "cordon-runtime")) as machine:
        assert machine.run("uname -m && cordon --version").stdout.startswith("aarch64\ncordon version")
        result = guest.run_pytest(machine, programs.CHECKOUT / "integration/contract", timeout=3600)
    assert result.status == 0, result.output
