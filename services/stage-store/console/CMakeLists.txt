sendium_library(console SOURCES console.c message.c overview.c reply.c
                PUBLIC server PRIVATE command history json)

file(GLOB files CONFIGURE_DEPENDS page/*.css page/*.html page/*.js page/*.svg)
sendium_embed(console console_assets ${files})
