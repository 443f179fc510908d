#include "classfile/early_stores.h"

#include "classfile/class_builder.h"
#include "classfile/opcodes.h"
#include "classfile/probes.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

using namespace classfile;

struct Constructors {
  Constructors() {
    builder.add_field(Member::kFinalFlag, "outer", "I");
    builder.add_field(0, "changing", "I");
  }

  // For each putfield in turn: "ordinary", "unreached", "omitted", or the bcis of the calls that log it.
  std::string fates(const std::string& bytecodes, const std::vector<std::string>& handlers = {}) {
    ClassBuilder copy = builder;
    copy.add_method("<init>", {.bytecodes = bytecodes, .handlers = handlers});
    const std::string bytes = copy.bytes();
    const ClassFile file(bytes);
    const ConstructorStores stores = sort_constructor_stores(file, Code(file.methods()[0].code, file.pool()));
    std::string all;
    const ProbedClass probed = add_probes(file, [&](const Store& offered) {
      if (!all.empty()) all += ", ";
      const auto early = stores.early.find(offered.bci);
      if (early == stores.early.end()) {
        all += stores.ordinary.contains(offered.bci) ? "ordinary" : "unreached";
      } else if (const auto& calls = early->second) {
        for (const uint32_t call : *calls) all += "@" + std::to_string(call);
      } else {
        all += "omitted";
      }
      return std::optional<uint32_t>(1);
    });
    CHECK(probed.omissions.empty() == (all.find("omitted") == std::string::npos));
    return all;
  }

  static std::string skip_if_zero(const std::string& code) {
    return u1(kIconst0) + u1(kIfeq) + u2(3 + code.size()) + code;
  }

  ClassBuilder builder;
  const std::string load_this = u1(kAload0);
  const std::string put = u1(kIconst1) + u1(kPutfield) + builder.field("outer", "I");
  const std::string store = load_this + put;
  const std::string init = u1(kInvokespecial) + builder.method("Base", "<init>", "()V");
  const std::string super = load_this + init;
  const std::string end = u1(kReturn);
};

TEST_CASE_METHOD(Constructors, "a store before super() is logged after it") {
  CHECK(fates(store + super + store + end) == "@6, ordinary");
  CHECK(fates(store + skip_if_zero(super + end) + super + end) == "@10@15");
  CHECK(fates(skip_if_zero(store + super + end) + super + end) == "@10");
}

TEST_CASE_METHOD(Constructors, "an early store is told by its object, and not by its place") {
  const std::string other = u1(kAload0 + 1);
  CHECK(fates(load_this + other + put + init + end) == "ordinary");
  CHECK(fates(load_this + other + u1(kSwap) + put + put + super + end) == "@12, ordinary");
  CHECK(fates(other + load_this + u1(kDup + 1) + put + put + init + end) == "@11, ordinary");
  // The constructor of another object ends nothing.
  const std::string new_base = u1(187) + builder.class_named("Base") + init;
  CHECK(fates(new_base + store + super + end) == "@12");
  CHECK(fates(super + end + store + end) == "unreached");
}

TEST_CASE_METHOD(Constructors, "an early store is omitted if the field may not hold its value after super()") {
  CHECK(fates(skip_if_zero(store) + super + end) == "omitted");
  CHECK(fates(store + store + super + end) == "omitted, omitted");
  CHECK(fates(store + u1(kIconst0) + u1(kIfeq) + u2(-6) + super + end) == "omitted");
  CHECK(fates(load_this + u1(kIconst1) + u1(kPutfield) + builder.field("changing", "I") + super + end) == "omitted");
  CHECK(fates(store + load_this + u1(kInvokespecial) + builder.method("Sample", "<init>", "()V") + end) == "omitted");
}

TEST_CASE_METHOD(Constructors, "an early store is omitted if code after super() might not verify") {
  CHECK(fates(store + load_this + u1(kAconstNull) + u1(kAstore) + u1(0) + init + end) == "omitted");
  CHECK(fates(load_this + u1(kAstore3) + u1(kAload3) + put + super + end) == "omitted");
  CHECK(fates(store + super + end + u1(kAthrow), {u2(0) + u2(9) + u2(10) + u2(0)}) == "omitted");
  CHECK(fates(u1(kJsr) + u2(13) + store + super + end + u1(kAstore3) + u1(kRet) + u1(3)) == "omitted");
}

}  // namespace
}  // namespace heapreel::test
