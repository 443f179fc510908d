#include "hotspot/code/compilation_survey.h"

#include <algorithm>

#include "hotspot/code/bytecodes.h"
#include "hotspot/code/intrinsic_stores.h"
#include "hotspot/code/method_descriptor.h"
#include "hotspot/code/operand_stack.h"

namespace heapreel::hotspot {
namespace {

using format::Site;
using format::SiteKind;

constexpr uint16_t kStaticFlag = 0x8;
constexpr uint16_t kSynchronizedFlag = 0x20;
constexpr uint8_t kBreakpoint = 202;

}  // namespace

class CompilationSurvey::Scan {
 public:
  Scan(const CompilationSurvey& survey, const Blob& blob, Workspace& workspace, format::RecordSink& sink)
      : survey_(survey), blob_(blob), workspace_(workspace), sink_(sink) {}

  bool run() {
    find_methods();
    for (size_t index = 0; index < method_count_ && is_whole_; ++index) scan_method(methods()[index].address);
    return is_whole_;
  }

 private:
  using Method = Workspace::Method;

  std::span<const Method> methods() const { return std::span(workspace_.methods).first(method_count_); }
  bool has_flag(Address method, uint16_t flag) const {
    return (survey_.vm_.memory().load_or_zero<uint16_t>(method + survey_.access_flags_) & flag) != 0;
  }

  void add_method(Address method) {
    if (std::ranges::count(methods(), method, &Method::address) != 0) return;
    is_whole_ &= method_count_ < workspace_.methods.size();
    if (is_whole_) workspace_.methods[method_count_++] = {method, pools_.name_of(method)};
  }

  void find_methods() {
    const CodeCache& code = survey_.code_;
    const Address root = code.method(blob_);
    add_method(root);
    bool depends_on_itself = false;
    code.for_each_method_depended_on(blob_, [&](Address method) {
      depends_on_itself |= method == root;
      add_method(method);
    });
    is_whole_ &= depends_on_itself;
    if (!is_c1_ || !is_whole_) return;

    // C1 notes no dependency on what it reaches through a method handle, but it describes those methods' stores.
    uint32_t last_scope = 0;
    code.for_each_point(blob_, [&](const DebugPoint& point) {
      if (std::exchange(last_scope, point.scope) == point.scope) return;
      for (auto scope = code.scope(blob_, point.scope); scope; scope = code.scope(blob_, scope->caller)) {
        add_method(scope->method);
        if (scope->caller == 0) break;
      }
    });
  }

  void scan_method(Address method) {
    const std::optional<AddressRange> bytecodes = metadata_.bytecodes(method);
    is_whole_ &= bytecodes && survey_.vm_.memory().read(bytecodes->begin, workspace_.code.data(), bytecodes->size());
    if (!bytecodes || !is_whole_) return;
    method_ = method;
    pool_ = pools_.pool_of(method);
    code_ = BytecodeReader(std::span(workspace_.code).first(bytecodes->size()));
    has_sites_ = false;
    stack_.forget();
    std::fill_n(workspace_.is_jump_target.begin(), code_.size(), false);
    code_.for_each_jump_target([&](int32_t bci) { workspace_.is_jump_target[bci] = true; });

    bci_ = 0;
    const bool is_synchronized = has_flag(method, kSynchronizedFlag);
    if (is_synchronized) put({.kind = SiteKind::kLock});
    for (; bci_ < code_.size(); bci_ = code_.next(bci_)) {
      if (is_synchronized && returns(code_.byte(bci_))) put({.kind = SiteKind::kUnlock});
      scan_bytecode();
    }

    NameBuffer names(text_);
    const format::Frame frame = has_sites_ ? metadata_.describe(method, -1, names) : format::Frame();
    is_whole_ &= sink_.put(format::InlinedMethod{frame.class_name, frame.method, frame.signature, frame.source_file});
  }

  void put(Site site) {
    site.bci = bci_;
    if (site.kind != SiteKind::kJumpTarget) site.line = metadata_.line_at(method_, bci_);
    has_sites_ = true;
    is_whole_ &= sink_.put(site);
  }

  void put_store(Site site, std::optional<Type> type) {
    const OperandStack::Operand value = stack_.at(0);
    site.type = type ? static_cast<uint8_t>(*type) : 0;
    site.known = value.known;
    site.constant = value.constant;
    put(site);
  }

  void scan_bytecode() {
    const uint8_t opcode = code_.byte(bci_);
    is_whole_ &= opcode != kBreakpoint;
    if (workspace_.is_jump_target[bci_]) {
      stack_.forget();
      if (is_c1_) put({.kind = SiteKind::kJumpTarget});
    }
    if (opcode == kGetStatic || opcode == kPutStatic || gets_instance_field(opcode) || puts_instance_field(opcode))
      return scan_field(opcode);
    if (is_call(opcode)) return scan_call(opcode);
    if (opcode >= 18 && opcode <= 20) return scan_constant(opcode);

    if (stores_element(opcode)) scan_element_store(element_type(opcode));
    if (allocates(opcode)) put({.kind = SiteKind::kAllocation});
    if (opcode == kMonitorEnter) put({.kind = SiteKind::kLock});
    if (opcode == kMonitorExit) put({.kind = SiteKind::kUnlock});
    stack_.run(code_, bci_);
  }

  // For ldc, ldc_w and ldc2_w.
  void scan_constant(uint8_t opcode) {
    const auto bits = pools_.number(pool_, opcode == 18 ? code_.byte(bci_ + 1) : code_.short_operand(bci_));
    stack_.push(opcode == 20 ? 2 : 1,
                bits ? OperandStack::Operand{format::KnownValue::kConstant, *bits} : OperandStack::Operand());
  }

  void scan_element_store(Type type) {
    const OperandStack::Operand index = stack_.at(type == Type::kLong || type == Type::kDouble ? 2 : 1);
    const bool is_fixed = index.known == format::KnownValue::kConstant;
    put_store({.kind = SiteKind::kElement, .element = is_fixed ? static_cast<int32_t>(index.constant) : -1}, type);
  }

  void scan_field(uint8_t opcode) {
    const ConstantPools::Member field = pools_.member_at(pool_, code_, bci_);
    NameBuffer two_letters({text_.data(), 2});
    format::Bytes signature = metadata_.symbol(field.signature, two_letters);
    const std::optional<Type> type = type_of_signature(signature);
    is_whole_ &= type.has_value();
    const int slots = type == Type::kLong || type == Type::kDouble ? 2 : 1;
    const bool is_static = opcode == kGetStatic || opcode == kPutStatic;
    if (opcode == kGetStatic || gets_instance_field(opcode)) {
      stack_.pop(is_static ? 0 : 1);
      if (!signature.starts_with('[')) return stack_.push(slots, {});
      signature.remove_prefix(1);
      return stack_.push(slots, {.element_type = type_of_signature(signature)});
    }

    NameBuffer names(text_);
    Site site{.kind = is_static ? SiteKind::kStatic : SiteKind::kField,
              .field_name = metadata_.symbol(field.name, names)};
    const Address holder = metadata_.field_holder_at(method_, bci_);
    // Another thread may be resolving it just now.
    if (const uint32_t offset = metadata_.field_offset_at(method_, bci_); holder && offset != 0) {
      site.field_holder = holder;
      site.field_offset = offset;
    }
    put_store(site, type);
    stack_.pop(slots + (is_static ? 0 : 1));
  }

  void scan_call(uint8_t opcode) {
    if (opcode == kInvokeDynamic || opcode == kInvokeHandle) {
      put({.kind = SiteKind::kHandleCall});
      return stack_.forget();
    }
    const ConstantPools::Member called = pools_.member_at(pool_, code_, bci_);
    is_whole_ &= static_cast<bool>(called.name);
    NameBuffer names(text_);
    const format::Bytes name = metadata_.symbol(called.name, names);
    const format::Bytes signature = metadata_.symbol(called.signature, names);
    const auto descriptor = MethodDescriptor::parse(signature, opcode != kInvokeStatic);

    const Address resolved = metadata_.callee_at(method_, bci_);
    if (descriptor && name.starts_with("linkTo")) {
      put_linked_calls(*descriptor);
    } else {
      // No intrinsic that writes into an array can be overridden.
      std::optional<Site> store = intrinsic_store(name, signature);
      const bool may_be_intrinsic = resolved
                                        ? metadata_.is_intrinsic(resolved)
                                        : calls_fixed_method(opcode) || (store && store->kind != SiteKind::kArrayWrite);
      // Its source and its destination have one type.
      if (store && store->kind == SiteKind::kArrayCopy)
        store->type =
            static_cast<uint8_t>(stack_.at(2).element_type.value_or(stack_.at(4).element_type.value_or(Type{})));
      if (store && may_be_intrinsic) put(*store);
      put_calls([&](const Method& callee) { return resolved ? callee.address == resolved : callee.member == called; });
    }

    if (!descriptor) return stack_.forget();
    stack_.pop(descriptor->argument_slots);
    stack_.push(descriptor->result_slots, {});
  }

  // The last step of a method handle goes to any method that takes such arguments.
  void put_linked_calls(const MethodDescriptor& link) {
    const auto is_named = [&](Address symbol, format::Bytes prefix) {
      NameBuffer names(text_);
      return metadata_.symbol(symbol, names).starts_with(prefix);
    };
    const bool constructs = is_named(pools_.name_of(method_).name, "newInvokeSpecial");
    put_calls([&](const Method& callee) {
      if (is_named(callee.member.name, "<init>") != constructs) return false;
      NameBuffer names(text_);
      const auto descriptor = MethodDescriptor::parse(metadata_.symbol(callee.member.signature, names),
                                                      !has_flag(callee.address, kStaticFlag));
      return !descriptor || descriptor->erased == link.erased_but_last;
    });
  }

  void put_calls(const auto& may_call) {
    for (uint32_t index = 0; index < method_count_; ++index) {
      if (may_call(methods()[index])) put({.kind = SiteKind::kCall, .callee = index});
    }
  }

  const CompilationSurvey& survey_;
  const Metadata& metadata_ = survey_.metadata_;
  const ConstantPools& pools_ = survey_.pools_;
  const Blob blob_;
  const bool is_c1_ = blob_.compiler == Blob::Compiler::kC1;
  Workspace& workspace_;
  format::RecordSink& sink_;
  size_t method_count_ = 0;
  bool is_whole_ = true;
  std::array<char, 1024> text_;

  // Where the scan is.
  Address method_;
  Address pool_;
  BytecodeReader code_{{}};
  int32_t bci_ = 0;
  bool has_sites_ = false;
  OperandStack stack_;
};

bool CompilationSurvey::describe(const Blob& blob, Workspace& workspace, format::RecordSink& sink) const {
  // Another compiler has intrinsics of its own, whose stores are in no bytecode.
  return blob.compiler != Blob::Compiler::kOther && Scan(*this, blob, workspace, sink).run();
}

}  // namespace heapreel::hotspot
