"""Each slow part of the test bed, checked with runc."""

from testbed import kubernetes


def test_the_toolchain_image_has_its_tools(docker, toolchain_image):
    script = """set -e
        for tool in cmake ctest g++ python3 node npm javac git gdb strace /usr/lib/postgresql/*/bin/initdb; do
            $tool --version >/dev/null
        done
        python3 -m venv /tmp/venv
        pkg-config --exists gtest libseccomp yajl"""
    result = docker.control.shell(script, image=toolchain_image, timeout=300)
    assert result.status == 0, result.output


def test_a_guest_engine_limits_a_container_through_systemd(systemd_guest, guest_engine):
    name = guest_engine.control.start("cat /sys/fs/cgroup/pids.max; sleep 600", "--pids-limit=20")
    guest_engine.wait_for_output(name, "20\n")
    pid = guest_engine.inspect(name)["State"]["Pid"]
    assert ".scope" in systemd_guest.run(f"cat /proc/{pid}/cgroup").stdout


def test_the_node_runs_a_pod(cluster):
    pod = kubernetes.pod("ls /sys/class/net; exit 7", runtime_class=None)
    assert cluster.finish(pod)["exitCode"] == 7
    assert "eth0" in cluster.kubectl("logs", pod["metadata"]["name"]).stdout
