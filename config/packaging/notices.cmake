# The programs are static, so whoever passes them on passes on these libraries too. Their terms are taken from
# the packages that the build used. Sets CORDON_HAS_NOTICES.
string(REGEX MATCH "^[0-9]+" compiler_release ${CMAKE_CXX_COMPILER_VERSION})
set(libraries libc6-dev libstdc++-${compiler_release}-dev libseccomp-dev libcap-dev libyajl-dev libsodium-dev
              libcli11-dev libfmt-dev libexpected-dev libtomlplusplus-dev)
set(notices ${CMAKE_INSTALL_DOCDIR}/third-party)

list(TRANSFORM libraries REPLACE ".+" "/usr/share/doc/\\0/copyright" OUTPUT_VARIABLE copyright_files)
foreach(file IN LISTS copyright_files)
  if(NOT EXISTS ${file})
    message(STATUS "No third-party notices, and so no packages: ${file} is missing")
    return()
  endif()
endforeach()

foreach(library file IN ZIP_LISTS libraries copyright_files)
  file(REAL_PATH ${file} file)
  install(FILES ${file} DESTINATION ${notices} RENAME ${library}.copyright)
endforeach()
# The copyright files only point to these.
foreach(licence Apache-2.0 BSD GPL-2 GPL-3 LGPL-2.1 LGPL-3)
  install(FILES /usr/share/common-licenses/${licence} DESTINATION ${notices})
endforeach()

execute_process(COMMAND dpkg-query --show "--showformat=  \${source:Package} \${source:Version}\\n" ${libraries}
                OUTPUT_VARIABLE CORDON_LINKED_SOURCES COMMAND_ERROR_IS_FATAL ANY)
configure_file(${CMAKE_CURRENT_LIST_DIR}/NOTICE.in described/NOTICE @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/described/NOTICE TYPE DOC RENAME copyright)
set(CORDON_HAS_NOTICES ON)
