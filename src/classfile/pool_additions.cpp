#include "classfile/pool_additions.h"

namespace heapreel::classfile {

void PoolAdditions::shrink_to(uint32_t count) {
  std::erase_if(indexes_, [&](const auto& entry) { return entry.second >= count; });
  count_ = count;
}

std::string PoolAdditions::bytes() const {
  std::vector<std::string_view> in_order(indexes_.size());
  for (const auto& [entry, index] : indexes_) in_order[index + in_order.size() - count_] = entry;
  std::string all;
  for (const std::string_view entry : in_order) all += entry;
  return all;
}

uint32_t PoolAdditions::integer(uint32_t value) {
  return pair(Tag::kInteger, value >> 16, value);
}

uint32_t PoolAdditions::class_named(std::string_view name) {
  std::string body;
  put_u2(body, text(name));
  return add(Tag::kClass, std::move(body));
}

uint32_t PoolAdditions::method(std::string_view owner, std::string_view name, std::string_view descriptor) {
  const uint32_t owner_index = class_named(owner);
  const uint32_t name_index = text(name);
  return pair(Tag::kMethod, owner_index, pair(Tag::kNameAndType, name_index, text(descriptor)));
}

uint32_t PoolAdditions::text(std::string_view content) {
  std::string body;
  put_u2(body, content.size());
  body += content;
  return add(Tag::kText, std::move(body));
}

uint32_t PoolAdditions::pair(Tag tag, uint32_t first, uint32_t second) {
  std::string body;
  put_u2(body, first);
  put_u2(body, second);
  return add(tag, std::move(body));
}

uint32_t PoolAdditions::add(Tag tag, std::string body) {
  body.insert(body.begin(), static_cast<char>(tag));
  const auto [entry, is_new] = indexes_.try_emplace(std::move(body), count_);
  if (is_new) ++count_;
  return entry->second;
}

}  // namespace heapreel::classfile
