# Plans for three nodes, where moves have a cost, and those for one.
add_test(NAME plan/three_nodes COMMAND sql_test --nodes=3 ${CMAKE_CURRENT_SOURCE_DIR}/three_nodes
                                       ${CMAKE_CURRENT_SOURCE_DIR}/any_nodes)
add_test(NAME plan/one_node COMMAND sql_test --nodes=1 ${CMAKE_CURRENT_SOURCE_DIR}/one_node
                                    ${CMAKE_CURRENT_SOURCE_DIR}/any_nodes)
