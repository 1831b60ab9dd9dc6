sendium_test(operator operator)
