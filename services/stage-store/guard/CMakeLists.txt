sendium_library(guard SOURCES durable_store.c guard.c layout.c marker.c PUBLIC coordinator)
