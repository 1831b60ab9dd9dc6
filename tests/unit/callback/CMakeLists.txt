sendium_test(callback callback)
