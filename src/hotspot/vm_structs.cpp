#include "hotspot/vm_structs.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace heapreel::hotspot {
namespace {

// Far above what any release has; they bound the work on a corrupt core.
constexpr uint64_t kMaxTableEntries = 20'000;
constexpr uint64_t kMaxNameLength = 1024;

}  // namespace

VmStructs::VmStructs(const memory::Memory& memory, const SymbolLookup& lookup) : memory_(memory) {
  read_tables(lookup);
  const auto major = memory.load_or_zero<uint32_t>(address("Abstract_VM_Version::_vm_major_version"));
  release_ = Release::of(Release::major_of(major, find("Abstract_VM_Version::_vm_security_version").has_value()));
  read_flags();
}

void VmStructs::read_tables(const SymbolLookup& lookup) {
  const auto exported = [&](const std::string& name) {
    const Address symbol = lookup(("gHotSpotVM" + name).c_str());
    const auto value = symbol ? memory_.load<uint64_t>(symbol) : std::nullopt;
    if (!value) throw Error("this VM is not HotSpot: it does not export gHotSpotVM" + name);
    return *value;
  };
  const auto for_each_entry = [&](const std::string& table, const std::string& name_column, const auto& visit) {
    Address entry(exported(table + "s"));
    const uint64_t stride = exported(table + "EntryArrayStride");
    const uint64_t name_offset = exported(table + "Entry" + name_column + "Offset");
    for (uint64_t count = 0; count < kMaxTableEntries && memory_.pointer(entry + name_offset); ++count) {
      visit(string_at(memory_.pointer(entry + name_offset)), entry);
      entry += stride;
    }
  };

  for_each_entry("Struct", "TypeName",
                 [&, field = exported("StructEntryFieldNameOffset"), is_static = exported("StructEntryIsStaticOffset"),
                  offset = exported("StructEntryOffsetOffset"), address = exported("StructEntryAddressOffset"),
                  type_name = exported("StructEntryTypeStringOffset")](const std::string& type, Address entry) {
                   const std::string name = type + "::" + string_at(memory_.pointer(entry + field));
                   const bool has_address = memory_.load_or_zero<int32_t>(entry + is_static) != 0;
                   values_[name] = memory_.load_or_zero<uint64_t>(entry + (has_address ? address : offset));
                   type_names_[name] = memory_.pointer(entry + type_name);
                   if (has_address) statics_.insert(name);
                 });
  for_each_entry("Type", "TypeName",
                 [&, size = exported("TypeEntrySizeOffset")](const std::string& name, Address entry) {
                   values_[name] = memory_.load_or_zero<uint64_t>(entry + size);
                 });
  for_each_entry("IntConstant", "Name",
                 [&, value = exported("IntConstantEntryValueOffset")](const std::string& name, Address entry) {
                   values_[name] = static_cast<int64_t>(memory_.load_or_zero<int32_t>(entry + value));
                 });
  for_each_entry("LongConstant", "Name",
                 [&, value = exported("LongConstantEntryValueOffset")](const std::string& name, Address entry) {
                   values_[name] = memory_.load_or_zero<uint64_t>(entry + value);
                 });
}

void VmStructs::read_flags() {
  const Address table = memory_.pointer(address("JVMFlag::flags|Flag::flags"));
  const auto count = memory_.load_or_zero<uint64_t>(address("JVMFlag::numFlags|Flag::numFlags"));
  const uint64_t stride = get("JVMFlag|Flag");
  const uint64_t name = get("JVMFlag::_name|Flag::_name");
  const uint64_t value = get("JVMFlag::_addr|Flag::_addr");
  for (uint64_t index = 0; index < std::min(count, kMaxTableEntries); ++index) {
    const Address entry = table + index * stride;
    flags_[string_at(memory_.pointer(entry + name))] = memory_.pointer(entry + value);
  }
}

std::optional<uint64_t> VmStructs::find(std::string_view names) const {
  for (;;) {
    const size_t bar = names.find('|');
    if (const auto known = values_.find(std::string(names.substr(0, bar))); known != values_.end())
      return known->second;
    if (bar == std::string_view::npos) return std::nullopt;
    names.remove_prefix(bar + 1);
  }
}

uint64_t VmStructs::get(std::string_view names) const {
  if (const auto value = find(names)) return *value;
  refuse("it does not export " + std::string(names.substr(0, names.find('|'))));
}

uint64_t VmStructs::size_of_field(const std::string& name) const {
  const auto type = type_names_.find(name);
  return type == type_names_.end() ? 0 : get_or_zero(string_at(type->second));
}

void VmStructs::refuse(const std::string& what) const {
  const auto version = find("Abstract_VM_Version::_s_vm_release");
  const std::string build = version ? string_at(memory_.pointer(Address(*version))) : "";
  const std::string jdk = release_.major > 0 ? "JDK " + std::to_string(release_.major) + ", " : "";
  throw Error("this JVM (" + jdk + "HotSpot " + build + ") is not supported: " + what + "; use an OpenJDK build of " +
              Release::tested_majors());
}

Address VmStructs::flag_address(const std::string& name) const {
  const auto known = flags_.find(name);
  return known == flags_.end() ? Address() : known->second;
}

std::string VmStructs::string_at(Address address) const {
  std::string text;
  while (text.size() < kMaxNameLength) {
    // Aligned pieces never reach into a page that the string does not touch.
    std::array<char, 32> piece{};
    const size_t size = piece.size() - address.value % piece.size();
    if (!memory_.read(address, piece.data(), size)) break;
    const std::string_view read(piece.data(), size);
    text += read.substr(0, read.find('\0'));
    if (read.find('\0') != std::string_view::npos) break;
    address += size;
  }
  return text;
}

}  // namespace heapreel::hotspot
