pkg_check_modules(libcrypto REQUIRED IMPORTED_TARGET libcrypto)

sendium_library(ingress
    SOURCES admission.c authenticator.c ingress.c refusal.c sender.c store_watch.c validator.c
            admission/batch.c admission/calls.c admission/metrics.c admission/ticket.c
            admission/turns.c admission/withdrawals.c
            http/callback_rule.c http/compose.c http/content.c http/meta_data.c http/parameters.c
            http/routes.c http/sendsms.c
            http/v1/answer.c http/v1/document.c http/v1/draft.c http/v1/key.c
            http/v1/problem.c http/v1/send.c http/v1/v1.c
            http/openapi.c http/v1/lookup.c
            smpp/bind.c smpp/certificate.c smpp/charset.c smpp/deliver.c smpp/excess.c
            smpp/gate.c smpp/lookup.c smpp/metrics.c smpp/outbox.c smpp/policy.c
            smpp/server.c smpp/submit.c smpp/times.c smpp/trace.c
    PUBLIC accounts callback json message routing rpc service smpp sms
    PRIVATE history net PkgConfig::libcrypto)
sendium_embed(ingress openapi_assets ${CMAKE_CURRENT_SOURCE_DIR}/http/openapi.json)

add_executable(sendium-ingress main.c)
target_link_libraries(sendium-ingress PRIVATE ingress)
