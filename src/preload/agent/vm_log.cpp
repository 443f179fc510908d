#include "preload/agent/vm_log.h"

#include "memory/live_memory.h"

namespace heapreel::preload {
namespace {

using Execute = jstring(JNIEnv*, jstring command);

// What jcmd runs on, from the VM's versioned management interface. That needs neither the attach listener nor any
// class.
Execute* find_diagnostic_commands(const hotspot::Release::Management& management,
                                  const hotspot::SymbolLookup& symbols) {
  auto* const get_interface = reinterpret_cast<void** (*)(jint)>(memory::as_pointer(symbols("JVM_GetManagement")));
  void** const table = get_interface == nullptr ? nullptr : get_interface(management.version);
  return table == nullptr ? nullptr : reinterpret_cast<Execute*>(table[management.execute_command]);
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

bool silence_jvmti_log(JNIEnv* env, const hotspot::Release& release, const hotspot::SymbolLookup& symbols) {
  if (release.management.version == 0) return true;
  Execute* const execute = find_diagnostic_commands(release.management, symbols);
  if (execute == nullptr) return false;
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
  return true;
}

}  // namespace heapreel::preload
