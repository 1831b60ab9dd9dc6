/* A client and the instance that it has reached, as the code that serves its requests sees them. */
#pragma once

#include "accounts/credentials.h"
#include "ingress/smpp/policy.h"
#include "smpp-socket/listener.h"

/* An smppserver of the configuration. It keeps its counters through reloads. */
struct smpp_instance {
    struct smpp_instance *prev, *next;
    struct smpp_policy policy;
    bool retired; /* it has no ports, and ends with its last bind */
    struct smpp_bind *binds;

    uint64_t refused_binds;
    uint64_t accepted_submissions;
    uint64_t refused_submissions;
    uint64_t delivered_receipts;
    uint64_t failed_receipts;
};

struct smpp_client {
    struct smpp_instance *instance; /* a reload may change it; NULL once the client is dropped */
    struct smpp_connection *connection;
    struct credential credential; /* a copy, as its answers outlive the removal of its login */
    bool takes_tlvs;
};
