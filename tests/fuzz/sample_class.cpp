#include "classfile/random_method.h"
#include "fuzz/samples.h"

namespace heapreel::fuzz {

std::string sample_class(unsigned seed) {
  using namespace classfile;
  using test::u1;
  using test::u2;

  test::ClassBuilder builder;
  builder.add_method("run", test::RandomMethod(seed, builder).assemble());

  builder.add_field(0x10, "outer", "J");
  const std::string store = u1(kAload0) + u1(kLconst0) + u1(kPutfield) + builder.field("outer", "J");
  const std::string branch = u1(kIconst0) + u1(kIfeq) + u2(5) + u1(kDup) + u1(kPop);
  const std::string super = u1(kInvokespecial) + builder.method("Base", "<init>", "([[LBase;)V");
  builder.add_method(
      "<init>", {.bytecodes = store + u1(kAload0) + branch + u1(kAload3) + super + store + u1(kReturn) + u1(kAthrow),
                 .handlers = {u2(16) + u2(21) + u2(22) + u2(0)}});

  const std::string flags = u1(kInvokestatic) + builder.method("Sample", "$jacocoInit", "()[Z") + u1(kAstore3);
  builder.add_method("covered", {flags + u1(kAload3) + u1(kIconst0) + u1(kIconst1) + u1(kBastore) + u1(kReturn)});
  builder.add_attribute("SourceFile", builder.text("Sample.java"));
  return builder.bytes();
}

}  // namespace heapreel::fuzz
