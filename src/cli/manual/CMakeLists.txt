add_executable(heapreel_manual_writer main.cpp)
target_link_libraries(heapreel_manual_writer PRIVATE heapreel_commands)
# It runs once, so optimising it would only slow the build.
target_compile_options(heapreel_manual_writer PRIVATE -O0)

set(pages heapreel.1 heapreel.bash heapreel.zsh heapreel.fish)
list(TRANSFORM pages APPEND .in OUTPUT_VARIABLE templates)
set(written ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT ${pages}
  COMMAND heapreel_manual_writer ${CMAKE_CURRENT_SOURCE_DIR} ${written}
  DEPENDS heapreel_manual_writer ${templates}
  VERBATIM)
add_custom_target(heapreel_manual ALL DEPENDS ${pages})

install(FILES ${written}/heapreel.1 DESTINATION share/man/man1)
install(FILES ${written}/heapreel.1 DESTINATION share/man/man1 RENAME heapreel-java.1)
install(FILES ${written}/heapreel.bash DESTINATION share/bash-completion/completions RENAME heapreel)
install(FILES ${written}/heapreel.zsh DESTINATION share/zsh/vendor-completions RENAME _heapreel)
install(FILES ${written}/heapreel.fish DESTINATION share/fish/vendor_completions.d)
