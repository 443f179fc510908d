#include "report/doctor_report.h"

#include <fmt/format.h>

#include "report/json.h"

namespace heapreel::report {
namespace {

const char* name_of(doctor::Status status) {
  return status == doctor::Status::kOk ? "ok" : status == doctor::Status::kWarning ? "warning" : "problem";
}

Json diagnosis_json(const doctor::Diagnosis& diagnosis) {
  Json document = {{"ok", diagnosis.ok()}, {"jvm", nullptr}, {"checks", Json::array()}};
  if (const auto& jvm = diagnosis.jvm) {
    document["jvm"] = {{"jdk", jvm->jdk}, {"collector", jvm->collector}, {"max_heap_bytes", jvm->max_heap_bytes}};
  }
  for (const doctor::Finding& finding : diagnosis.findings) {
    document["checks"].push_back({{"name", finding.name},
                                  {"status", name_of(finding.status)},
                                  {"value", finding.value ? Json(*finding.value) : Json()},
                                  {"detail", finding.detail},
                                  {"remedy", finding.remedy.empty() ? Json() : Json(finding.remedy)}});
  }
  return document;
}

}  // namespace

void print_diagnosis(const doctor::Diagnosis& diagnosis, Style style) {
  if (style == Style::kJson) return print_json(diagnosis_json(diagnosis));
  for (const doctor::Finding& finding : diagnosis.findings) {
    fmt::print("{:9}{:15}{}\n", name_of(finding.status), finding.name, printable(finding.detail));
    if (!finding.remedy.empty()) fmt::print("{:24}{}\n", "", printable(finding.remedy));
  }
  if (diagnosis.is_of_running_jvm)
    return fmt::print("\nAttaching will {}.\n", diagnosis.ok() ? "work" : "not work until the problem above is fixed");
  fmt::print("\n{}\n", !diagnosis.ok() ? "Recording will not work until the problems above are fixed."
                       : diagnosis.jvm ? "Recording will work here."
                                       : "Found no problem, but no JVM was tried.");
}

}  // namespace heapreel::report
