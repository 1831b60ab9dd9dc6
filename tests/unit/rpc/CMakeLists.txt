sendium_test(rpc rpc)
set_tests_properties(rpc PROPERTIES LABELS threads)
