sendium_test(http http-server)
