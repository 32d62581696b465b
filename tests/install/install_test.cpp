#include <sys/stat.h>

#include <filesystem>

#include "install/engines.h"
#include "support/results.h"
#include "support/temp_folder.h"
#include "sys/file.h"

namespace cordon::install {
namespace {

using test::error_of;
using test::must;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr const char* kRuntime = "/usr/bin/cordon-runtime";

class Install : public testing::Test {
 protected:
  void run(Edit* edit, std::string_view file, const std::string& runtime = kRuntime) {
    const Change change = must(edit(folder_.path(file), runtime));
    if (!change.empty()) must(apply(change));
  }
  std::string refusal(Edit* edit, std::string_view text, const std::string& runtime = kRuntime) {
    folder_.write("file", text);
    return error_of(edit(folder_.path("file"), runtime));
  }
  std::string edited(Edit* edit, std::string_view text, const std::string& runtime = kRuntime) {
    folder_.write("file", text);
    run(edit, "file", runtime);
    return folder_.read("file");
  }
  void expect_round_trip(Edit* edit, Lookup* look_up, const std::string& text) {
    SCOPED_TRACE(text);
    const std::string installed = edited(edit, text);
    EXPECT_EQ(must(look_up(folder_.path("file"))), kRuntime);
    EXPECT_TRUE(must(edit(folder_.path("file"), kRuntime)).empty());
    EXPECT_EQ(edited(edit, installed, ""), text);
    EXPECT_TRUE(must(edit(folder_.path("file"), "")).empty());
  }
  bool exists(std::string_view file) { return std::filesystem::exists(folder_.path(file)); }

  test::TempFolder folder_;
};

TEST_F(Install, DockerKeepsEveryOtherByte) {
  for (const char* text :
       {"{}", R"({"z":18446744073709551616,"a":1.10,"x":"\u00e9\"}","runtimes":{"b":{"path":"/b"}}})",
        "\xef\xbb\xbf{\r\n\t\"debug\": true\r\n}\r\n", R"({"a": [{"runtimes": {}}], "b": null })",
        R"({"runtim\u0065s": {"b": {}}})"}) {
    expect_round_trip(edit_docker, look_up_docker, text);
  }
}

TEST_F(Install, DockerFollowsTheFilesLayout) {
  EXPECT_EQ(
      edited(edit_docker, "{\r\n\t\"a\": 1\r\n}", "/r"),
      "{\r\n\t\"a\": 1,\r\n\t\"runtimes\": {\r\n\t\t\"cordon\": {\r\n\t\t\t\"path\": \"/r\"\r\n\t\t}\r\n\t}\r\n}");
  EXPECT_EQ(edited(edit_docker, R"({"runtimes": null})", "/r"), R"({"runtimes": {"cordon": {"path": "/r"}}})");
  EXPECT_EQ(edited(edit_docker, " \n"), edited(edit_docker, "{}\n"));
}

TEST_F(Install, DockerChangesOnlyThePathOfAnEntryThatExists) {
  const std::string text = R"({"runtimes": {"cordon": {"path": "/old", "runtimeArgs": ["-x"]}, "b": {}}})";
  EXPECT_EQ(edited(edit_docker, text, "/a \"b\""),
            R"({"runtimes": {"cordon": {"path": "/a \"b\"", "runtimeArgs": ["-x"]}, "b": {}}})");
  EXPECT_EQ(edited(edit_docker, text, ""), R"({"runtimes": {"b": {}}})");
}

TEST_F(Install, DockerRefusesWhatItCannotReadOrWouldBreak) {
  EXPECT_THAT(refusal(edit_docker, "{\n\"a\": 1,\n}"), HasSubstr("line 2"));
  EXPECT_THAT(refusal(edit_docker, "[]"), HasSubstr("object"));
  EXPECT_NE(refusal(edit_docker, "null"), "(no error)");
  EXPECT_THAT(refusal(edit_docker, R"({"runtimes": []})"), HasSubstr("runtimes"));
  EXPECT_THAT(refusal(edit_docker, R"({"Runtimes": {}})"), HasSubstr("Runtimes"));
  EXPECT_THAT(refusal(edit_docker, R"({"runtimes": {"cordon": {"runtimeType": "x"}}})"), HasSubstr("runtimeType"));
  EXPECT_THAT(refusal(edit_docker, R"({"default-runtime": "cordon", "runtimes": {"cordon": {}}})", ""),
              HasSubstr("default-runtime"));
}

TEST_F(Install, AWriteKeepsTheLinkTheModeAndEveryBackup) {
  folder_.write("real/daemon.json", "{}");
  folder_.link("daemon.json", "real/daemon.json");
  ASSERT_EQ(::chmod(folder_.path("real/daemon.json").c_str(), 0660), 0);
  run(edit_docker, "daemon.json");
  const std::string installed = folder_.read("real/daemon.json");
  run(edit_docker, "daemon.json", "");
  EXPECT_THAT(installed, HasSubstr(kRuntime));
  EXPECT_TRUE(std::filesystem::is_symlink(folder_.path("daemon.json")));
  EXPECT_EQ(folder_.read("daemon.json.cordon-backup-1"), "{}");
  EXPECT_EQ(folder_.read("daemon.json.cordon-backup-2"), installed);
  for (const char* name : {"daemon.json", "daemon.json.cordon-backup-1"}) {
    EXPECT_EQ(std::filesystem::status(folder_.path(name)).permissions(), std::filesystem::perms(0660));
  }
}

TEST_F(Install, AFileThatChangedMeanwhileIsLeftAlone) {
  const Change change = must(edit_docker(folder_.path("file"), kRuntime));
  folder_.write("file", "{\"debug\": true}");
  EXPECT_THAT(error_of(apply(change)), HasSubstr("try again"));
  EXPECT_EQ(folder_.read("file"), "{\"debug\": true}");
}

TEST_F(Install, OnlyRegularFilesAreRead) {
  folder_.link("dangling", "nothing");
  ASSERT_EQ(::mkfifo(folder_.path("fifo").c_str(), 0600), 0);
  EXPECT_THAT(error_of(read_settings(folder_.path("dangling"))), HasSubstr("link to nothing"));
  EXPECT_THAT(error_of(read_settings(folder_.path("fifo"))), HasSubstr("not a regular file"));
}

TEST_F(Install, TheDifferenceShowsOnlyChangedLines) {
  EXPECT_EQ(difference({.before = "a\nb\r\nz\n", .after = "a\nc\nd\nz\n"}), "-b\n+c\n+d\n");
}

TEST_F(Install, ADropInComesAndGoesAndItsBackupIsOutsideTheFolder) {
  for (Edit* edit : {edit_podman, edit_crio}) {
    run(edit, "a.conf.d/50-cordon.conf");
    EXPECT_THAT(folder_.read("a.conf.d/50-cordon.conf"), HasSubstr(kRuntime));
    run(edit, "a.conf.d/50-cordon.conf", "");
    EXPECT_TRUE(std::filesystem::is_empty(folder_.path("a.conf.d")));
  }
  EXPECT_TRUE(exists("50-cordon.conf.cordon-backup-2"));
}

TEST_F(Install, ADropInThatTheEngineNeedsOrWouldOverrideIsRefused) {
  const std::string file = folder_.path("a.conf.d/50-cordon.conf");
  run(edit_podman, file);
  folder_.write("a.conf", "[engine]\nruntime = 'cordon'\n");
  EXPECT_THAT(error_of(edit_podman(file, "")), HasSubstr("engine.runtime:"));
  folder_.write("a.conf.d/90-other.conf", "[engine.runtimes]\ncordon = ['/other']\n");
  EXPECT_THAT(error_of(edit_podman(file, kRuntime)), HasSubstr("90-other.conf"));
}

TEST_F(Install, SettingsInOrUnderTheBlockAreNeverLost) {
  const std::string installed = edited(edit_podman, "");
  EXPECT_THAT(refusal(edit_podman, installed + "other = ['/x']\n", ""), HasSubstr("other settings"));
  EXPECT_THAT(edited(edit_podman, installed + "other = ['/x']\n", "/new"), HasSubstr("other = ['/x']"));
  EXPECT_THAT(refusal(edit_podman, installed.substr(0, installed.rfind('#'))), HasSubstr("is missing"));
}

TEST_F(Install, AnEntryWrittenByHandIsNotTouched) {
  const std::string text = "[engine.runtimes]\ncordon = ['/mine']\n";
  EXPECT_EQ(edited(edit_podman, text, "/mine"), text);
  EXPECT_THAT(refusal(edit_podman, text), HasSubstr("by hand"));
  EXPECT_THAT(refusal(edit_podman, text, ""), HasSubstr("by hand"));
}

constexpr const char* kRunc = "[plugins.'io.containerd.grpc.v1.cri'.containerd.runtimes.runc]\nruntime_type = 'x'\n";
constexpr const char* kSystemd =
    "[plugins.'io.containerd.grpc.v1.cri'.containerd.runtimes.runc.options]\nSystemdCgroup = true\n";

TEST_F(Install, ContainerdKeepsEveryOtherByte) {
  for (const std::string& text : {std::string("version = 2\n# note\n"), std::string("\xef\xbb\xbfversion = 2\r\n"),
                                  std::string("version = 3\n"), std::string("version = 2\n") + kRunc + kSystemd}) {
    expect_round_trip(edit_containerd, look_up_containerd, text);
  }
}

TEST_F(Install, ContainerdGetsTheDefaultRuntimesCgroupDriver) {
  EXPECT_THAT(edited(edit_containerd, std::string("version = 2\n") + kRunc), HasSubstr("SystemdCgroup = false"));
  EXPECT_THAT(edited(edit_containerd, std::string("version = 2\n") + kRunc + kSystemd), Not(HasSubstr("false")));
}

TEST_F(Install, ContainerdKeepsRuncWhileAnythingElseNamesARuntime) {
  const std::string installed = edited(edit_containerd, "version = 2");
  EXPECT_THAT(installed, HasSubstr("runtimes.runc]\nruntime_type"));
  const std::string left = edited(edit_containerd, installed + kSystemd, "");
  EXPECT_THAT(left, HasSubstr("runtimes.runc]\nruntime_type"));
  EXPECT_THAT(left, Not(HasSubstr("runtimes.cordon")));
}

TEST_F(Install, AContainerdFileThatInstallMadeGoesAgain) {
  run(edit_containerd, "config.toml");
  EXPECT_THAT(folder_.read("config.toml"), StartsWith("version = 2"));
  run(edit_containerd, "config.toml", "");
  EXPECT_FALSE(exists("config.toml"));
}

TEST_F(Install, ContainerdRefusesWhatItCannotReadOrUse) {
  EXPECT_THAT(refusal(edit_containerd, "version = 2\n[plugins\n"), HasSubstr("line 2"));
  EXPECT_THAT(refusal(edit_containerd, "disabled_plugins = ['cri']\n"), HasSubstr("disabled_plugins"));
  EXPECT_THAT(refusal(edit_containerd, "oom_score = 1\n"), HasSubstr("format 1"));
  EXPECT_THAT(refusal(edit_containerd, "version = 2\nplugins = {}\n"), HasSubstr("braces"));
  std::string deep;
  for (int part = 0; part < 200'000; ++part) deep += "a.";
  EXPECT_THAT(refusal(edit_containerd, deep + "a = 1\n"), HasSubstr("dots"));
}

TEST_F(Install, TomlThatItsLibraryDoesNotExpectIsRefused) {
  for (const char* text : {"[=]\n", "[[[a]]]\n", "[\n", "a = [}\n", "\u00e9 = 1\n", "a = \u3072\n"}) {
    EXPECT_THAT(refusal(edit_podman, text), HasSubstr("invalid TOML at line 1")) << text;
  }
  expect_round_trip(edit_podman, look_up_podman, "a = \"\"\"\\\n  \u00e9\"\"\"\n");
}

TEST_F(Install, TheShippedDropInsAreWhatInstallWrites) {
  const auto shipped = [](std::string_view name) {
    return must(sys::read_file(sys::kCwd, cordon::format("{}/config/{}", CORDON_SOURCE_DIR, name)));
  };
  EXPECT_EQ(edited(edit_docker, ""), shipped("docker/daemon.json"));
  EXPECT_EQ(edited(edit_podman, ""), shipped("podman/50-cordon.conf"));
  EXPECT_EQ(edited(edit_crio, ""), shipped("crio/50-cordon.conf"));
  for (const char* name : {"containerd/config-1.x.toml", "containerd/cordon-2.x.toml"}) {
    const std::string text = shipped(name);
    const std::string head = text.substr(0, text.find("# BEGIN"));
    EXPECT_EQ(edited(edit_containerd, head), text);
  }
}

}  // namespace
}  // namespace cordon::install
