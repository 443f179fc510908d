#include "classfile/probes.h"

#include "classfile/probe_code.h"
#include "classfile/random_method.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

using namespace classfile;

ProbedClass with_all_probes(const std::string& bytes) {
  return add_probes(ClassFile(bytes), [](const Store&) { return std::optional<uint32_t>(1); });
}

std::vector<Store> stores_offered(const std::string& bytes) {
  std::vector<Store> stores;
  const ProbedClass probed = add_probes(ClassFile(bytes), [&](const Store& store) {
    stores.push_back(store);
    return std::optional<uint32_t>();
  });
  CHECK(probed.bytes.empty());
  return stores;
}

// One store among nops.
std::string code_of_size(size_t size) {
  return u1(kIastore) + std::string(size - 2, '\0') + u1(kReturn);
}

// Why the method is left as it was, or nothing. Its neighbour must get its probe either way.
std::string omission_of(const std::string& name, const CodeParts& code) {
  ClassBuilder builder;
  builder.add_method(name, code);
  builder.add_method("neighbour", {code_of_size(2)});
  const ProbedClass probed = with_all_probes(builder.bytes());
  const ClassFile file(probed.bytes);
  CHECK((file.methods()[0].code == code.body()) == !probed.omissions.empty());
  CHECK(file.methods()[1].code != CodeParts{code_of_size(2)}.body());
  return probed.omissions.empty() ? "" : probed.omissions[0].method + ": " + probed.omissions[0].reason;
}

TEST_CASE("a rewritten method is what assembling it with its probes would give") {
  for (unsigned seed = 1; seed <= 300; ++seed) {
    CAPTURE(seed);
    ClassBuilder builder;
    RandomMethod method(seed, builder);
    const CodeParts original = method.assemble();
    builder.add_method("run", original);
    const std::string bytes = builder.bytes();
    const ClassFile file(bytes);
    // A third get no probe, and a third a site too large for sipush.
    const auto site_of = [&](uint32_t ordinal) {
      const uint32_t choice = (seed + ordinal) % 3;
      return choice == 0 ? std::nullopt : std::optional(choice * 30'000 + ordinal);
    };

    PoolAdditions additions(file.pool());
    ProbeCode probes(additions, original.max_locals);
    uint32_t stores = 0;
    for (RandomMethod::Step& step : method.steps) {
      const uint8_t opcode = step.bytes[0];
      const bool is_element = opcode >= kIastore && opcode <= kSastore;
      if (!is_element && opcode != kPutfield && opcode != kPutstatic) continue;
      const std::optional<uint32_t> site = site_of(stores++);
      if (!site) continue;
      const uint16_t field = is_element ? 0 : Cursor(step.bytes, 1).u2();
      const char type = is_element ? '\0' : file.pool().field(field).descriptor[0];
      const Insertion probe = is_element            ? probes.around_element_store(opcode, *site)
                              : opcode == kPutfield ? probes.around_putfield(type, *site)
                                                    : probes.around_putstatic(type, field, *site);
      step.bytes = probe.before + step.bytes + probe.after;
    }
    CodeParts expected = method.assemble();
    expected.max_stack += probes.growth().stack;
    expected.max_locals += probes.growth().locals;

    uint32_t offered = 0;
    const ProbedClass probed = add_probes(file, [&](const Store&) { return site_of(offered++); });
    REQUIRE(offered == stores);
    REQUIRE(probed.omissions.empty());
    REQUIRE(probed.bytes.empty() == (expected.bytecodes == original.bytecodes));
    if (probed.bytes.empty()) continue;
    const ClassFile rewritten(probed.bytes);
    REQUIRE(rewritten.methods()[0].code == expected.body());
    REQUIRE(rewritten.pool().bytes() == std::string(file.pool().bytes()) + additions.bytes());
  }
}

TEST_CASE("a store is offered with its field, method, line and bci") {
  ClassBuilder builder;
  const std::string field = builder.field("total", "J", "Till");
  const std::string lines = builder.attribute("LineNumberTable", counted({u2(4) + u2(7), u2(1) + u2(30)}));
  builder.add_method("run", {.bytecodes = u1(kBastore) + u1(kPutstatic) + field + u1(0) + u1(kPutfield) + field,
                             .attributes = {lines}});
  const std::string bytes = builder.bytes();
  const std::vector<Store> stores = stores_offered(bytes);
  REQUIRE(stores.size() == 3);
  CHECK((stores[0].kind == Store::Kind::kElement && stores[0].line == -1 && stores[0].field.name.empty()));
  CHECK((stores[1].kind == Store::Kind::kStatic && stores[1].line == 30 && stores[1].bci == 1));
  CHECK((stores[2].kind == Store::Kind::kField && stores[2].line == 7 && stores[2].bci == 5));
  CHECK((stores[2].field.owner == "Till" && stores[2].field.name == "total" && stores[2].field.descriptor == "J"));
  CHECK((stores[2].method == "run" && stores[2].method_descriptor == "()V"));
}

TEST_CASE("a method that would pass a limit is left as it was") {
  constexpr size_t kProbeSize = 15;
  CHECK(omission_of("run", {code_of_size(8000 - kProbeSize)}).empty());
  CHECK(omission_of("run", {code_of_size(8001 - kProbeSize)}) ==
        "run: with probes it would pass 8000 bytes, and never be compiled");
  CHECK(omission_of("<clinit>", {code_of_size(8000)}).empty());
  CHECK(omission_of("run", {code_of_size(8001)}).empty());

  CHECK(omission_of("run", {code_of_size(65535 - kProbeSize)}).empty());
  CHECK(omission_of("run", {code_of_size(65536 - kProbeSize)}).ends_with("65535 bytes"));
  CHECK(omission_of("run", {.bytecodes = code_of_size(2), .max_stack = 65531}).ends_with("stack"));
  CHECK(omission_of("run", {.bytecodes = u1(kIastore + 1), .max_locals = 65533}).empty());
  CHECK(omission_of("run", {.bytecodes = u1(kIastore + 1), .max_locals = 65534}).ends_with("locals"));

  const auto loop = [](size_t size) { return CodeParts{code_of_size(size) + u1(kIfeq) + u2(-size)}; };
  CHECK(omission_of("run", loop(32768 - kProbeSize)).empty());
  CHECK(omission_of("run", loop(32769 - kProbeSize)).ends_with("a jump of more than 32767 bytes"));
}

TEST_CASE("a method whose probes do not fit the constant pool leaves the room to others") {
  ClassBuilder builder;
  builder.add_method("greedy", {u1(kIastore) + u1(kBastore) + u1(kReturn)});
  builder.add_method("modest", {code_of_size(2)});
  // One kind of store needs the probe's class and two methods.
  while (builder.constant_count() < 65535 - 10) builder.constant(u1(3) + u4(builder.constant_count()));
  const ProbedClass probed = with_all_probes(builder.bytes());
  REQUIRE(probed.omissions.size() == 1);
  CHECK(probed.omissions[0].method == "greedy");
  CHECK(ClassFile(probed.bytes).pool().count() == 65535);
}

TEST_CASE("attributes of code that the JVM ignores are dropped, as their offsets would be stale") {
  ClassBuilder builder;
  builder.add_method("run", {.bytecodes = code_of_size(2),
                             .attributes = {builder.attribute("RuntimeVisibleTypeAnnotations", "any"),
                                            builder.attribute("StackMapTable", "not read before version 50")}});
  const ProbedClass probed = with_all_probes(builder.bytes(49));
  const ClassFile file(probed.bytes);
  CHECK(Code(file.methods()[0].code, file.pool()).attributes.empty());
  CHECK_THROWS_AS(with_all_probes(builder.bytes(50)), Error);
}

TEST_CASE("malformed code is refused") {
  const std::string tail = GENERATE(u1(kGoto) + u2(1), u1(kGoto) + u2(-2), u1(kSipush), u1(202), u1(kWide) + u4(0),
                                    u1(kTableswitch) + u2(0) + u4(0) + u4(1) + u4(0), u1(kPutfield) + u2(1));
  ClassBuilder builder;
  builder.add_method("run", {u1(kIastore) + tail});
  CHECK_THROWS_AS(with_all_probes(builder.bytes()), Error);
}

TEST_CASE("JaCoCo's stores are not offered") {
  ClassBuilder builder;
  const std::string by_call = u1(kInvokestatic) + builder.method("Sample", "$jacocoInit", "()[Z");
  const std::string data = builder.constant(u1(17) + u2(0) + builder.name_and_type("$jacocoData", "LBase;"));
  const std::string by_constant = u1(kLdcW) + data + u1(kCheckcast) + builder.class_named("[Z");
  const auto set_flag = [](int load) { return u1(load) + u1(kBipush) + u1(9) + u1(kIconst1) + u1(kBastore); };
  const std::string rest = u1(kAstore3) + set_flag(kAload3) + set_flag(kAload0) + set_flag(kAload3);
  builder.add_method("before11", {by_call + rest});
  builder.add_method("since11", {by_constant + rest});
  builder.add_method("$jacocoInit", {code_of_size(2)});
  builder.add_method("plain", {u1(kAconstNull) + rest});
  const std::string bytes = builder.bytes();
  std::string offered;
  for (const Store& store : stores_offered(bytes)) offered.append(store.method).append(" ");
  CHECK(offered == "before11 since11 plain plain plain ");
}

TEST_CASE("the probe gets no probes") {
  CHECK(stores_offered(probe_class_for(17)).empty());
}

}  // namespace
}  // namespace heapreel::test
