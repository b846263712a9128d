find_package(doctest 2.4.9 REQUIRED)
add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest)
target_include_directories(test_main PUBLIC ${PROJECT_SOURCE_DIR}/src)

function(add_doctest name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON)
  target_link_libraries(${name} PRIVATE test_main)
  # Optimising the oracles fully takes longer than running them.
  target_compile_options(${name} PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-O1>)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

add_doctest(test_api test_models.cpp test_hard_inputs.cpp test_files.cpp test_multi.cpp
            test_real_time.cpp test_resampling.cpp test_retrieval.cpp test_selection.cpp test_studies.cpp)
target_compile_definitions(test_api PRIVATE FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")

# These reach into the library, so they share its Eigen. A shared library hides its parts.
if(NOT BUILD_SHARED_LIBS)
  add_doctest(test_parts parts/test_cores.cpp parts/test_linalg.cpp parts/test_features.cpp
              parts/test_preconditioners.cpp parts/test_search_space.cpp parts/test_tiles.cpp)
  add_executable(costs EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/benchmarks/costs.cpp)
  target_include_directories(costs PRIVATE ${PROJECT_SOURCE_DIR}/src)
  set(insiders test_parts costs)
endif()
foreach(program IN LISTS insiders)
  target_compile_definitions(${program} PRIVATE $<TARGET_PROPERTY:orkcca,COMPILE_DEFINITIONS>)
endforeach()

# It replaces malloc, which a sanitizer does too.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_sources(test_api PRIVATE counting.cpp)
  set_source_files_properties(counting.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_compile_definitions(test_api PRIVATE COUNTING)
  target_link_libraries(test_api PRIVATE ${CMAKE_DL_LIBS})
endif()

add_executable(fit ${PROJECT_SOURCE_DIR}/examples/fit.cpp)
add_executable(fits EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/benchmarks/fits.cpp)
add_executable(real_time EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/benchmarks/real_time.cpp)
add_executable(serve ${PROJECT_SOURCE_DIR}/examples/serve.cpp)
add_test(NAME example COMMAND fit)

# The manual's programs, one after the other.
set(manual "")
foreach(name cpp real-time)
  set(page ${PROJECT_SOURCE_DIR}/docs/${name}.md)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
  file(READ ${page} text)
  string(REGEX MATCH "```cpp\n([^`]*)```" block "${text}")
  string(MAKE_C_IDENTIFIER ${name} function)
  string(REPLACE "int main(" "int ${function}(" program "${CMAKE_MATCH_1}")
  string(APPEND manual "${program}")
endforeach()
file(CONFIGURE OUTPUT manual.cpp CONTENT "@manual@int main() { return cpp() + real_time(); }\n" @ONLY)
add_executable(manual ${CMAKE_CURRENT_BINARY_DIR}/manual.cpp)
add_test(NAME manual COMMAND manual)

foreach(program test_api ${insiders} fit fits real_time serve manual)
  orkcca_enable_warnings(${program})
  target_link_libraries(${program} PRIVATE orkcca::orkcca Threads::Threads)
endforeach()

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzz_reader fuzz_reader.cpp)
  target_link_options(fuzz_reader PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_reader PRIVATE orkcca::orkcca)
endif()
