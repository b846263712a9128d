find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

pybind11_add_module(_core NO_EXTRAS module.cpp exit.cpp inputs.cpp models.cpp functions.cpp
                    scipy_routines.cpp)
orkcca_enable_warnings(_core)
set_target_properties(_core PROPERTIES UNITY_BUILD ON)
target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(_core PRIVATE EIGEN_MPL2_ONLY)
target_link_libraries(_core PRIVATE orkcca)
install(TARGETS _core DESTINATION orkcca)
