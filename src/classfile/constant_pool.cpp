#include "classfile/constant_pool.h"

namespace heapreel::classfile {
namespace {

void skip_entry(Tag tag, Cursor& in) {
  switch (tag) {
    case Tag::kText:
      in.take(in.u2());
      return;
    case Tag::kClass:
    case Tag::kString:
    case Tag::kMethodType:
    case Tag::kModule:
    case Tag::kPackage:
      in.take(2);
      return;
    case Tag::kMethodHandle:
      in.take(3);
      return;
    case Tag::kInteger:
    case Tag::kFloat:
    case Tag::kField:
    case Tag::kMethod:
    case Tag::kInterfaceMethod:
    case Tag::kNameAndType:
    case Tag::kDynamic:
    case Tag::kInvokeDynamic:
      in.take(4);
      return;
    case Tag::kLong:
    case Tag::kDouble:
      in.take(8);
      return;
    default:
      throw Error("the class file has a constant of unknown kind " + std::to_string(static_cast<int>(tag)));
  }
}

bool is_member(Tag tag) {
  return tag == Tag::kField || tag == Tag::kMethod || tag == Tag::kInterfaceMethod;
}

}  // namespace

ConstantPool::ConstantPool(std::string_view bytes, uint16_t count) : offsets_(count) {
  Cursor in(bytes);
  for (uint32_t index = 1; index < count; ++index) {
    const auto kind = static_cast<Tag>(in.u1());
    offsets_[index] = in.position();
    skip_entry(kind, in);
    if ((kind == Tag::kLong || kind == Tag::kDouble) && ++index == count) malformed("the last constant does not fit");
  }
  bytes_ = in.since(0);
}

Tag ConstantPool::tag(uint16_t index) const {
  return index < count() && offsets_[index] != 0 ? static_cast<Tag>(bytes_[offsets_[index] - 1]) : Tag::kNone;
}

Cursor ConstantPool::body(uint16_t index, Tag expected) const {
  if (tag(index) != expected) malformed("a constant is missing, or of the wrong kind");
  return Cursor(bytes_, offsets_[index]);
}

std::string_view ConstantPool::text(uint16_t index) const {
  Cursor in = body(index, Tag::kText);
  return in.take(in.u2());
}

std::string_view ConstantPool::class_name(uint16_t index) const {
  return text(body(index, Tag::kClass).u2());
}

std::string_view ConstantPool::owner(uint16_t index) const {
  return class_name(body(index, is_member(tag(index)) ? tag(index) : Tag::kField).u2());
}

NameAndType ConstantPool::name_and_type(uint16_t index) const {
  const Tag kind = tag(index);
  Cursor user = body(index, is_member(kind) || kind == Tag::kDynamic ? kind : Tag::kInvokeDynamic);
  user.take(2);
  Cursor pair = body(user.u2(), Tag::kNameAndType);
  const NameAndType found{text(pair.u2()), text(pair.u2())};
  if (found.descriptor.empty()) malformed("a descriptor is empty");
  return found;
}

FieldReference ConstantPool::field(uint16_t index) const {
  const std::string_view named_class = class_name(body(index, Tag::kField).u2());
  const auto [name, descriptor] = name_and_type(index);
  return {named_class, name, descriptor};
}

std::vector<FieldReference> ConstantPool::fields() const {
  std::vector<FieldReference> found;
  for (uint16_t index = 1; index < count(); ++index) {
    if (tag(index) == Tag::kField) found.push_back(field(index));
  }
  return found;
}

}  // namespace heapreel::classfile
