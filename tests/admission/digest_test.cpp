#include "admission/digest.h"

#include <functional>
#include <set>

#include "admission/per_run.h"
#include "support/results.h"

namespace cordon::admission {
namespace {

using spec::Spec;

spec::Mount bound(std::string source, std::string destination) {
  return {.destination = std::move(destination), .source = std::move(source), .options = {.bind = true}};
}

// As Docker and Podman write it for the container whose id repeats `digit`.
Spec engine_run(char digit) {
  const std::string id(64, digit);
  Spec spec{.root_path = "/layers/" + id, .hostname = id.substr(0, 12)};
  spec.process = {.args = {"make", "all"}, .env = {"A=1", "HOSTNAME=" + spec.hostname, "B=2"}, .cwd = "/work"};
  spec.mounts = {bound("/srv/project", "/work"), bound("/srv/cache", "/work/cache"),
                 bound("/var/lib/docker/containers/" + id + "/hosts", "/etc/hosts"),
                 bound("/run/containers/storage/overlay-containers/" + id + "/userdata/hostname", "/etc/hostname"),
                 bound("/var/lib/docker/volumes/" + id + "/_data", "/data")};
  return spec;
}

Spec pod_run(char digit) {
  const std::string name(5, digit);
  const std::string pod = "/var/lib/kubelet/pods/" + std::string(8, digit) + "-6a3e-4d0e-9c55-3f1d2a7e8b90";
  Spec spec{.annotations = {{"io.kubernetes.cri.sandbox-id", name}}};
  spec.process.env = {"HOSTNAME=job-" + name, "APP_PORT=80", "KUBERNETES_SERVICE_HOST=10.0.0." + name.substr(4),
                      "KUBERNETES_PORT_443_TCP_ADDR=" + name};
  spec.mounts = {bound(pod + "/etc-hosts", "/etc/hosts"),
                 bound(pod + "/containers/app/" + std::string(8, digit), "/dev/termination-log"),
                 bound(pod + "/volumes/kubernetes.io~projected/kube-api-access-" + name, "/token")};
  return spec;
}

TEST(Digest, ItsFormatIsFixed) {
  // printf '17:cordon workload 11:14:true1:01:/1:01:0' | sha256sum
  EXPECT_EQ(workload_digest({.process = {.args = {"true"}}}),
            "sha256:09c06b2da6a595293ae1285a2d0bcf807f1faab30e93ddaf002c1a26b8121af8");
}

TEST(Digest, WhatAnEngineVariesIsLeftOut) {
  Spec again = engine_run('2');
  std::swap(again.process.env[0], again.process.env[2]);
  std::swap(again.mounts[2], again.mounts[4]);
  again.process.env.emplace_back("CORDON_CONTRACT=a:1:9");
  EXPECT_EQ(workload_digest(again), workload_digest(engine_run('1')));
  EXPECT_EQ(workload_digest(pod_run('2')), workload_digest(pod_run('1')));
}

TEST(Digest, EachChoiceOfTheCallersCounts) {
  const std::function<void(Spec&)> changes[] = {
      [](Spec&) {},
      [](Spec& s) { s.process.args = {"makeall"}; },
      [](Spec& s) {
        s.process.args = {"make", "all", ""};
      },
      [](Spec& s) { s.process.cwd = "/"; },
      [](Spec& s) { s.process.env.emplace_back("A=2"); },
      [](Spec& s) { s.process.env[1] = "HOSTNAME=$(id)"; },
      [](Spec& s) { s.process.env[1] = "HOSTNAME=" + (s.hostname = "release"); },
      [](Spec& s) { s.process.env.emplace_back("CORDON_CONTRACT=--flag"); },
      [](Spec& s) { s.process.env.emplace_back("DB_SERVICE_HOST=10.0.0.1"); },
      [](Spec& s) { s.mounts[0].source = "/srv/other"; },
      [](Spec& s) { s.mounts[0].destination = "/other"; },
      [](Spec& s) { s.mounts[0].options.attributes = 1; },
      [](Spec& s) { std::swap(s.mounts[0], s.mounts[1]); },
      [](Spec& s) { s.mounts[2].source = "/home/me/containers/" + std::string(64, '1') + "/hosts"; },
      [](Spec& s) { s.mounts[4].source = "/var/lib/docker/volumes/named/_data"; },
      [](Spec& s) { s.mounts.push_back(bound("/home/me/x", "/dev/shm/x")); },
      [](Spec& s) { s.mounts.push_back({.destination = "/etc", .type = "tmpfs"}); },
      [](Spec& s) { s.hooks.start_container.push_back({.path = "/bin/sh"}); },
  };
  std::set<std::string> seen;
  for (const auto& change : changes) {
    Spec spec = engine_run('1');
    change(spec);
    EXPECT_TRUE(seen.insert(workload_digest(spec)).second) << "change " << &change - changes;
  }
}

TEST(Digest, ASealedRunNeverSeesTheServiceVariables) {
  EXPECT_THAT(sealed_environment(pod_run('1')), testing::ElementsAre("HOSTNAME=job-11111", "APP_PORT=80"));
  Spec hiding = pod_run('1');
  hiding.process.env.emplace_back("APP_SERVICE_HOST=10.0.0.2");  // which would take APP_PORT away
  EXPECT_NE(workload_digest(hiding), workload_digest(pod_run('1')));
}

}  // namespace
}  // namespace cordon::admission
