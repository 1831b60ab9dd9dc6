/* Drain and PauseProviders: an operator closes admission, or dispatch to some providers. */
#include "transitions/transitions.h"

void pause_admission(struct stages *stages, struct call *call)
{
    const struct rpc_drain_request *request = call->request;
    if (request->draining != stages->draining)
        log_info("admission is %s", request->draining ? "closed for draining" : "open again");
    stages->draining = request->draining;
}

void pause_providers(struct stages *stages, struct call *call)
{
    const struct rpc_pause_providers_request *request = call->request;
    EACH(provider, request->providers) {
        if (!provider_name_is_valid(*provider)) {
            error_set(&call->failure, ERROR_INVALID, "that is not the name of a provider");
            return;
        }
    }
    EACH(provider, request->providers)
        provider_set_paused(&stages->routed_work, provider_obtain(&stages->routed_work, *provider),
                            request->paused);
}
