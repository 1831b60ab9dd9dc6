# From the bottom up. A folder can include only what it links, so no stage sees another.
foreach(folder common stages queries transitions)
    add_subdirectory(${folder})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS step/*.c)
sendium_library(coordinator SOURCES ${sources} PUBLIC common PRIVATE transitions)
