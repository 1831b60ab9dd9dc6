sendium_test(webhooks webhooks)
set_tests_properties(webhooks PROPERTIES LABELS threads)
