sendium_add_folders(${CMAKE_CURRENT_SOURCE_DIR})

add_executable(sendium-stage-store main.c)
target_link_libraries(sendium-stage-store PRIVATE console server)
