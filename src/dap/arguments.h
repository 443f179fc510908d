#pragma once

#include "dap/framing.h"

namespace heapreel::dap {

// An object that a client sent. A key that is null counts as missing. Every method throws Error for a wrong type, and
// those without a default for a missing key too.
class Arguments {
 public:
  // Borrows the object. `name` is what errors call it.
  Arguments(const ClientJson& object, std::string_view name);

  bool has(const char* key) const { return find(key) != nullptr; }
  std::string text(const char* key) const;
  std::string text(const char* key, const std::string& otherwise) const { return has(key) ? text(key) : otherwise; }
  uint64_t number(const char* key) const;
  uint64_t number(const char* key, uint64_t otherwise) const { return has(key) ? number(key) : otherwise; }
  bool flag(const char* key, bool otherwise) const;
  // These three are empty if the key is missing.
  Arguments object(const char* key) const;
  std::vector<Arguments> objects(const char* key) const;
  std::vector<std::string> texts(const char* key) const;

 private:
  const ClientJson* find(const char* key) const;
  const ClientJson& require(const char* key, bool (ClientJson::*is_right)() const noexcept, const char* type) const;

  const ClientJson* object_;
};

}  // namespace heapreel::dap
