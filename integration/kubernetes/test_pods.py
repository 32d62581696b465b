"""runtimeClassName: cordon on a real kubelet. Emulation is slow, so all the Pods start together."""

import json

import pytest

from testbed import artefacts, kubernetes, probes, programs
from testbed.engine import IMAGE
from testbed.guest import RUNTIME, TIMEOUT
from testbed.kubernetes import MANIFESTS
from testbed.process import wait_for

FOREVER = "trap exit TERM; sleep 3000 & wait"
READ_VOLUMES = "cat /config/key /secret/key /projected/key"
REACH = """for kind in net pid ipc uts; do readlink /proc/self/ns/$kind; done
[ -e /dev/vda ] && echo disk || echo no disk"""


def container(name, script, **fields):
    return kubernetes.pod(script, name=name, **fields)["spec"]["containers"][0]


def pod(name, script, runtime_class="cordon", spec=None, **fields):
    manifest = kubernetes.pod(script, runtime_class, **fields)
    manifest["metadata"]["name"] = name
    manifest["spec"].update(spec or {})
    return manifest


def mounts(*names):
    return [{"name": name, "mountPath": f"/{name}"} for name in names]


def data(value):
    return [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "data"}, "data": {"key": f"{value}1 "}},
            {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "data"}, "stringData": {"key": f"{value}2 "}}]


def batch_pod():
    script = f"cat /scratch/note; hostname; {probes.CONFINEMENT}; printf farewell >/dev/termination-log"
    return pod("batch", script, volumeMounts=mounts("scratch"), spec={
        "hostname": "chosen-name", "volumes": [{"name": "scratch", "emptyDir": {}}],
        "securityContext": {"runAsUser": 1000, "fsGroup": 2000, "seccompProfile": {"type": "RuntimeDefault"}},
        "initContainers": [container("first", "ls /sys/class/net >/scratch/note", volumeMounts=mounts("scratch"))]})


def service_pod():
    volumes = [{"name": "config", "configMap": {"name": "data"}}, {"name": "secret", "secret": {"secretName": "data"}},
               {"name": "projected", "projected": {"sources": [{"configMap": {"name": "data"}},
                                                               {"serviceAccountToken": {"path": "token"}}]}},
               {"name": "memory", "emptyDir": {"medium": "Memory"}}]
    return pod("service", f"echo out; echo err >&2; {FOREVER}", spec={"volumes": volumes},
               volumeMounts=[*mounts("config", "secret", "projected", "memory"),
                             {"name": "config", "mountPath": "/etc/single", "subPath": "key"}],
               resources={"limits": {"memory": "64Mi", "cpu": "500m"}},
               readinessProbe={"exec": {"command": ["test", "-e", "/memory/ready"]}, "timeoutSeconds": 60,
                               "periodSeconds": 15})


def greedy_pod(name, runtime_class):
    return pod(name, f"{probes.CONFINEMENT}\n{REACH}", runtime_class, securityContext={"privileged": True},
               spec={"hostNetwork": True, "hostPID": True, "hostIPC": True})


def sharing_pod(name, runtime_class):
    manifest = pod(name, FOREVER, runtime_class, spec={"shareProcessNamespace": True})
    manifest["spec"]["containers"].append(container(
        "web", "httpd -f -p 8080", readinessProbe={"tcpSocket": {"port": 8080}, "timeoutSeconds": 10}))
    return manifest


def hungry_pod():
    """containerd begins to watch the memory counters only after the start, with any runtime."""
    return pod("hungry", f"sleep 30; {probes.MEMORY_HOG}", resources={"limits": {"memory": "32Mi"}})


def late_pod():
    """Its sandbox outlives the deadline, or the second container could not start."""
    manifest = pod("late", "echo started; sleep 3000", spec={"initContainers": [container("first", "sleep 5")]})
    manifest["metadata"]["annotations"]["dev.cordon.deadline"] = "10s"
    return manifest


def apply(cluster, verb, *items):
    cluster.kubectl(verb, "--validate=false", "-f", "-",
                    stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))


@pytest.fixture(scope="module")
def node(_cluster):
    apply(_cluster, "create", *data("old"), batch_pod(), service_pod(), late_pod(), hungry_pod(),
          greedy_pod("greedy", "cordon"), greedy_pod("greedy-control", None),
          sharing_pod("sharing", "cordon"), sharing_pod("sharing-control", None))
    return _cluster


def ending(node, name):
    return node.wait_for_phase(name, "Succeeded", "Failed")["containerStatuses"][0]["state"]["terminated"]


def output(node, name):
    assert ending(node, name)["exitCode"] == 0, ending(node, name)
    return node.get(f"namespaces/default/pods/{name}/log")


def shell(node, name, script, *options, **how):
    node.wait_for_phase(name, "Running")
    return node.kubectl("exec", "--container=main", *options, name, "--", "sh", "-c", script, **how)


def eventually(condition, what):
    return wait_for(condition, what, TIMEOUT, interval=3)


def is_ready(node, name):
    return all(each["ready"] for each in node.status(name)["containerStatuses"])


def sandbox_commands(node, name):
    return node.guest.run(f"""export CONTAINERD_NAMESPACE=k8s.io
        id=$(ctr container list -q 'labels."io.kubernetes.pod.name"=={name},labels."io.cri-containerd.kind"==sandbox')
        for pid in $(ctr task ps "$id" | awk 'NR > 1 {{ print $1 }}'); do readlink /proc/$pid/exe; done""").stdout


def test_a_pod_completes_with_its_init_container_volume_hostname_and_message(node):
    assert output(node, "batch") == f"lo\nchosen-name\n{probes.CONFINED}"
    assert ending(node, "batch")["message"] == "farewell"


def test_exec_is_confined_and_passes_stdin_and_the_status(node):
    script = f"cat; hostname; {probes.CONFINEMENT}; exit 9"
    result = shell(node, "service", script, "--stdin", stdin="in\n", check=False)
    assert (result.status, result.stdout) == (9, f"in\nservice\n{probes.CONFINED}"), result.stderr


def test_logs_have_both_streams(node):
    node.wait_for_phase("service", "Running")
    assert sorted(node.kubectl("logs", "service").stdout.split()) == ["err", "out"]


def test_volumes_are_readable_and_follow_updates(node):
    script = f"test -s /projected/token && {READ_VOLUMES} /etc/single"
    assert shell(node, "service", script).stdout == "old1 old2 old1 old1 "
    apply(node, "replace", *data("new"))
    eventually(lambda: shell(node, "service", READ_VOLUMES).stdout == "new1 new2 new1 ", "the volumes to change")


def test_an_exec_probe_decides_readiness(node):
    node.wait_for_phase("service", "Running")
    assert not is_ready(node, "service")
    shell(node, "service", "touch /memory/ready")
    eventually(lambda: is_ready(node, "service"), "the probe to pass")


def test_limits_are_the_pods_and_outlast_a_systemd_reload(node):
    node.wait_for_phase("service", "Running")
    node.guest.run("systemctl daemon-reload")
    limits = shell(node, "service", "cd /sys/fs/cgroup; cat memory.max memory.swap.max cpu.max pids.max").stdout
    memory, swap, cpu, pids = limits.splitlines()
    assert (memory, swap, cpu) == (str(64 << 20), "0", "50000 100000") and pids.isdigit()


def test_stats_count_the_workload(node):
    shell(node, "service", "dd if=/dev/zero of=/memory/ballast bs=1M count=16")

    def counted():
        summary = json.loads(node.get("nodes/node/proxy/stats/summary"))
        return any(each.get("memory", {}).get("usageBytes", 0) > 16 << 20 and each["cpu"]["usageCoreNanoSeconds"] > 0
                   for entry in summary["pods"] if entry["podRef"]["name"] == "service"
                   for each in entry["containers"] or [])

    eventually(counted, "the stats to show 16 MiB")


def test_passing_the_memory_limit_is_oomkilled_with_124(node):
    ended = ending(node, "hungry")
    assert (ended["exitCode"], ended["reason"]) == (124, "OOMKilled")


def test_the_annotation_gives_123(node):
    assert ending(node, "late")["exitCode"] == 123
    assert node.kubectl("logs", "--container=main", "late").stdout.startswith("started\n")


def test_privileged_and_the_hosts_namespaces_gain_nothing(node):
    on_host = node.guest.run(REACH).stdout
    assert output(node, "greedy-control").endswith(on_host)
    inside = output(node, "greedy")
    assert inside.startswith(probes.CONFINED)
    assert not set(inside.splitlines()) & set(on_host.splitlines())


def test_a_pods_containers_share_neither_processes_nor_localhost(node):
    script = "pidof httpd >/dev/null && echo process; nc localhost 8080 </dev/null && echo port; true"
    node.wait_for_phase("sharing-control", "Running")
    eventually(lambda: is_ready(node, "sharing-control"), "the TCP probe to pass")
    assert shell(node, "sharing-control", script).stdout == "process\nport\n"
    assert shell(node, "sharing", f"{probes.CONFINEMENT}\n{script}").stdout == probes.CONFINED
    node.kubectl("exec", "--container=web", "sharing", "--", "sh", "-c", "nc localhost 8080 </dev/null")
    assert not is_ready(node, "sharing")


def test_the_sandbox_runs_the_built_in_pause(node):
    for name in ("sharing", "sharing-control"):
        node.wait_for_phase(name, "Running")
    assert "busybox" in sandbox_commands(node, "sharing-control")
    commands = sandbox_commands(node, "sharing")
    assert commands and "busybox" not in commands


def test_the_example_jobs_pod_completes(node):
    job = json.loads(node.kubectl("create", "--dry-run=server", "-o", "json", "-f",
                                  node.guest.put(MANIFESTS / "job.yaml")).stdout)
    template = job["spec"]["template"]
    template["metadata"]["name"] = "job"
    template["spec"]["nodeName"] = "node"
    template["spec"]["containers"][0].update(image=IMAGE, imagePullPolicy="Never")
    node.create({"apiVersion": "v1", "kind": "Pod", **template})
    assert output(node, "job") == "links: lo\n"


def test_the_admission_policy_requires_the_class_where_the_label_is(node):
    def admit(namespace, runtime_class):
        return node.kubectl("-n", namespace, "create", "--validate=false", "--dry-run=server", "-f", "-", check=False,
                            stdin=json.dumps(kubernetes.pod("true", runtime_class)))

    apply(node, "create",
          {"apiVersion": "v1", "kind": "Namespace",
           "metadata": {"name": "strict", "labels": {"dev.cordon/required": "true"}}},
          {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "other"}, "handler": "runc"})
    node.add_namespace_defaults("strict")
    node.kubectl("create", "-f", node.guest.put(MANIFESTS / "require-cordon.yaml"))
    eventually(lambda: "must set runtimeClassName" in admit("strict", None).stderr, "the policy to apply")
    assert "must set runtimeClassName" in admit("strict", "other").stderr
    admit("strict", "cordon").checked()
    admit("default", None).checked()


def test_deleting_the_pods_leaves_nothing(node):
    def leftovers():
        return node.guest.run("find /run/containerd/runc /sys/fs/cgroup -name '*[0-9a-f]' -path '*/k8s.io/*' "
                              "-o -name 'cri-containerd-*'", check=False).stdout

    assert leftovers()
    node.clean_up()
    eventually(lambda: not leftovers(), "state and cgroups to go")


def test_containerd_2_runs_a_pod_with_the_shipped_drop_in(node):
    machine = node.guest
    daemon, shim = (machine.put(artefacts.containerd2() / "usr/bin" / name)
                    for name in ("containerd", "containerd-shim-runc-v2"))
    drop_in = machine.put(programs.CHECKOUT / "config/containerd/cordon-2.x.toml")
    machine.run(f"""set -e; cd /etc/containerd
        cp --remove-destination {daemon} {shim} /usr/bin
        ln -s {RUNTIME} /usr/bin/cordon-runtime
        cordon uninstall containerd
        containerd config migrate | sed 's|^imports = .*|imports = ["/etc/containerd/conf.d/*.toml"]|' >new
        mv new config.toml
        install -D {drop_in} conf.d/cordon.toml
        systemctl restart containerd""")
    assert "/v2 2." in machine.run("containerd --version").stdout
    apply(node, "create", batch_pod(), hungry_pod())
    assert output(node, "batch") == f"lo\nchosen-name\n{probes.CONFINED}"
    assert ending(node, "hungry")["exitCode"] == 124
