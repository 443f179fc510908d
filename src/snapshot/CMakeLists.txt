add_library(heapreel_snapshot STATIC
  assistants.cpp
  child.cpp
  class_deltas.cpp
  epoch_plan.cpp
  loaded_libraries.cpp
  mapping.cpp
  snapshotter.cpp
)
target_link_libraries(heapreel_snapshot PUBLIC heapreel_hotspot)
