# What smsg.properties means: the settings and the instances.
sendium_library(config
    SOURCES config.c config_file.c data_directory.c instance.c instance_copy.c instance_types.c
            lookup.c ports.c profile.c provider_values.c server_instance.c settings.c unread.c
    PUBLIC syntax
    PRIVATE sms)
