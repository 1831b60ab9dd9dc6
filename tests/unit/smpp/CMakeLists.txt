sendium_test(smpp smpp-socket crypto)
set_tests_properties(smpp PROPERTIES LABELS threads)
