cmake_minimum_required(VERSION 3.25)
project(sendium VERSION 0.1.0 DESCRIPTION "An SMS gateway that keeps what it acknowledges"
        LANGUAGES C)

option(SENDIUM_TESTS "Build the tests, and compile failure points into the services" OFF)
option(SENDIUM_FUZZERS "Link the fuzz targets with libFuzzer, which needs Clang" OFF)
option(SENDIUM_BENCH "Build the tools of the benchmark, even without the tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Across files, as the readers and buffers are small functions. It would slow the tests' many links.
if(NOT SENDIUM_TESTS AND NOT CMAKE_BUILD_TYPE STREQUAL Debug AND CMAKE_C_COMPILER_ID STREQUAL GNU)
    set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_definitions(_GNU_SOURCE SENDIUM_VERSION="${PROJECT_VERSION}"
                        $<$<BOOL:${SENDIUM_TESTS}>:SENDIUM_FAILURE_POINTS>)
add_compile_options(-Wall -Wextra -Werror -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla
                    -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings -Wpointer-arith)

# tests/hardening.sh finds these in the programs. -Wformat=2 includes -Wformat-security.
set(hardening -fstack-protector-strong -fstack-clash-protection)
if(NOT CMAKE_BUILD_TYPE STREQUAL Debug)
    # A compiler may define a level of its own, and defining it again would be an error.
    add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
    if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
        list(APPEND hardening -fcf-protection=full)
    elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
        list(APPEND hardening -mbranch-protection=standard)
    endif()
endif()
add_compile_options(${hardening})
# Optimising across files generates the code at the link.
add_link_options(${hardening} -pie LINKER:-z,relro,-z,now,-z,noexecstack,--as-needed)

find_package(PkgConfig REQUIRED)

# sendium_library(NAME SOURCES ... [PUBLIC ...] [PRIVATE ...])
#
# A static library whose headers are included as "NAME/header.h". They are reachable only through
# a link that belongs to the target, so code that includes what it does not link fails to compile.
function(sendium_library name)
    cmake_parse_arguments(PARSE_ARGV 1 library "" "" "SOURCES;PUBLIC;PRIVATE")
    set(root ${PROJECT_BINARY_DIR}/include/${name})
    file(MAKE_DIRECTORY ${root})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${name} SYMBOLIC)
    add_library(${name} STATIC ${library_SOURCES})
    set_target_properties(${name} PROPERTIES OUTPUT_NAME sendium-${name})
    target_include_directories(${name} PUBLIC ${root})
    target_link_libraries(${name} PUBLIC ${library_PUBLIC} PRIVATE ${library_PRIVATE})
endfunction()

# sendium_embed(TARGET TABLE FILE...)
#
# Defines TABLE in the target, with a `struct http_asset` for each file. Editing one of the files
# configures the build again.
function(sendium_embed target table)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
    set(rows "")
    foreach(file IN LISTS ARGN)
        cmake_path(GET file FILENAME name)
        file(READ ${file} digits HEX)
        string(REGEX REPLACE ".." "\\\\x\\0" escaped "${digits}")
        string(APPEND rows "    ASSET(\"${name}\", \"${escaped}\"),\n")
    endforeach()
    configure_file(${PROJECT_SOURCE_DIR}/libs/http/assets.c.in ${table}.c @ONLY)
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${table}.c)
endfunction()

# Adds every folder below `parent` that has a CMakeLists.txt.
function(sendium_add_folders parent)
    file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
    foreach(list IN LISTS lists)
        cmake_path(GET list PARENT_PATH folder)
        add_subdirectory(${folder})
    endforeach()
endfunction()

sendium_add_folders(libs)
sendium_add_folders(services)
add_subdirectory(deploy/package)

if(SENDIUM_TESTS)
    enable_testing()
    add_subdirectory(tests)
elseif(SENDIUM_BENCH)
    add_subdirectory(tests/bench)
endif()
