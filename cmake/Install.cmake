# What `cmake --install` installs, and the package for find_package(juml). The command installs itself.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/juml)

set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_link_options(juml PRIVATE LINKER:--version-script=${exports})
set_property(TARGET juml APPEND PROPERTY LINK_DEPENDS ${exports})

install(DIRECTORY include/juml TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(TARGETS juml juml_static EXPORT juml INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(JUML_TESTS)
    add_dependencies(juml_cli juml_test) # building the product alone must give all that is installed
    install(TARGETS juml_test EXPORT juml)
    install(FILES cmake/JumlTest.cmake DESTINATION ${package_folder})
endif()

install(EXPORT juml NAMESPACE juml:: FILE jumlTargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(jumlConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/jumlConfig.cmake ${PROJECT_BINARY_DIR}/jumlConfigVersion.cmake DESTINATION ${package_folder})
