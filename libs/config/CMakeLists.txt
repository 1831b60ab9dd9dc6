pkg_check_modules(config_needs REQUIRED IMPORTED_TARGET libcrypto libpcre2-8 libxcrypt yaml-0.1)

sendium_library(config
    SOURCES callback_secret.c
            cidr.c config.c config_file.c credentials.c credentials_file.c data_directory.c
            instance.c instance_types.c key.c
            instance_copy.c password.c ports.c problems.c profile.c properties.c provider_values.c
            restriction.c server_instance.c settings.c source.c text_file.c unread.c values.c
            yaml_tree.c
    PUBLIC base
    PRIVATE sms PkgConfig::config_needs)
