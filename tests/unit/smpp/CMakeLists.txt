sendium_test(smpp smpp crypto)
set_tests_properties(smpp PROPERTIES LABELS threads)
