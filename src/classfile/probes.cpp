#include "classfile/probes.h"

#include <algorithm>

#include "classfile/early_stores.h"
#include "classfile/jacoco.h"
#include "classfile/probe_code.h"

namespace heapreel::classfile {
namespace {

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
  explicit ClassProber(const ClassFile& file) : file_(file), editor_(file) {}

  void probe(const Member& method, const Code& code, const std::vector<ChosenStore>& chosen) {
    ProbeCode probes(editor_.constants(), code.max_locals);
    const Insertions insertions = insertions_for(method, code, chosen, probes);
    if (!insertions.empty()) editor_.replace(method, code, CodeLayout(code.bytecodes, insertions), probes.growth());
  }

  ProbedClass finish() && { return std::move(editor_).finish(); }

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
          editor_.omit(method,
                       std::string("it stores to ").append(store.field.name).append(" before super() or this()"));
          continue;
        }
        for (const uint32_t call : *calls) {
          insertions[call].after += probes.after_early_store(store.field.descriptor[0], site);
        }
      }
    }
    return insertions;
  }

  const ClassFile& file_;
  ClassEditor editor_;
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
