#pragma once

#include "doctor/doctor.h"
#include "report/text.h"

namespace heapreel::report {

void print_diagnosis(const doctor::Diagnosis& diagnosis, Style style);

}  // namespace heapreel::report
