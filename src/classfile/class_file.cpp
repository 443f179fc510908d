#include "classfile/class_file.h"

#include <algorithm>

#include "classfile/patched_copy.h"

namespace heapreel::classfile {
namespace {

constexpr uint32_t kMagic = 0xcafebabe;

// Passes a list of attributes, and gives the body of the one with that name, or nothing.
std::string_view read_attribute(Cursor& in, const ConstantPool& pool, std::string_view wanted) {
  std::string_view found;
  for (uint16_t left = in.u2(); left > 0; --left) {
    const std::string_view name = pool.text(in.u2());
    const std::string_view body = in.take(in.u4());
    if (name == wanted) found = body;
  }
  return found;
}

std::vector<Member> read_members(Cursor& in, const ConstantPool& pool) {
  std::vector<Member> members(in.u2());
  for (Member& member : members) {
    member = {in.u2(), pool.text(in.u2()), pool.text(in.u2()), read_attribute(in, pool, "Code")};
  }
  return members;
}

}  // namespace

ClassFile::ClassFile(std::string_view bytes) : bytes_(bytes) {
  Cursor in(bytes);
  if (in.u4() != kMagic) malformed("it does not start as one");
  in.take(2);  // The minor version.
  major_version_ = in.u2();
  const uint16_t constants = in.u2();
  pool_ = ConstantPool(bytes.substr(in.position()), constants);
  in.take(pool_.bytes().size());

  in.take(2);  // The flags.
  name_ = pool_.class_name(in.u2());
  if (const uint16_t super = in.u2()) super_name_ = pool_.class_name(super);
  in.take(2 * in.u2());  // The interfaces.
  fields_ = read_members(in, pool_);
  methods_ = read_members(in, pool_);
  const std::string_view source = read_attribute(in, pool_, "SourceFile");
  if (!source.empty()) source_file_ = pool_.text(Cursor(source).u2());
  if (!in.at_end()) malformed("it goes on after its end");
}

std::vector<FieldReference> ClassFile::fields() const {
  std::vector<FieldReference> found;
  found.reserve(fields_.size());
  for (const Member& field : fields_) found.push_back({name_, field.name, field.descriptor});
  return found;
}

std::vector<FieldReference> field_references_in(std::string_view pool, uint16_t count) {
  return ConstantPool(pool, count).fields();
}

std::string with_texts_replaced(const ClassFile& file,
                                const std::vector<std::pair<std::string_view, std::string_view>>& replacements) {
  const ConstantPool& pool = file.pool();
  PatchedCopy copy(file.bytes());
  for (uint16_t index = 1; index < pool.count(); ++index) {
    if (pool.tag(index) != Tag::kText) continue;
    const std::string_view text = pool.text(index);
    const auto match = std::find_if(replacements.begin(), replacements.end(),
                                    [&](const auto& replacement) { return replacement.first == text; });
    if (match == replacements.end()) continue;
    if (match->second.size() > kMaxU2) throw Error("a text is too long for a class file");
    copy.replace_counted(text, 2, match->second.size(), match->second);
  }
  return std::move(copy).finish();
}

}  // namespace heapreel::classfile
