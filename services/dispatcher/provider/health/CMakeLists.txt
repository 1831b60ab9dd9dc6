sendium_library(health SOURCES breaker.c jam.c reputations.c triage.c PUBLIC base message)
