"""The README's commands share one build folder."""

import re

from testbed import programs
from testbed.process import run, write


def configure_line(script):
    (line,) = re.findall(r"^.*\bcmake -S .*$", (programs.CHECKOUT / script).read_text(), re.MULTILINE)
    return line


def test_the_tests_can_follow_the_demo(workdir):
    write(workdir / "CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(empty NONE)\n")

    def configure(line, **how):
        return run("env", "--chdir", workdir, "--unset=CMAKE_GENERATOR", "sh", "-c", line, **how)

    configure(configure_line("scripts/demo"))
    configure(configure_line("scripts/test"))
    # The control: CMake keeps a folder to its first generator.
    assert "Does not match the generator" in configure("cmake -S . -B build -G 'Unix Makefiles'", check=False).stderr
