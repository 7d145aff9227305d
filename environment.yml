# juml's dependencies for those without root:
#
#     conda env create --file environment.yml
#     conda activate juml
#     make demo
#
# libcsv is not among them. Where there is apt-get, make unpacks Debian's copy into this environment, which needs
# no root. Elsewhere, install it from its source with ./configure --prefix="$CONDA_PREFIX" && make install.
#
# Nor is OpenCL: without a driver and its headers, test with make test JUML_TEST_BACKENDS=cpu.
#
# Add libgdal-netcdf to turn netCDF's grid mappings into rasters' coordinate systems, or to join such data with
# data whose system is described otherwise. It holds HDF5 back at version 1.
name: juml
channels:
  - conda-forge
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake>=3.25
  - make
  - ninja
  - pkg-config
  - openmpi
  - hdf5=*=mpi_openmpi*
  - libnetcdf=*=mpi_openmpi*
  - libgdal-core
  - zlib
  - libpng
  - laszip
  - jansson
  - libscotch
  - cmocka
  - python>=3.11,<3.15 # the tests need lazrs, which has no wheels for later ones
  - pip
  - time
  - groff
