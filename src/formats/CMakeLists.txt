set(format_libraries HDF5::HDF5 ZLIB::ZLIB PNG::PNG ${CSV_LIBRARY} ${Iconv_LIBRARIES})
set(format_libraries ${format_libraries} PARENT_SCOPE)

# netCDF and GDAL are loaded on first use, by the name that later releases of one major version keep.
function(juml_name_plugin library result)
    file(REAL_PATH ${library} path)
    string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" path ${path})
    set(${result} ${path} PARENT_SCOPE)
endfunction()

juml_name_plugin(${NETCDF_LIBRARY} netcdf_file)

option(JUML_GDAL "Read and write rasters, if GDAL is found" ON)
find_library(GDAL_LIBRARY gdal)
cmake_path(GET GDAL_LIBRARY PARENT_PATH gdal_folder) # its own headers come before those of the system's GDAL
find_path(GDAL_INCLUDE_DIR gdal.h HINTS ${gdal_folder}/../include PATH_SUFFIXES gdal)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
if(JUML_GDAL AND GDAL_LIBRARY AND GDAL_INCLUDE_DIR)
    list(FILTER sources EXCLUDE REGEX "/raster/absent\\.c$")
    juml_name_plugin(${GDAL_LIBRARY} gdal_file)
    set(gdal_headers ${GDAL_INCLUDE_DIR})
else()
    list(FILTER sources EXCLUDE REGEX "/raster/(library|open|read|save)\\.c$")
    message(WARNING "Building without GDAL, so juml will refuse rasters.")
endif()

add_library(juml_formats OBJECT ${sources})
target_include_directories(juml_formats SYSTEM PRIVATE ${CSV_INCLUDE_DIR} ${Iconv_INCLUDE_DIRS} ${NETCDF_INCLUDE_DIR}
                           ${gdal_headers})
target_link_libraries(juml_formats PRIVATE juml_internal ${format_libraries})
target_compile_definitions(juml_formats PRIVATE JUML_LIBRARY_FOLDER="${CMAKE_INSTALL_LIBDIR}"
                           JUML_NETCDF_LIBRARY="${netcdf_file}" JUML_GDAL_LIBRARY="${gdal_file}")

# LASzip is loaded on first use. The copy that tools/setup.sh fetched goes where the library looks first.
file(GLOB laszip CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/.laszip/lib/liblaszip.so)
if(laszip)
    configure_file(${laszip} ${PROJECT_BINARY_DIR}/lib/juml/liblaszip.so COPYONLY)
    install(FILES ${PROJECT_BINARY_DIR}/lib/juml/liblaszip.so DESTINATION ${CMAKE_INSTALL_LIBDIR}/juml)
endif()
