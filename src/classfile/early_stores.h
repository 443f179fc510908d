#pragma once

// An early store is a constructor's putfield to its own object before it calls super() or this(). Until that call
// returns, the verifier lets no method be given the object.

#include <map>
#include <optional>
#include <set>

#include "classfile/class_file.h"
#include "classfile/code.h"

namespace heapreel::classfile {

// All by bci.
struct ConstructorStores {
  // The putfields whose object is initialised. One that is neither here nor early is never reached.
  std::set<uint32_t> ordinary;
  // For each early store, the calls of super() after which it is known to have happened once, with its value still in
  // the field and the object in local 0. Nothing if some call leaves that in doubt.
  std::map<uint32_t, std::optional<std::vector<uint32_t>>> early;
};

// Throws Error.
ConstructorStores sort_constructor_stores(const ClassFile& file, const Code& code);

}  // namespace heapreel::classfile
