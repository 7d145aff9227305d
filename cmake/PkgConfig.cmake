# juml.pc and juml-test.pc. Their paths start from their own folder, so an installation can be moved.
file(RELATIVE_PATH pc_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_prefix ${pc_prefix})
file(RELATIVE_PATH pc_libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# MPIs share no pkg-config name, and only the one that juml was built with will do, so its flags are spelled out.
list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE pc_mpi_flags)
list(TRANSFORM MPI_C_COMPILE_DEFINITIONS PREPEND -D OUTPUT_VARIABLE definitions)
list(APPEND pc_mpi_flags ${definitions} ${MPI_C_COMPILE_OPTIONS})
set(pc_mpi_libraries ${MPI_C_LINK_FLAGS} ${MPI_C_LIBRARIES})

get_directory_property(hdf5_libraries DIRECTORY src/formats DEFINITION HDF5_C_LIBRARIES)
get_directory_property(png_libraries DIRECTORY src/formats DEFINITION PNG_LIBRARIES) # with zlib
set(pc_private_libraries "")
foreach(library IN LISTS hdf5_libraries png_libraries CSV_LIBRARY CMAKE_DL_LIBS ITEMS m)
    if(TARGET ${library})
        get_target_property(library ${library} LOCATION)
    elseif(NOT library MATCHES "^[-/]")
        set(library -l${library})
    endif()
    list(APPEND pc_private_libraries ${library})
endforeach()
list(APPEND pc_private_libraries ${OpenMP_C_FLAGS} -pthread)

foreach(words pc_mpi_flags pc_mpi_libraries pc_private_libraries)
    list(JOIN ${words} " " ${words})
endforeach()

set(packages juml)
if(JUML_TESTS)
    list(APPEND packages juml-test)
endif()
foreach(package IN LISTS packages)
    configure_file(cmake/${package}.pc.in ${package}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
