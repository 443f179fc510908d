#include "classfile/probe_class.h"

#include "classfile/class_file.h"

extern "C" const char heapreel_probe_bytes[];
extern "C" const uint32_t heapreel_probe_size;
extern "C" const char heapreel_hook_bytes[];
extern "C" const uint32_t heapreel_hook_size;

namespace heapreel::classfile {
namespace {

std::string fitted(std::string_view bytes, uint32_t jdk_major) {
  std::vector<std::pair<std::string_view, std::string_view>> names;
  if (jdk_major >= 9) {
    names.emplace_back("sun/misc/Unsafe", "jdk/internal/misc/Unsafe");
    names.emplace_back("Lsun/misc/Unsafe;", "Ljdk/internal/misc/Unsafe;");
    names.emplace_back("()Lsun/misc/Unsafe;", "()Ljdk/internal/misc/Unsafe;");
  } else {
    names.emplace_back("Ljdk/internal/vm/annotation/ForceInline;", "Ljava/lang/invoke/ForceInline;");
  }
  if (jdk_major >= 12) names.emplace_back("getObject", "getReference");
  if (jdk_major < 13) names.emplace_back("Ljdk/internal/vm/annotation/Hidden;", "Ljava/lang/invoke/LambdaForm$Hidden;");
  return with_texts_replaced(ClassFile(bytes), names);
}

}  // namespace

std::string probe_class_for(uint32_t jdk_major) {
  return fitted({heapreel_probe_bytes, heapreel_probe_size}, jdk_major);
}

std::string hook_class_for(uint32_t jdk_major) {
  return fitted({heapreel_hook_bytes, heapreel_hook_size}, jdk_major);
}

}  // namespace heapreel::classfile
