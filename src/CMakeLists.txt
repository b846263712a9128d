# Each layer uses only those before it. tests/python/test_layers.py checks that.
set(ORKCCA_LAYERS base simd linalg data kernels features solver fit io analysis api)
add_library(orkcca)
foreach(layer IN LISTS ORKCCA_LAYERS)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  # These depend on the machine, and are added below.
  list(FILTER sources EXCLUDE REGEX "/avx[0-9]+\\.cpp$")
  target_sources(orkcca PRIVATE ${sources})
endforeach()
add_library(orkcca::orkcca ALIAS orkcca)

orkcca_enable_warnings(orkcca)
target_compile_features(orkcca PUBLIC cxx_std_17)
target_include_directories(orkcca
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(orkcca PUBLIC Eigen3::Eigen PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(orkcca PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(BUILD_SHARED_LIBS)
  target_compile_definitions(orkcca PUBLIC ORKCCA_SHARED)
endif()

# Our copy of Eigen gets a namespace of its own. Otherwise the linker would merge its templates with
# the application's, which align and allocate differently under other vector flags.
target_compile_definitions(orkcca PRIVATE Eigen=orkcca_eigen EIGEN_MAX_ALIGN_BYTES=64
                           EIGEN_DONT_PARALLELIZE EIGEN_MPL2_ONLY
                           ORKCCA_BUILDING ORKCCA_VERSION="${PROJECT_VERSION}")
if(NOT MSVC)
  # No silent fused multiply-adds: a saved model gives the same bits whoever compiled the library.
  target_compile_options(orkcca PRIVATE -ffp-contract=off -fno-fast-math)
endif()

# Parsing Eigen once, not once a file, makes the build three times as fast.
set_target_properties(orkcca PROPERTIES UNITY_BUILD ON)
if(NOT DEFINED CMAKE_UNITY_BUILD_BATCH_SIZE)
  set_target_properties(orkcca PROPERTIES UNITY_BUILD_BATCH_SIZE 16)
endif()
set_source_files_properties(simd/baseline.cpp simd/avx2.cpp simd/avx512.cpp base/memory.cpp
                            base/cores.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

include(CheckCXXSourceCompiles)
check_cxx_source_compiles("
  #if !defined(__x86_64__) && !defined(_M_X64)
  #error
  #endif
  int main() {}" ORKCCA_X86)
if(ORKCCA_X86)
  target_sources(orkcca PRIVATE simd/avx2.cpp simd/avx512.cpp)
  target_compile_definitions(orkcca PRIVATE ORKCCA_X86)
  set_source_files_properties(simd/avx2.cpp PROPERTIES COMPILE_OPTIONS
    "$<IF:$<BOOL:${MSVC}>,/arch:AVX2,-mavx2;-mfma>")
  set_source_files_properties(simd/avx512.cpp PROPERTIES COMPILE_OPTIONS
    "$<IF:$<BOOL:${MSVC}>,/arch:AVX512,-mavx512f;-mavx512bw>")
endif()
