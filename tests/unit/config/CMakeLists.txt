sendium_test(config accounts config)
