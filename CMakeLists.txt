cmake_minimum_required(VERSION 3.22...4.0)
project(orkcca VERSION 0.2.0 LANGUAGES CXX)

option(ORKCCA_BUILD_TESTS "Build the tests and the examples" OFF)
option(ORKCCA_WARNINGS_AS_ERRORS "Compile this project's own code with -Werror" OFF)
option(ORKCCA_INSTALL "Install the library and its CMake package" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

string(CONCAT ORKCCA_EIGEN_HINT
  "orkcca needs Eigen 3.4 or later, and found none. Get it with one of\n"
  "  apt install libeigen3-dev\n"
  "  brew install eigen\n"
  "  vcpkg install eigen3\n"
  "  conda install -c conda-forge eigen\n"
  "If it lies outside the usual places, add its prefix to CMAKE_PREFIX_PATH.")
if(NOT TARGET Eigen3::Eigen)
  # The suffix is where the cmeel-eigen package puts it in a Python environment.
  find_package(Eigen3 QUIET NO_MODULE PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
  if(NOT Eigen3_FOUND OR Eigen3_VERSION VERSION_LESS 3.4)
    message(FATAL_ERROR "${ORKCCA_EIGEN_HINT}")
  endif()
endif()
find_package(Threads REQUIRED)

function(orkcca_enable_warnings target)
  if(MSVC)
    target_compile_options(${target} PRIVATE /W3 /bigobj /utf-8)
  else()
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic
                           $<$<BOOL:${ORKCCA_WARNINGS_AS_ERRORS}>:-Werror>)
  endif()
endfunction()

add_subdirectory(src)

if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  add_subdirectory(python/bindings)
elseif(ORKCCA_INSTALL)
  include(cmake/install.cmake)
endif()

if(ORKCCA_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
