find_package(doctest 2.4 REQUIRED)

# Tests wait for the product, not for their own code, and compile three times as fast unoptimised.
add_compile_options(-O0)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC settle_answers settle_repair settle_connectors doctest::doctest nlohmann_json::nlohmann_json)

set(cluster_launcher "${CMAKE_CURRENT_SOURCE_DIR}/cluster/isolate")
foreach(suite unit contract cli server cluster crash simulation)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  add_executable(${suite}_tests ${sources})
  target_link_libraries(${suite}_tests PRIVATE test_support)
  if(NOT suite MATCHES "^(unit|simulation)$")
    add_dependencies(${suite}_tests settle)
  endif()
  add_test(NAME ${suite} COMMAND ${${suite}_launcher} $<TARGET_FILE:${suite}_tests> WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
endforeach()

# A seed must always give the same history, so the simulation replaces settle::random_nonce(). See simulation/nonces.h.
target_link_options(simulation_tests PRIVATE LINKER:--wrap=_ZN6settle12random_nonceEv)

add_test(NAME manual COMMAND /usr/bin/python3 -B -m unittest discover -s tests/manual WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
set_tests_properties(manual PROPERTIES ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR}")

# Only the `fuzz` preset links it, but every build compiles it.
add_library(fuzz_target OBJECT fuzz/template_fuzzer.cpp)
target_include_directories(fuzz_target PRIVATE .)
target_link_libraries(fuzz_target PUBLIC settle_text)
if(CMAKE_CXX_FLAGS_RELEASE MATCHES fuzzer)
  add_executable(template_fuzzer)
  target_link_libraries(template_fuzzer PRIVATE fuzz_target -fsanitize=fuzzer)
endif()

# Loaded into the real program, so it is built without any sanitizer of its own.
add_library(kill_at_sync MODULE crash/preload/kill_at_sync.cpp)
target_compile_options(kill_at_sync PRIVATE -fno-sanitize=all)
target_link_options(kill_at_sync PRIVATE -fno-sanitize=all)
set_target_properties(kill_at_sync PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_dependencies(crash_tests kill_at_sync)
