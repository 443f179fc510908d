#pragma once

#include "hotspot/code/code_cache.h"
#include "hotspot/code/constant_pool.h"

namespace heapreel::hotspot {

// Lists every bytecode that a compiled method's stores can have come from. Debug information leaves some inlined
// methods out, so it goes by the compilation's dependencies, which name them all once the VM expects classes to be
// redefined. After construction it is safe in the handler.
class CompilationSurvey {
 public:
  // Too large for a handler's stack. It needs no initialising.
  struct Workspace {
    struct Method {
      Address address;
      ConstantPools::Member member;
    };

    std::array<Method, 2048> methods;
    std::array<uint8_t, 1 << 16> code;
    std::array<bool, 1 << 16> is_jump_target;
  };

  CompilationSurvey(const VmStructs& vm, const Metadata& metadata, const CodeCache& code)
      : vm_(vm), metadata_(metadata), code_(code) {}

  // Writes what goes in Compilation::method_records. False unless that is sure to be whole. The calling thread must be
  // running the compilation, which keeps its classes loaded.
  bool describe(const Blob& blob, Workspace& workspace, format::RecordSink& sink) const;

 private:
  class Scan;

  const VmStructs& vm_;
  const Metadata& metadata_;
  const CodeCache& code_;
  const ConstantPools pools_{vm_, metadata_};
  uint64_t access_flags_ = vm_.get("Method::_access_flags");
};

}  // namespace heapreel::hotspot
