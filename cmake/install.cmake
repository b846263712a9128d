include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/orkcca)
install(TARGETS orkcca EXPORT orkcca INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY src/include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT orkcca NAMESPACE orkcca:: FILE orkcca-targets.cmake DESTINATION ${package_dir})
configure_package_config_file(cmake/orkcca-config.cmake.in orkcca-config.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(orkcca-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/orkcca-config.cmake
              ${PROJECT_BINARY_DIR}/orkcca-config-version.cmake DESTINATION ${package_dir})
