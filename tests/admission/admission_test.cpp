#include "admission/admission.h"

#include "support/results.h"

namespace cordon::admission {
namespace {

using policy::Contract;
using policy::HostPolicy;
using test::error_of;
using test::must;
using testing::HasSubstr;

std::string digest(char digit) { return "sha256:" + std::string(64, digit); }

std::string grant(const std::string& id = "nightly", const std::string& profile = "big",
                  const std::string& workload = digest('a')) {
  return cordon::format(R"({{"id": "{}", "revision": 2, "profile": "{}", "caller_uids": [1000], "workloads": ["{}"]}})",
                        id, profile, workload);
}

Result<HostPolicy> parse(const std::string& grants = grant()) {
  const std::string head = R"({"epoch": 7, "ceilings": {"memory": "1g", "pids": 9},
                               "profiles": {"big": {"ceilings": {"memory": "8g"}}}, "grants": [)";
  return policy::parse_host_policy(head + grants + "]}", "/p.json");
}

Seal seal() { return must(admit(must(parse()), {"nightly", 2, 7}, 1000, digest('a'))); }

TEST(Admission, AProfileReplacesOnlyTheCeilingsThatItNames) {
  const HostPolicy granted = must(with_profile(must(parse()), seal()));
  EXPECT_EQ(granted.ceilings.memory, gibibytes(8));
  EXPECT_EQ(granted.ceilings.pids, 9);
}

TEST(Admission, EachMismatchIsNamed) {
  const HostPolicy policy = must(parse());
  EXPECT_THAT(error_of(admit(policy, {"other", 2, 7}, 1000, digest('a'))), HasSubstr("has no grant \"other\""));
  EXPECT_THAT(error_of(admit(policy, {"nightly", 3, 7}, 1000, digest('a'))), HasSubstr("revision 2, not 3"));
  EXPECT_THAT(error_of(admit(policy, {"nightly", 2, 8}, 1000, digest('a'))), HasSubstr("epoch 7, not 8"));
  EXPECT_THAT(error_of(admit(policy, {"nightly", 2, 7}, 0, digest('a'))), HasSubstr("the caller, uid 0"));
  EXPECT_THAT(error_of(admit(policy, {"nightly", 2, 7}, 1000, digest('b'))), HasSubstr(digest('b')));
}

TEST(Admission, AGrantOutlivesAnEpochButAProfileMustNotChangeByOneByte) {
  HostPolicy policy = must(parse());
  ++policy.epoch;
  EXPECT_TRUE(with_profile(policy, seal()));
  policy.profiles["big"].memory = Bytes{gibibytes(8).count + 1};
  EXPECT_THAT(error_of(with_profile(policy, seal())), HasSubstr("has changed"));
}

TEST(Admission, AFaultyGrantIsRefusedByItsField) {
  EXPECT_THAT(error_of(parse(grant() + "," + grant())), HasSubstr("grants[1].id"));
  EXPECT_THAT(error_of(parse(grant("a:b"))), HasSubstr("grants[0].id"));
  EXPECT_THAT(error_of(parse(grant("a", "huge"))), HasSubstr("grants[0].profile"));
  EXPECT_THAT(error_of(parse(grant("a", "big", "*"))), HasSubstr("grants[0].workloads[0]"));
}

TEST(Admission, AContractIsReadFromTextOrAFile) {
  const Contract contract{"nightly", 2, 7};
  EXPECT_EQ(must(Contract::parse(contract.text())), contract);
  EXPECT_EQ(must(Contract::parse_file("\xef\xbb\xbf{\"grant\": \"nightly\",\r\n\"revision\": 2, \"epoch\": 7}")),
            contract);
  for (const char* text : {"", "nightly", "nightly:2", "nightly:2:7:1", ":2:7", "nightly:-2:7"}) {
    EXPECT_FALSE(Contract::parse(text)) << text;
  }
  EXPECT_THAT(error_of(Contract::parse_file(R"({"grant": "a", "revision": 1})")), HasSubstr("epoch"));
}

TEST(Admission, TwoContractsMustAgreeAndASandboxHasNone) {
  spec::Spec spec{.annotations = {{"dev.cordon.contract", "a:1:1"}}};
  spec.process.env = {"CORDON_CONTRACT=a:1:1"};
  EXPECT_EQ(must(find_contract(spec)), (Contract{"a", 1, 1}));
  spec.process.env = {"CORDON_CONTRACT=b:1:1"};
  EXPECT_THAT(error_of(find_contract(spec)), HasSubstr("differs"));
  spec.annotations["io.kubernetes.cri.container-type"] = "sandbox";
  EXPECT_EQ(must(find_contract(spec)), std::nullopt);
}

}  // namespace
}  // namespace cordon::admission
