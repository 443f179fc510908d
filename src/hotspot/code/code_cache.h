#pragma once

#include <vector>

#include "base/function_ref.h"
#include "format/records.h"
#include "hotspot/vm_structs.h"

namespace heapreel::hotspot {

// One piece of generated code.
struct Blob {
  enum class Kind { kMethod, kNativeWrapper, kSafepointHandler, kStub };
  // kOther is one that installs its code through JVMCI, such as Graal. What is known of C1 or C2 does not hold for it.
  enum class Compiler { kNone, kC1, kC2, kOther };
  Address address;
  Kind kind{};
  uint64_t frame_size = 0;  // In bytes, with the return address. 0 for code that describes no frame.
  Compiler compiler{};      // kNone for all but methods.
};

// Where a compiled method's debug information describes one pc. Offsets are into its scope data; 0 means none.
struct DebugPoint {
  int32_t pc_offset = 0;
  uint32_t scope = 0;
  uint32_t objects = 0;
  uint32_t flags = 0;
};

// One Java method, inlined or not, at a DebugPoint.
struct Scope {
  uint32_t caller = 0;
  Address method;
  int32_t bci = -1;
  uint32_t locals = 0;
  uint32_t expressions = 0;
};

// The VM's generated code and its debug information. After construction it is safe in the handler and the child.
class CodeCache {
 public:
  explicit CodeCache(const VmStructs& vm);

  bool contains(Address pc) const;
  // All code lies within this.
  AddressRange bounds() const { return bounds_; }
  bool in_interpreter(Address pc) const { return interpreter_.contains(pc); }
  std::optional<Blob> find(Address pc) const;
  // In order of address, until `visit` returns false. A blob that is being made or freed just then may be among them.
  void for_each_blob(FunctionRef<bool(const Blob&)> visit) const;

  // The rest is for blobs that are methods or native wrappers.
  Address method(const Blob& blob) const { return memory_.pointer(blob.address + method_); }
  // kC2 stands for the top tier, whichever compiler fills it.
  format::Tier tier(const Blob& blob) const;
  // Never used twice, unlike an address.
  uint32_t compile_id(const Blob& blob) const { return memory_.load_or_zero<uint32_t>(blob.address + compile_id_); }

  // Call it a moment after the compilers were told to keep the position of every instruction, if they did not before.
  void note_code_without_positions() const;
  // If not, the compilation describes only its calls and checks.
  bool has_positions(const Blob& blob) const { return compile_id(blob) > last_id_without_positions_; }

  Address code_begin(const Blob& blob) const;

  // `pc` itself, unless deoptimisation has redirected the return to this frame.
  Address original_pc(const Blob& blob, Address pc, Address sp) const;
  bool is_redirected(const Blob& blob, Address pc) const;
  // How far from its sp such a frame keeps that.
  int32_t original_pc_offset(const Blob& blob) const {
    return memory_.load_or_zero<int32_t>(blob.address + original_pc_);
  }

  // The first point at or after `pc`. A point describes the code that leads up to it.
  std::optional<DebugPoint> point_from(const Blob& blob, Address pc) const;
  std::optional<DebugPoint> point_before(const Blob& blob, const DebugPoint& point) const;
  // Whether the table of points begins with its sentinel and holds only whole ones.
  bool has_point_table(const Blob& blob) const;
  void for_each_point(const Blob& blob, FunctionRef<void(const DebugPoint&)> visit) const;
  // False if the point is surely not where a direct call returns.
  bool may_follow_call(const Blob& blob, const DebugPoint& point) const;
  bool is_at(const Blob& blob, const DebugPoint& point, Address pc) const {
    return code_begin(blob) + point.pc_offset == pc;
  }

  std::optional<Scope> scope(const Blob& blob, uint32_t offset) const;
  // Whether the point's scopes can be read, and lead out to the blob's own method.
  bool is_sound(const Blob& blob, const DebugPoint& point) const;
  // The type of location that holds a compressed reference.
  uint64_t narrow_reference_type() const { return narrow_reference_; }
  Address scope_data(const Blob& blob) const;
  Address constant_object(const Blob& blob, uint32_t index) const;
  // The methods whose redefinition would discard the compilation. The VM lists none unless it expects that to happen.
  void for_each_method_depended_on(const Blob& blob, FunctionRef<void(Address method)> visit) const;

 private:
  struct CodeHeap {
    AddressRange range;
    Address segment_map;
    uint32_t segment_shift = 0;
  };

  void add_heap(Address heap);
  Blob::Compiler compiler_of(const Blob& blob) const;
  Address handler(const Blob& blob, std::optional<uint64_t> field) const;
  Address metadata_table(const Blob& blob) const;
  AddressRange points(const Blob& blob) const;
  Address metadata_at(const Blob& blob, uint32_t index) const;
  // The point that lies `steps_back` before the first one at or after `pc_offset`.
  std::optional<DebugPoint> find_point(const Blob& blob, int64_t pc_offset, uint64_t steps_back) const;
  Address section(const Blob& blob, Address base, uint64_t offset_field) const {
    return base + memory_.load_or_zero<int32_t>(blob.address + offset_field);
  }

  const VmStructs& vm_;
  const memory::Memory& memory_;
  std::vector<CodeHeap> heaps_;
  AddressRange bounds_{Address(UINT64_MAX), Address()};
  AddressRange interpreter_;
  mutable uint32_t last_id_without_positions_ = 0;
  uint64_t block_size_ = vm_.get("HeapBlock");
  uint64_t block_length_ = vm_.get("HeapBlock::Header::_length");
  uint64_t block_used_ = vm_.get("HeapBlock::Header::_used");
  uint64_t name_ = vm_.get("CodeBlob::_name");
  uint64_t frame_size_ = vm_.get("CodeBlob::_frame_size");
  std::optional<uint64_t> code_pointer_ = vm_.find("CodeBlob::_code_begin");
  uint64_t code_offset_ = vm_.get_or_zero("CodeBlob::_code_offset");
  uint64_t method_ = vm_.get("nmethod::_method|CompiledMethod::_method");
  uint64_t level_ = vm_.get("nmethod::_comp_level");
  uint64_t compile_id_ = vm_.get("nmethod::_compile_id");
  uint64_t stubs_ = vm_.get("nmethod::_stub_offset");
  uint64_t original_pc_ = vm_.get("nmethod::_orig_pc_offset");
  // Where a deoptimised frame returns to. The second is for calls of method handles.
  bool handlers_are_pointers_ = vm_.find("CompiledMethod::_deopt_handler_begin").has_value();
  uint64_t deopt_handler_ = vm_.get(
      "nmethod::_deopt_handler_entry_offset|nmethod::_deopt_handler_offset|CompiledMethod::_deopt_handler_begin|"
      "nmethod::_deoptimize_offset");
  std::optional<uint64_t> handle_deopt_handler_ = vm_.find(
      "nmethod::_deopt_mh_handler_offset|CompiledMethod::_deopt_mh_handler_begin|nmethod::_deoptimize_mh_offset");
  uint64_t narrow_reference_ = vm_.get("Location::narrowoop");
  uint64_t points_ = vm_.get("nmethod::_scopes_pcs_offset");
  std::optional<uint64_t> scope_pointer_ = vm_.find("CompiledMethod::_scopes_data_begin");
  uint64_t scope_offset_ = vm_.get_or_zero("nmethod::_scopes_data_offset");
  uint64_t points_end_ = vm_.get("nmethod::_dependencies_offset|nmethod::_scopes_data_offset");
  uint64_t objects_ = vm_.get("nmethod::_oops_offset|CodeBlob::_data_offset");
  // Newer releases keep debug information and metadata outside the code cache.
  std::optional<uint64_t> immutable_data_ = vm_.find("nmethod::_immutable_data");
  std::optional<uint64_t> mutable_data_ = vm_.find("CodeBlob::_mutable_data");
  uint64_t metadata_ = vm_.get(mutable_data_ ? "CodeBlob::_relocation_size" : "nmethod::_metadata_offset");
  bool metadata_is_short_ = vm_.size_of_field("nmethod::_metadata_offset") == 2;
};

}  // namespace heapreel::hotspot
