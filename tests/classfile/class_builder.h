#pragma once

// Writes class files for the rewriter's tests and its fuzzer. It shares no code with the rewriter.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace heapreel::test {

inline std::string u1(size_t value) {
  return {static_cast<char>(value)};
}

inline std::string u2(size_t value) {
  return u1(value >> 8) + u1(value);
}

inline std::string u4(size_t value) {
  return u2(value >> 16) + u2(value);
}

// A count, and then the items.
inline std::string counted(const std::vector<std::string>& items) {
  std::string all = u2(items.size());
  for (const std::string& item : items) all += item;
  return all;
}

struct CodeParts {
  std::string bytecodes;
  uint32_t max_stack = 8;
  uint32_t max_locals = 4;
  std::vector<std::string> handlers;
  std::vector<std::string> attributes;

  std::string body() const {
    return u2(max_stack) + u2(max_locals) + u4(bytecodes.size()) + bytecodes + counted(handlers) + counted(attributes);
  }
};

// The class Sample, which extends Base. Constants are given as their two-byte indexes.
class ClassBuilder {
 public:
  ClassBuilder() : own_class_(class_named("Sample")), super_class_(class_named("Base")) { text("Code"); }

  uint32_t constant_count() const { return count_; }

  std::string constant(const std::string& entry) {
    const auto [known, is_new] = indexes_.try_emplace(entry, count_);
    if (is_new) {
      pool_ += entry;
      count_ += entry[0] == 5 || entry[0] == 6 ? 2 : 1;
    }
    return u2(known->second);
  }
  std::string text(const std::string& content) { return constant(u1(1) + u2(content.size()) + content); }
  std::string class_named(const std::string& name) { return constant(u1(7) + text(name)); }
  std::string name_and_type(const std::string& name, const std::string& type) {
    const std::string name_index = text(name);
    return constant(u1(12) + name_index + text(type));
  }
  std::string field(const std::string& name, const std::string& type, const std::string& owner = "Sample") {
    const std::string owner_index = class_named(owner);
    return constant(u1(9) + owner_index + name_and_type(name, type));
  }
  std::string method(const std::string& owner, const std::string& name, const std::string& type) {
    const std::string owner_index = class_named(owner);
    return constant(u1(10) + owner_index + name_and_type(name, type));
  }
  std::string attribute(const std::string& name, const std::string& body) {
    return text(name) + u4(body.size()) + body;
  }

  void add_field(uint16_t flags, const std::string& name, const std::string& type) {
    fields_.push_back(member(flags, name, type) + counted({}));
  }
  void add_method(const std::string& name, const CodeParts& code) {
    methods_.push_back(member(0, name, "()V") + counted({attribute("Code", code.body())}));
  }
  void add_attribute(const std::string& name, const std::string& body) { attributes_.push_back(attribute(name, body)); }

  std::string bytes(uint16_t major_version = 52) const {
    return u4(0xcafebabe) + u4(major_version) + u2(count_) + pool_ + u2(0x21) + own_class_ + super_class_ +
           counted({}) + counted(fields_) + counted(methods_) + counted(attributes_);
  }

 private:
  std::string member(uint16_t flags, const std::string& name, const std::string& type) {
    const std::string name_index = text(name);
    return u2(flags) + name_index + text(type);
  }

  uint32_t count_ = 1;
  std::string pool_;
  std::map<std::string, uint32_t> indexes_;
  std::string own_class_;
  std::string super_class_;
  std::vector<std::string> fields_;
  std::vector<std::string> methods_;
  std::vector<std::string> attributes_;
};

}  // namespace heapreel::test
