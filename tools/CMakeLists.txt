add_executable(spargo-opt spargo-opt.cpp)
target_link_libraries(spargo-opt PRIVATE spargo_compiler)
