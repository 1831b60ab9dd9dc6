sendium_add_folders(${CMAKE_CURRENT_SOURCE_DIR})

sendium_library(stages SOURCES stages.c PUBLIC pending router_queue routed_work receipts)
