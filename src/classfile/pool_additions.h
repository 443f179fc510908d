#pragma once

#include <map>

#include "classfile/constant_pool.h"

namespace heapreel::classfile {

// Constants to put after a pool's own, which so keep their indexes. Each is added once.
class PoolAdditions {
 public:
  explicit PoolAdditions(const ConstantPool& pool) : count_(pool.count()) {}

  // Past kMaxU2 the pool is too large, and the newest indexes mean nothing.
  uint32_t count() const { return count_; }
  // Forgets what was added since count() was `count`.
  void shrink_to(uint32_t count);
  std::string bytes() const;

  uint32_t integer(uint32_t value);
  uint32_t class_named(std::string_view name);
  uint32_t method(std::string_view owner, std::string_view name, std::string_view descriptor);

 private:
  uint32_t text(std::string_view content);
  uint32_t pair(Tag tag, uint32_t first, uint32_t second);
  uint32_t add(Tag tag, std::string body);

  uint32_t count_;
  std::map<std::string, uint32_t> indexes_;  // By the entry's bytes.
};

}  // namespace heapreel::classfile
