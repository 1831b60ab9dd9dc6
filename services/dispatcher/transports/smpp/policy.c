#include "smpp-transport/policy.h"

static bool is_congestion(uint32_t status)
{
    return status == SMPP_RTHROTTLED || status == SMPP_RMSGQFUL;
}

static bool is_passing(uint32_t status)
{
    return status == SMPP_RSYSERR || status == SMPP_RX_T_APPN || status == SMPP_RSERTYPUNAVAIL;
}

static enum remedy remedy_for(const struct provider_settings *settings, uint32_t status)
{
    if (integer_list_contains(settings->retry_statuses, status))
        return REMEDY_RETRY;
    if (integer_list_contains(settings->reroute_statuses, status))
        return REMEDY_REROUTE;
    if (integer_list_contains(settings->fail_statuses, status))
        return REMEDY_FAIL;
    if (is_congestion(status) || status == SMPP_RINVBNDSTS)
        return REMEDY_RETRY;

    switch (settings->default_action) {
    case STATUS_ACTION_RETRY_WORKER:
        return REMEDY_RETRY;
    case STATUS_ACTION_RETRY_ROUTER:
        return REMEDY_REROUTE;
    case STATUS_ACTION_FAIL:
        return REMEDY_FAIL;
    case STATUS_ACTION_UNSET:
        break;
    }
    return is_passing(status) ? REMEDY_RETRY : REMEDY_FAIL;
}

struct refusal policy_read(const struct provider_settings *settings, uint32_t status)
{
    return (struct refusal){
        .status = status,
        .reason = smpp_status_meaning(status),
        .remedy = remedy_for(settings, status),
        .congestion = is_congestion(status),
        .counts = status != SMPP_RTHROTTLED && status != SMPP_RINVBNDSTS,
    };
}
