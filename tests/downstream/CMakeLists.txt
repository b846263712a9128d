# An application that uses orkcca in one of three ways: -DWAY=package, subdirectory or fetch.
cmake_minimum_required(VERSION 3.22)
project(downstream LANGUAGES CXX)

set(checkout ${CMAKE_CURRENT_SOURCE_DIR}/../..)
if(WAY STREQUAL "subdirectory")
  add_subdirectory(${checkout} orkcca)
  if(TARGET test_api)
    message(FATAL_ERROR "orkcca builds its tests unasked")
  endif()
elseif(WAY STREQUAL "fetch")
  include(FetchContent)
  FetchContent_Declare(orkcca SOURCE_DIR ${checkout})
  FetchContent_MakeAvailable(orkcca)
else()
  find_package(orkcca 0.1 REQUIRED)  # As the first manual asks; any later 0.x must serve.
endif()

get_target_property(leaked_options orkcca::orkcca INTERFACE_COMPILE_OPTIONS)
if(leaked_options OR TARGET _core OR CMAKE_BUILD_TYPE)
  message(FATAL_ERROR "orkcca's flags, targets or build type leak into the application")
endif()

# APP_FLAGS reach the application alone.
add_executable(app main.cpp)
target_compile_options(app PRIVATE ${APP_FLAGS})
target_link_options(app PRIVATE ${APP_FLAGS})
target_link_libraries(app PRIVATE orkcca::orkcca)
