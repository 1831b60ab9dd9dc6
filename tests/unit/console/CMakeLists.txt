sendium_test(console server)
