add_executable(function_reference function_reference.cc)
target_link_libraries(function_reference PRIVATE ts_functions)

add_test(NAME docs/function_reference
         COMMAND sh -c "\"$0\" | diff docs/function-reference.md -" $<TARGET_FILE:function_reference>
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
