#include "preload/agent/vm_log.h"

#include "memory/live_memory.h"

namespace heapreel::preload {
namespace {

using Execute = jstring(JNIEnv*, jstring command);

// What jcmd runs on, from the VM's versioned management interface. That needs neither the attach listener nor any
// class.
Execute* find_diagnostic_commands(const hotspot::SymbolLookup& symbols) {
  auto* const get_interface = reinterpret_cast<void** (*)(jint)>(memory::as_pointer(symbols("JVM_GetManagement")));
  if (get_interface == nullptr) return nullptr;
  // The versions of JDK 21, 14 and 10 on. A VM answers only to its own.
  for (const auto& [version, slot] : {std::pair(0x20040000, 39), {0x20030000, 38}, {0x20020000, 37}}) {
    void** const table = get_interface(version);
    if (table != nullptr) return reinterpret_cast<Execute*>(table[slot]);
  }
  return nullptr;
}

// Gives the command's output, which is empty on failure.
std::string run(JNIEnv* env, Execute* execute, const std::string& command) {
  std::string text;
  if (env->PushLocalFrame(4) == JNI_OK) {
    jstring argument = env->NewStringUTF(command.c_str());
    jstring output = argument != nullptr ? execute(env, argument) : nullptr;
    if (env->ExceptionCheck() == JNI_FALSE && output != nullptr) {
      text.resize(env->GetStringUTFLength(output));
      env->GetStringUTFRegion(output, 0, env->GetStringLength(output), text.data());
    }
    env->PopLocalFrame(nullptr);
  }
  env->ExceptionClear();
  return text;
}

// The word after that many spaces, or empty.
std::string_view word_of(std::string_view line, int spaces) {
  for (; spaces > 0 && !line.empty(); --spaces) line.remove_prefix(std::min(line.find(' '), line.size() - 1) + 1);
  return line.substr(0, line.find(' '));
}

}  // namespace

void silence_jvmti_log(JNIEnv* env, const hotspot::SymbolLookup& symbols) {
  Execute* const execute = find_diagnostic_commands(symbols);
  if (execute == nullptr) return;
  const std::string listing = run(env, execute, "VM.log list");
  for (const std::string output : {"#0", "#1"}) {
    // As in " #0: stdout all=warning uptime,level,tags".
    const size_t line = listing.find(" " + output + ": ");
    if (line == std::string::npos) continue;
    const std::string_view description = std::string_view(listing).substr(line, listing.find('\n', line) - line);
    const std::string_view selection = word_of(description, 3);
    const std::string_view decorators = word_of(description, 4);
    if (selection == "all=off" || selection.find("jvmti") != std::string::npos) continue;
    // Decorators that are not given again would be reset.
    std::string command = "VM.log what=jvmti=off output=" + output;
    run(env, execute, command.append(" decorators=").append(decorators.empty() ? "none" : decorators));
  }
}

}  // namespace heapreel::preload
