add_executable(orkcca_tests main.cpp test_models.cpp test_hard_inputs.cpp test_files.cpp
                            test_resampling.cpp)
set_target_properties(orkcca_tests PROPERTIES UNITY_BUILD ON)
target_compile_definitions(orkcca_tests PRIVATE FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
add_test(NAME core COMMAND orkcca_tests)

add_executable(fit ${PROJECT_SOURCE_DIR}/examples/fit.cpp)
add_executable(serve ${PROJECT_SOURCE_DIR}/examples/serve.cpp)
add_test(NAME example COMMAND fit)

set(page ${PROJECT_SOURCE_DIR}/docs/cpp.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
string(REGEX MATCH "```cpp\n([^`]*)```" block "${text}")
file(CONFIGURE OUTPUT manual.cpp CONTENT "@CMAKE_MATCH_1@" @ONLY)
add_executable(manual ${CMAKE_CURRENT_BINARY_DIR}/manual.cpp)
add_test(NAME manual COMMAND manual)

foreach(program orkcca_tests fit serve manual)
  orkcca_enable_warnings(${program})
  target_link_libraries(${program} PRIVATE orkcca::orkcca Threads::Threads)
endforeach()

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzz_reader fuzz_reader.cpp)
  target_link_options(fuzz_reader PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_reader PRIVATE orkcca::orkcca)
endif()
