// An agent that makes a JVM pass for another, by changing the tables in which it describes itself. The VM never reads
// them. Its options, parted by commas:
//   jdk=N     claim to be that release
//   NAME+N    add N, which may be negative, to a field's offset, a type's size or a long constant
//   sample    sample allocations every few hundred bytes, as a profiler would

#include <dlfcn.h>
#include <jvmti.h>

#include <cstdint>
#include <sstream>
#include <string>

namespace {

uint64_t exported(const std::string& name) {
  return *static_cast<uint64_t*>(dlsym(RTLD_DEFAULT, ("gHotSpotVM" + name).c_str()));
}

template <class T>
T& cell(uint64_t entry, const std::string& table, const std::string& column) {
  return *reinterpret_cast<T*>(entry + exported(table + "Entry" + column + "Offset"));
}

// The entry of that name, or 0.
uint64_t find_entry(const std::string& table, const std::string& name) {
  const std::string column = table == "LongConstant" ? "Name" : "TypeName";
  for (uint64_t entry = exported(table + "s"); cell<char*>(entry, table, column) != nullptr;
       entry += exported(table + "EntryArrayStride")) {
    std::string own = cell<char*>(entry, table, column);
    if (table == "Struct") own.append("::").append(cell<char*>(entry, table, "FieldName"));
    if (own == name) return entry;
  }
  return 0;
}

bool sample_allocations(JavaVM* java) {
  jvmtiEnv* jvmti = nullptr;
  if (java->GetEnv(reinterpret_cast<void**>(&jvmti), JVMTI_VERSION_11) != JNI_OK) return false;
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_sampled_object_alloc_events = 1;
  jvmtiEventCallbacks callbacks{};
  callbacks.SampledObjectAlloc = [](jvmtiEnv*, JNIEnv*, jthread, jobject, jclass, jlong) {};
  return jvmti->AddCapabilities(&capabilities) == JVMTI_ERROR_NONE &&
         jvmti->SetEventCallbacks(&callbacks, sizeof callbacks) == JVMTI_ERROR_NONE &&
         jvmti->SetHeapSamplingInterval(512) == JVMTI_ERROR_NONE &&
         jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, nullptr) == JVMTI_ERROR_NONE;
}

bool obey(JavaVM* java, const std::string& option) {
  if (option == "sample") return sample_allocations(java);
  if (option.starts_with("jdk=")) {
    static const int claimed = std::stoi(option.substr(4));
    const uint64_t entry = find_entry("Struct", "Abstract_VM_Version::_vm_major_version");
    cell<const int*>(entry, "Struct", "Address") = &claimed;
    return true;
  }
  const size_t plus = option.find('+');
  for (const auto& [table, column] : {std::pair("Struct", "Offset"), {"Type", "Size"}, {"LongConstant", "Value"}}) {
    if (const uint64_t entry = find_entry(table, option.substr(0, plus))) {
      cell<uint64_t>(entry, table, column) += std::stoi(option.substr(plus + 1));
      return true;
    }
  }
  return false;
}

}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter): JVMTI declares it.
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options, void* /*reserved*/) {
  std::istringstream list(options);
  for (std::string option; std::getline(list, option, ',');) {
    if (!obey(vm, option)) return JNI_ERR;
  }
  return JNI_OK;
}
