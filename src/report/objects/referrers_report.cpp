#include "report/objects/referrers_report.h"

#include <fmt/format.h>

#include "report/json.h"
#include "report/objects/listing.h"

namespace heapreel::report {
namespace {

using analysis::Referrer;

const char* name_of(hotspot::Strength strength) {
  return strength == hotspot::Strength::kStrong ? "strong" : strength == hotspot::Strength::kSoft ? "soft" : "weak";
}

Json referrer_json(const Referrer& referrer) {
  const hotspot::Reference& reference = referrer.reference;
  return {{"slot", to_string(reference.slot.address)},
          {"owner", to_string(referrer.owner.address)},
          {"owner_class", referrer.owner_class()},
          {"field", referrer.field()},
          {"static", referrer.is_static()},
          {"holds", to_string(reference.target)},
          {"depth", referrer.depth},
          {"reachable", referrer.reachable},
          {"strength", name_of(reference.strength)},
          {"conservative", reference.conservative}};
}

std::vector<std::string> referrer_row(const Referrer& referrer) {
  const hotspot::Reference& reference = referrer.reference;
  std::string field = (referrer.is_static() ? "static " : "") + referrer.field();
  if (reference.strength != hotspot::Strength::kStrong) field += fmt::format(" ({})", name_of(reference.strength));
  if (reference.conservative) field += " (conservative)";
  if (!referrer.reachable) field += " (dead owner)";
  return {fmt::to_string(referrer.depth),    to_string(reference.target),       to_string(reference.slot.address),
          to_string(referrer.owner.address), printable(referrer.owner_class()), printable(field)};
}

}  // namespace

void print_referrers(const analysis::Referrers& referrers, Style style, size_t limit) {
  warn_of_unreadable(referrers.unreadable_bytes);
  if (style == Style::kJson) {
    JsonArrayPrinter json;
    for (const Referrer& referrer : referrers.found) json.add(referrer_json(referrer));
    return json.finish();
  }
  const Address address = referrers.address;
  const auto& object = referrers.covering;
  fmt::print("{} is {}\n", to_string(address),
             referrers.is_left_out        ? std::string(memory::kLeftOutAsGarbage)
             : !object                    ? "in no object"
             : object->address == address ? "a " + printable(object->type->name)
                                          : fmt::format("{} bytes into the {} at {}", address - object->address,
                                                        printable(object->type->name), to_string(object->address)));
  if (referrers.found.empty())
    return fmt::print("No slot in the heap holds it. 'heapreel why' also knows stacks and JNI.\n");
  Table table({">depth", "holds", "slot", "owner", "class", "field"});
  for (size_t index = 0; index < std::min(limit, referrers.found.size()); ++index)
    table.add(referrer_row(referrers.found[index]));
  table.print();
  print_remainder(referrers.found.size(), limit);
}

}  // namespace heapreel::report
