/* submit_sm and data_sm: from the PDU to an admission, and from its result to the response. */
#pragma once

#include "base/bucket.h"
#include "ingress/admission/admission.h"
#include "ingress/smpp/client.h"

/* One client's submissions. When the client goes, call admission_forget with it. */
struct smpp_submitter {
    struct smpp_client *client;
    struct admission *admission;
    struct arena *scratch; /* shared with other clients, and reset after each submission */
    double most_rate;      /* 0: no limit */
    struct bucket bucket;
};

/* Answers a refusal at once, and anything else when the store has committed it or cannot. */
void smpp_submit(struct smpp_submitter *submitter, const struct smpp_pdu *request);
