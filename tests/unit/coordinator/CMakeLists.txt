sendium_test(coordinator coordinator stages)
