sendium_library(tools
    SOURCES abandon.c backup.c census.c migrate.c move.c pass.c tool.c verify.c
    PUBLIC command guard)

add_executable(sendium-store main.c)
target_link_libraries(sendium-store PRIVATE tools)
