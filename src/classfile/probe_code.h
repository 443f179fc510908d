#pragma once

#include "classfile/code_writer.h"
#include "classfile/pool_additions.h"

namespace heapreel::classfile {

// Makes the calls to the probe for one method's stores. `type` is the first letter of a descriptor.
//
// References and indexes never leave the operand stack. The message of a NullPointerException tells where they came
// from, and in the interpreter a local would keep its object alive. Only a long or a double is put in a new local.
class ProbeCode {
 public:
  ProbeCode(PoolAdditions& constants, uint16_t first_free_local) : constants_(constants), spill_(first_free_local) {}

  Insertion around_putfield(char type, uint32_t site);
  Insertion around_putstatic(char type, uint16_t field_constant, uint32_t site);
  Insertion around_element_store(uint8_t opcode, uint32_t site);
  // Logs that a field of the object in local 0 went from 0 to what it holds now.
  std::string after_early_store(char type, uint32_t site);
  // Logs the fields of what Object.clone() has just returned.
  std::string after_copy(uint32_t site);

  // Enough for all that was made.
  FrameGrowth growth() const;

 private:
  void peek_field(std::string& out, char type, uint32_t site);
  void log_field(std::string& out, char type, uint32_t site);
  void push_site(std::string& out, uint32_t site);
  void call(std::string& out, std::string_view name, std::string_view descriptor);
  void spill(std::string& out, char type);
  void unspill(std::string& out, char type) const;

  PoolAdditions& constants_;
  uint16_t spill_;
  bool has_spilled_ = false;
};

}  // namespace heapreel::classfile
