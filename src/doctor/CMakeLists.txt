add_library(heapreel_doctor STATIC
  doctor.cpp
  jvm_trial.cpp
  kernel_checks.cpp
)
target_link_libraries(heapreel_doctor PUBLIC heapreel_format PRIVATE fmt::fmt)
