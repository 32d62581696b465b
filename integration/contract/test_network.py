"""Network: a namespace of its own, with only loopback."""

import os
import socket

import pytest

from contract.support import add_hook, answers, everywhere, listener, once, overrides, started
from testbed.process import run, unique

LINKS = "echo $(ls /sys/class/net) / $(ip -o link | cut -d' ' -f2) / $(grep : /proc/net/dev | cut -d: -f1)"
ONLY_LOOPBACK = "lo / lo: / lo\n"


@pytest.fixture
def host_link():
    run("ip", "link", "add", "stand-in", "up", "type", "veth", "peer", "name", "its-peer")
    yield "stand-in"
    run("ip", "link", "delete", "stand-in")


def test_there_is_only_loopback(runtime, runc, greedy, host_link):
    assert everywhere(runtime, greedy, LINKS) == ONLY_LOOPBACK
    assert once(runc, greedy, LINKS).count(host_link) >= 3


def test_the_hosts_ports_and_abstract_sockets_are_out_of_reach(runtime, runc, greedy):
    name = unique("service")
    with listener(socket.AF_INET, ("127.0.0.1", 0)) as server, listener(socket.AF_UNIX, f"\0{name}"):
        script = f"probe tcp {server.getsockname()[1]}; probe unix @{name}"
        assert answers(everywhere(runtime, greedy, script)) == {"tcp": "ECONNREFUSED", "unix": "ECONNREFUSED"}
        assert answers(once(runc, greedy, script)) == {"tcp": "ok", "unix": "ok"}


def test_a_namespace_given_by_path_is_not_joined(runtime, runc, greedy, host_link):
    greedy.linux["namespaces"].append({"type": "network", "path": f"/proc/{os.getpid()}/ns/net"})
    assert everywhere(runtime, greedy, LINKS) == ONLY_LOOPBACK
    assert host_link in once(runc, greedy, LINKS)


def test_a_link_that_the_engine_plumbs_in_is_not_seen(runtime, runc, bundle):
    add_hook(bundle, "prestart", "nsenter -t $pid -n ip link add plumbed up type veth peer name its-peer")
    assert everywhere(runtime, bundle, LINKS) == ONLY_LOOPBACK
    assert "plumbed" in once(runc, bundle, LINKS)


def test_the_config_cannot_move_a_link_in(runtime, bundle, host_link):
    bundle.linux["netDevices"] = {host_link: {}}
    container = started(runtime, bundle)
    assert container.exec(LINKS).output == ONLY_LOOPBACK
    assert host_link in os.listdir("/sys/class/net")
    assert overrides(container.state())["linux.netDevices"]["requested"] == host_link


def test_an_exec_joins_the_workloads_loopback(runtime, bundle):
    container = started(runtime, bundle, "httpd -p 127.0.0.1:80; echo ready; exec sleep 600")
    assert container.exec("probe tcp 80 81").output == "tcp ok\ntcp ECONNREFUSED\n"
