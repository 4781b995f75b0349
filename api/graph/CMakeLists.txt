target_sources(latecu PRIVATE
    executable_graph.cpp
    graph.cpp
    graph_capture.cpp
    graph_nodes.cpp)
