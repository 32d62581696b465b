include(GNUInstallDirs)
if(POLICY CMP0177)
  cmake_policy(SET CMP0177 NEW)  # normalises the ".." below
endif()

install(TARGETS cordon cordon-runtime)
# The runtime looks in ../libexec/cordon, whatever CMAKE_INSTALL_LIBEXECDIR is.
install(TARGETS cordon-systemd-helper DESTINATION ${CMAKE_INSTALL_BINDIR}/../libexec/cordon)
install(DIRECTORY config/ DESTINATION ${CMAKE_INSTALL_DATADIR}/cordon PATTERN packaging EXCLUDE)
install(FILES LICENSE-APACHE LICENSE-MIT TYPE DOC)
install(FILES README.md CONTRACT.md TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC FILES_MATCHING PATTERN *.md PATTERN *.svg PATTERN man EXCLUDE)

# Makes `file` from the program's help, and installs it in `folder`.
function(cordon_describe program format file folder)
  set(script ${PROJECT_SOURCE_DIR}/config/packaging/describe)
  set(template ${PROJECT_SOURCE_DIR}/docs/man/${program}.1.in)
  set(output ${PROJECT_BINARY_DIR}/described/${file})
  add_custom_command(
    OUTPUT ${output} DEPENDS ${program} ${script} ${template} VERBATIM
    COMMAND ${script} ${format} ${template} ${output} ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${program}>)
  add_custom_target(${program}-${format} ALL DEPENDS ${output})
  install(FILES ${output} DESTINATION ${folder})
endfunction()

foreach(program cordon cordon-runtime)
  cordon_describe(${program} man ${program}.1.gz ${CMAKE_INSTALL_MANDIR}/man1)
  cordon_describe(${program} bash ${program} ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  cordon_describe(${program} fish ${program}.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
  cordon_describe(${program} zsh _${program} ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
endforeach()

include(${CMAKE_CURRENT_LIST_DIR}/library.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/notices.cmake)
if(CORDON_HAS_NOTICES)
  include(${CMAKE_CURRENT_LIST_DIR}/packages.cmake)
endif()
