#include "preload/agent/probe_class.h"

#include <initializer_list>
#include <string_view>

namespace heapreel::preload::probe {
namespace {

std::string shorts(std::initializer_list<size_t> numbers) {
  std::string bytes;
  for (const size_t number : numbers) bytes += {static_cast<char>(number >> 8), static_cast<char>(number)};
  return bytes;
}

// Each call adds an entry and gives its index. The class file format allows repeats.
class ConstantPool {
 public:
  size_t text(std::string_view text) { return add(1, shorts({text.size()}).append(text)); }
  size_t class_named(std::string_view name) { return add(7, shorts({text(name)})); }
  size_t field(std::string_view name, std::string_view type) { return member(9, name, type); }
  size_t method(std::string_view name) { return member(10, name, "()V"); }
  std::string bytes() const { return shorts({count_ + 1}) + entries_; }

 private:
  size_t member(char tag, std::string_view name, std::string_view type) {
    return add(tag, shorts({class_named(kClassName), add(12, shorts({text(name), text(type)}))}));
  }

  size_t add(char tag, const std::string& content) {
    entries_ += tag + content;
    return ++count_;
  }

  std::string entries_;
  size_t count_ = 0;
};

std::string only_attribute(ConstantPool& pool, std::string_view name, const std::string& content) {
  return shorts({1, pool.text(name), 0, content.size()}) + content;
}

// `lines` holds pairs of a bytecode's index and its line.
std::string body(ConstantPool& pool, const std::string& code, std::initializer_list<size_t> lines) {
  constexpr size_t kStackSize = 2;
  constexpr size_t kLocals = 1;
  const std::string table = only_attribute(pool, "LineNumberTable", shorts({lines.size() / 2}) + shorts(lines));
  return only_attribute(pool, "Code", shorts({kStackSize, kLocals, 0, code.size()}) + code + shorts({0}) + table);
}

}  // namespace

std::string class_file() {
  constexpr size_t kJava8 = 52;
  constexpr size_t kStatic = 0x8;
  constexpr size_t kFinalClass = 0x30;
  constexpr size_t kNative = 0x100;
  constexpr const char* kLinkType = "Ljava/lang/Object;";
  const std::string load_this = "\x2a";
  const std::string put_field = "\xb5";
  const std::string invoke_static = "\xb8";
  const std::string return_void = "\xb1";

  ConstantPool pool;
  const auto method = [&](size_t flags, std::string_view name) {
    return shorts({flags, pool.text(name), pool.text("()V")});
  };
  const auto call_and_return = [&](std::string_view name) {
    return invoke_static + shorts({pool.method(name)}) + return_void;
  };
  const std::string store = load_this + load_this + put_field + shorts({pool.field("link", kLinkType)});

  std::string members = shorts({kFinalClass, pool.class_named(kClassName), pool.class_named("java/lang/Object"), 0});
  members += shorts({1, 0, pool.text("link"), pool.text(kLinkType), 0});
  members += shorts({3});
  members += method(0, "outer");
  members += body(pool, store + call_and_return("inner"), {0, kStoreLine, kCallBci, kCallLine});
  members += method(kStatic, "inner");
  members += body(pool, call_and_return("look"), {0, kInnerLine});
  members += method(kStatic | kNative, "look") + shorts({0});
  return shorts({0xcafe, 0xbabe, 0, kJava8}) + pool.bytes() + members + shorts({0});
}

}  // namespace heapreel::preload::probe
