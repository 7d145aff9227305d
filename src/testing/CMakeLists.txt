# The test framework sees the public headers alone, and the hooks of base/faults.h.
# juml's own tests link its objects with the static library.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(juml_test_objects OBJECT ${sources})
target_include_directories(juml_test_objects PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(juml_test_objects PUBLIC MPI::MPI_C PkgConfig::CMOCKA)

add_library(juml_test STATIC $<TARGET_OBJECTS:juml_test_objects>)
add_library(juml::test ALIAS juml_test)
set_target_properties(juml_test PROPERTIES EXPORT_NAME test)
target_link_libraries(juml_test PUBLIC juml PkgConfig::CMOCKA m)
