#include "classfile/probes.h"

#include <algorithm>

#include "classfile/early_stores.h"
#include "classfile/jacoco.h"
#include "classfile/patched_copy.h"
#include "classfile/probe_code.h"

namespace heapreel::classfile {
namespace {

// HotSpot's HugeMethodLimit.
constexpr uint32_t kLargestCompiledMethod = 8000;

using SiteChooser = FunctionRef<std::optional<uint32_t>(const Store&)>;

struct ChosenStore {
  Instruction instruction;
  Store store;
  uint32_t site = 0;
};

bool is_object_clone(const ConstantPool& pool, uint16_t method) {
  const NameAndType called = pool.name_and_type(method);
  return called.name == "clone" && called.descriptor == "()Ljava/lang/Object;" &&
         pool.owner(method) == "java/lang/Object";
}

std::optional<Store::Kind> kind_of_store(const ConstantPool& pool, const Instruction& instruction) {
  const uint8_t opcode = instruction.opcode();
  if (opcode == kInvokespecial && is_object_clone(pool, instruction.constant())) return Store::Kind::kCopy;
  if (opcode == kPutfield) return Store::Kind::kField;
  if (opcode == kPutstatic) return Store::Kind::kStatic;
  if (opcode >= kIastore && opcode <= kSastore) return Store::Kind::kElement;
  return std::nullopt;
}

std::vector<ChosenStore> choose_stores(const ConstantPool& pool, const Member& method, const Code& code,
                                       SiteChooser site_for) {
  std::vector<ChosenStore> chosen;
  JacocoFilter jacoco(pool);
  std::optional<LineTable> lines;
  for_each_instruction(code.bytecodes, [&](const Instruction& instruction) {
    const std::optional<Store::Kind> kind = kind_of_store(pool, instruction);
    if (jacoco.is_coverage_store(instruction) || !kind) return;
    if (!lines) lines.emplace(code);
    const bool names_field = kind == Store::Kind::kField || kind == Store::Kind::kStatic;
    const Store store{.kind = *kind,
                      .field = names_field ? pool.field(instruction.constant()) : FieldReference(),
                      .method = method.name,
                      .method_descriptor = method.descriptor,
                      .line = lines->line_at(instruction.bci()),
                      .bci = instruction.bci()};
    if (const std::optional<uint32_t> site = site_for(store)) chosen.push_back({instruction, store, *site});
  });
  return chosen;
}

class ClassProber {
 public:
  explicit ClassProber(const ClassFile& file) : file_(file), constants_(file.pool()) {}

  void probe(const Member& method, const Code& code, const std::vector<ChosenStore>& chosen) {
    const uint32_t constants_before = constants_.count();
    ProbeCode probes(constants_, code.max_locals);
    const Insertions insertions = insertions_for(method, code, chosen, probes);
    if (insertions.empty()) return;
    WrittenCode written = write(method, code, CodeLayout(code.bytecodes, insertions), probes.growth());
    if (written.refusal.empty()) {
      new_code_.emplace_back(method.code, std::move(written.body));
    } else {
      constants_.shrink_to(constants_before);
      omit(method, std::string("with probes it would ").append(written.refusal));
    }
  }

  ProbedClass finish() && {
    if (new_code_.empty()) return {.omissions = std::move(omissions_)};
    PatchedCopy copy(file_.bytes());
    const std::string_view pool = file_.pool().bytes();
    copy.replace_counted(pool, 2, constants_.count(), std::string(pool) + constants_.bytes());
    for (const auto& [old_body, body] : new_code_) copy.replace_counted(old_body, 4, body.size(), body);
    return {std::move(copy).finish(), std::move(omissions_)};
  }

 private:
  Insertions insertions_for(const Member& method, const Code& code, const std::vector<ChosenStore>& chosen,
                            ProbeCode& probes) {
    const auto is_putfield = [](const ChosenStore& each) { return each.store.kind == Store::Kind::kField; };
    // Object's constructor has none to call, and starts with its object initialised.
    const bool may_store_early = method.name == "<init>" && !file_.super_name().empty() &&
                                 std::any_of(chosen.begin(), chosen.end(), is_putfield);
    const ConstructorStores sorted = may_store_early ? sort_constructor_stores(file_, code) : ConstructorStores();

    Insertions insertions;
    for (const auto& [instruction, store, site] : chosen) {
      if (store.kind == Store::Kind::kElement) {
        insertions[store.bci] = probes.around_element_store(instruction.opcode(), site);
      } else if (store.kind == Store::Kind::kCopy) {
        insertions[store.bci].after = probes.after_copy(site);
      } else if (store.kind == Store::Kind::kStatic) {
        insertions[store.bci] = probes.around_putstatic(store.field.descriptor[0], instruction.constant(), site);
      } else if (!may_store_early || sorted.ordinary.contains(store.bci)) {
        insertions[store.bci] = probes.around_putfield(store.field.descriptor[0], site);
      } else if (const auto early = sorted.early.find(store.bci); early != sorted.early.end()) {
        const std::optional<std::vector<uint32_t>>& calls = early->second;
        if (!calls) {
          omit(method, std::string("it stores to ").append(store.field.name).append(" before super() or this()"));
          continue;
        }
        for (const uint32_t call : *calls) {
          insertions[call].after += probes.after_early_store(store.field.descriptor[0], site);
        }
      }
    }
    return insertions;
  }

  WrittenCode write(const Member& method, const Code& code, const CodeLayout& layout, FrameGrowth growth) const {
    if (constants_.count() > kMaxU2) return {.refusal = "take its class past the limit of 65535 constants"};
    const bool was_compilable = code.bytecodes.size() <= kLargestCompiledMethod && method.name != "<clinit>";
    if (was_compilable && layout.size() > kLargestCompiledMethod) {
      return {.refusal = "pass 8000 bytes, and never be compiled"};
    }
    return write_code(code, layout, growth, file_.major_version());
  }

  void omit(const Member& method, std::string reason) {
    omissions_.push_back({std::string(method.name), std::string(method.descriptor), std::move(reason)});
  }

  const ClassFile& file_;
  PoolAdditions constants_;
  std::vector<std::pair<std::string_view, std::string>> new_code_;  // Each after the body that it replaces.
  std::vector<Omission> omissions_;
};

}  // namespace

ProbedClass add_probes(const ClassFile& file, SiteChooser site_for) {
  if (file.name() == kProbeClass) return {};
  ClassProber prober(file);
  for (const Member& method : file.methods()) {
    if (method.code.empty() || method.name == kJacocoInit) continue;
    const Code code(method.code, file.pool());
    const std::vector<ChosenStore> chosen = choose_stores(file.pool(), method, code, site_for);
    if (!chosen.empty()) prober.probe(method, code, chosen);
  }
  return std::move(prober).finish();
}

}  // namespace heapreel::classfile
