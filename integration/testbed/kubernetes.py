"""A one-node Kubernetes cluster in the Debian 13 guest, with the RuntimeClass `cordon`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from . import artefacts, debian, guest, programs
from .bundle import Json
from .engine import IMAGE
from .guest import Guest
from .process import Result, Word, unique, wait_for

PREFIX = Path("/opt/kubernetes")
MANIFESTS = programs.CHECKOUT / "config/kubernetes"

FILES = {
    "etc/systemd/system/docker.service": "",  # an empty unit is a masked one
    "etc/containerd/config.toml": f"""version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{IMAGE}"
cni.bin_dir = "/usr/lib/cni"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = {{ SystemdCgroup = true }}
""",
    "etc/cni/net.d/10-pods.conflist": json.dumps({
        "cniVersion": "1.0.0", "name": "pods",
        "plugins": [{"type": "bridge", "isGateway": True, "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"}}],
    }),
    "etc/kubernetes/kubelet.json": json.dumps({
        "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
        "cgroupDriver": "systemd", "syncFrequency": "10s",
        "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
    }),
}


def pod(script: str, runtime_class: str | None = "cordon", **container: Any) -> Json:
    """A Pod that runs a shell script once. Keywords are fields of its container. With no class it runs under runc."""
    return {
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": unique("pod"), "annotations": {}},
        "spec": {
            "nodeName": "node", "restartPolicy": "Never", "runtimeClassName": runtime_class,
            "terminationGracePeriodSeconds": 1,
            "containers": [{"name": "main", "image": IMAGE, "imagePullPolicy": "Never",
                            "command": ["sh", "-c", script], **container}],
        },
    }


class Cluster:
    def __init__(self, machine: Guest) -> None:
        self.guest = machine

    def kubectl(self, *args: Word, **how: Any) -> Result:
        return self.guest.execute(PREFIX / "bin/kubectl", *args, **how)

    def create(self, manifest: Json) -> str:
        """Returns the object's name."""
        self.kubectl("create", "--validate=false", "-f", "-", stdin=json.dumps(manifest))
        return str(manifest["metadata"]["name"])

    def get(self, path: str, **how: Any) -> str:
        """Reads /api/v1/PATH through the guest's proxy. Starting kubectl would take seconds."""
        return self.guest.execute("busybox", "wget", "-qO-", f"http://127.0.0.1:8001/api/v1/{path}", **how).stdout

    def status(self, name: str) -> Json:
        return cast(Json, json.loads(self.get(f"namespaces/default/pods/{name}"))["status"])

    def wait_for_phase(self, name: str, *phases: str) -> Json:
        """Returns the Pod's status once it is in one of the phases."""
        def reached() -> Json | None:
            status = self.status(name)
            return status if status["phase"] in phases else None

        try:
            return wait_for(reached, f"{name} to be {' or '.join(phases)}", 2 * guest.TIMEOUT, interval=2)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.kubectl('describe', 'pod', name).stdout}") from None

    def finish(self, manifest: Json) -> Json:
        """Runs a Pod to its end, and returns how its first container ended: exitCode, reason, message."""
        status = self.wait_for_phase(self.create(manifest), "Succeeded", "Failed")
        return cast(Json, status["containerStatuses"][0]["state"]["terminated"])

    def add_namespace_defaults(self, namespace: str) -> None:
        """What the controller manager would make, and without which no Pod starts."""
        self.kubectl("-n", namespace, "create", "serviceaccount", "default")
        self.kubectl("-n", namespace, "create", "configmap", "kube-root-ca.crt",
                     "--from-file=ca.crt=/etc/kubernetes/cert.pem")

    def clean_up(self) -> None:
        self.kubectl("delete", "pods", "--all")


@contextmanager
def boot(folder: Path, saved_image: Path) -> Iterator[Cluster]:
    with debian.boot("debian13", folder, FILES, exports={PREFIX: artefacts.kubernetes()}) as machine:
        machine.run("cordon install containerd && systemctl restart containerd")
        machine.execute("ctr", "--namespace=k8s.io", "image", "import", machine.put(saved_image))
        machine.execute("/opt/testbed/kubernetes", debian.ADDRESS)
        cluster = Cluster(machine)
        wait_for(lambda: "kubelet is posting ready status" in cluster.get("nodes/node", check=False),
                 "the node to be ready", 600, interval=5)
        cluster.add_namespace_defaults("default")
        cluster.kubectl("create", "--validate=false", "-f", machine.put(MANIFESTS / "runtime-class.yaml"))
        yield cluster
