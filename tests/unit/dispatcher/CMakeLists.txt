sendium_test(dispatcher provider smpp-transport)
