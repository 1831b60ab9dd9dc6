pkg_check_modules(libcrypto REQUIRED IMPORTED_TARGET libcrypto)

# A library of all the sources in one folder. Its headers, "ingress/FOLDER/...", are visible only to
# targets that link it, so a call that goes up or to another dialect does not compile.
function(ingress_layer name folder)
    cmake_parse_arguments(PARSE_ARGV 2 layer "" "" "PUBLIC;PRIVATE")
    set(root ${PROJECT_BINARY_DIR}/include/${name})
    cmake_path(GET folder PARENT_PATH parent)
    file(MAKE_DIRECTORY ${root}/ingress/${parent})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${root}/ingress/${folder} SYMBOLIC)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
    add_library(${name} STATIC ${sources})
    target_include_directories(${name} PUBLIC ${root})
    target_link_libraries(${name} PUBLIC ${layer_PUBLIC} PRIVATE ${layer_PRIVATE})
endfunction()

ingress_layer(ingress-admission admission PUBLIC accounts callback config message observe rpc sms)
ingress_layer(ingress-dialect http/dialect PUBLIC ingress-admission service)

ingress_layer(ingress-sendsms http/sendsms PUBLIC ingress-dialect PRIVATE smpp)
ingress_layer(ingress-v1 http/v1 PUBLIC ingress-dialect json PRIVATE history PkgConfig::libcrypto)
ingress_layer(ingress-smpp smpp
    PUBLIC ingress-admission routing smpp-socket PRIVATE net PkgConfig::libcrypto)

sendium_library(ingress SOURCES http/port.c ingress.c PUBLIC ingress-sendsms ingress-v1 ingress-smpp)
sendium_embed(ingress openapi_assets ${CMAKE_CURRENT_SOURCE_DIR}/http/openapi.json)

add_executable(sendium-ingress main.c)
target_link_libraries(sendium-ingress PRIVATE ingress)
