#include "classfile/class_file.h"

#include "classfile/class_builder.h"
#include "classfile/probe_class.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

using classfile::ClassFile;

ClassBuilder class_with_every_constant() {
  ClassBuilder builder;
  for (const int tag : {3, 4, 17, 18}) builder.constant(u1(tag) + u4(0));
  for (const int tag : {5, 6}) builder.constant(u1(tag) + u4(9) + u4(9));
  for (const int tag : {8, 16, 19, 20}) builder.constant(u1(tag) + u2(1));
  builder.constant(u1(11) + u4(0));
  builder.constant(u1(15) + u1(1) + u2(1));
  builder.method("Base", "run", "()V");
  builder.field("total", "J", "shop/Till");
  builder.add_field(0, "next", "LSample;");
  builder.add_attribute("FromTheFuture", "anything");
  builder.add_attribute("SourceFile", builder.text("Sample.java"));
  return builder;
}

std::string listed(const std::vector<classfile::FieldReference>& fields) {
  std::string all;
  for (const auto& [owner, name, type] : fields) all.append(owner).append(".").append(name).append(":").append(type);
  return all;
}

TEST_CASE("a class file of any version gives its names and fields") {
  const std::string bytes = class_with_every_constant().bytes(GENERATE(45, 52, 69, 200));
  const ClassFile file(bytes);
  CHECK(file.name() == "Sample");
  CHECK(file.super_name() == "Base");
  CHECK(file.source_file() == "Sample.java");
  CHECK(listed(file.fields()) == "Sample.next:LSample;");
  CHECK(listed(file.field_references()) == "shop/Till.total:J");
  CHECK(listed(classfile::field_references_in(file.pool().bytes(), file.pool().count())) == "shop/Till.total:J");
}

TEST_CASE("a class file that is cut short, too long or has an unknown constant is refused") {
  ClassBuilder builder = class_with_every_constant();
  const std::string bytes = builder.bytes();
  for (size_t size = 0; size < bytes.size(); ++size) CHECK_THROWS_AS(ClassFile(bytes.substr(0, size)), Error);
  CHECK_THROWS_AS(ClassFile(bytes + "x"), Error);
  builder.constant(u1(21) + u2(1));
  CHECK_THROWS_WITH(ClassFile(builder.bytes()), "the class file has a constant of unknown kind 21");
}

TEST_CASE("only whole texts of a class file are replaced, and each once") {
  const std::string bytes = class_with_every_constant().bytes();
  const std::string changed =
      classfile::with_texts_replaced(ClassFile(bytes), {{"Sample", "Base"}, {"Base", "a/Root"}});
  const ClassFile file(changed);
  CHECK(file.name() == "Base");
  CHECK(file.super_name() == "a/Root");
  CHECK(file.source_file() == "Sample.java");
  CHECK(classfile::with_texts_replaced(file, {{"Base", "Sample"}, {"a/Root", "Base"}}) == bytes);
}

TEST_CASE("the probe class uses each JDK's own names") {
  const uint32_t jdk = GENERATE(8, 11, 12, 13, 27);
  const std::string bytes = classfile::probe_class_for(jdk);
  const auto has = [&](const char* text) { return bytes.find(text) != std::string::npos; };
  CHECK(ClassFile(bytes).name() == classfile::kProbeClass);
  CHECK(ClassFile(bytes).major_version() == 52);
  CHECK(has("sun/misc") == (jdk == 8));
  CHECK(has("jdk/internal") == (jdk > 8));
  CHECK(has("getObject") == (jdk < 12));
  CHECK(has("LambdaForm$Hidden") == (jdk < 13));
}

}  // namespace
}  // namespace heapreel::test
