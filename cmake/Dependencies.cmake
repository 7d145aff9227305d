# Finds all that juml cannot do without, and names whatever is missing at once, with the way to install it.
set(missing "")
macro(juml_need title packages)
    foreach(found ${ARGN})
        if(NOT ${found})
            list(APPEND missing "${title}")
            string(APPEND missing_packages " ${packages}")
            break()
        endif()
    endforeach()
endmacro()

# A conda environment that has an MPI comes before the system, or its libraries would get the system's headers.
if(DEFINED ENV{CONDA_PREFIX} AND EXISTS "$ENV{CONDA_PREFIX}/bin/mpicc")
    list(APPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})
endif()

find_package(MPI 3.1 COMPONENTS C)
juml_need("MPI 3.1" "openmpi-bin libopenmpi-dev" MPI_C_FOUND)

find_package(OpenMP COMPONENTS C)
juml_need(OpenMP libomp-dev OpenMP_C_FOUND)
find_package(Threads REQUIRED)

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10.5 COMPONENTS C GLOBAL)
juml_need("HDF5 1.10.5" libhdf5-openmpi-dev HDF5_FOUND)

# Debian's netCDF for parallel HDF5 has a name and a folder of its own.
find_library(NETCDF_LIBRARY NAMES netcdf_mpi netcdf)
get_filename_component(netcdf_folder ${NETCDF_LIBRARY} DIRECTORY)
find_path(NETCDF_INCLUDE_DIR netcdf.h HINTS ${netcdf_folder}/netcdf/mpi/include ${netcdf_folder}/../include)
juml_need(netCDF libnetcdf-mpi-dev NETCDF_LIBRARY NETCDF_INCLUDE_DIR)

find_package(ZLIB GLOBAL)
juml_need(zlib zlib1g-dev ZLIB_FOUND)

find_package(PNG 1.6 GLOBAL)
juml_need("libpng 1.6" libpng-dev PNG_FOUND)

find_package(Iconv) # part of glibc, but conda has its own
juml_need(iconv libc6-dev Iconv_FOUND)

find_library(CSV_LIBRARY csv)
find_path(CSV_INCLUDE_DIR csv.h)
juml_need(libcsv libcsv-dev CSV_LIBRARY CSV_INCLUDE_DIR)

find_library(JANSSON_LIBRARY jansson)
find_path(JANSSON_INCLUDE_DIR jansson.h)
juml_need(Jansson libjansson-dev JANSSON_LIBRARY JANSSON_INCLUDE_DIR)

if(missing)
    list(JOIN missing ", " missing)
    message(FATAL_ERROR "juml cannot find: ${missing}.\n"
            "  On Debian or Ubuntu:  sudo apt-get install${missing_packages}\n"
            "  Without root: load your cluster's modules, or use conda as environment.yml says.")
endif()
