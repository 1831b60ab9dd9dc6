#include "simulator/options.h"

#include "base/clock.h"
#include "smpp/protocol.h"

enum {
    OPTION_HOST,
    OPTION_PORT,
    OPTION_SYSTEM_ID,
    OPTION_PASSWORD,
    OPTION_TLS_CERT,
    OPTION_TLS_KEY,
    OPTION_DELAY,
    OPTION_RECEIPT_DELAY,
    OPTION_RATE,
    OPTION_REJECT,
    OPTION_REJECT_STATUS,
    OPTION_UNDELIVERED,
};

const struct command simulator_command = {
    .summary = "An SMSC for demos and trials. It accepts messages over SMPP 3.4, delivers none,\n"
               "and returns the receipts that were asked for",
    .notes = "It does not read the configuration. Example:\n"
             "  sendium simulator --rate 50 --receipt-delay 2000 --undelivered 5",
    .options =
        {
            [OPTION_HOST] = {"host", "HOST", .help = "address to listen on (127.0.0.1)"},
            [OPTION_PORT] = {"port", "PORT", .help = "port to listen on (2775; 0 picks one)"},
            [OPTION_SYSTEM_ID] = {"system-id", "NAME", .help = "accept only this login"},
            [OPTION_PASSWORD] = {"password", "TEXT", .help = "accept only this password"},
            [OPTION_TLS_CERT] = {"tls-cert", "FILE", .help = "speak TLS with this PEM certificate"},
            [OPTION_TLS_KEY] = {"tls-key", "FILE", .help = "the certificate's PEM key"},
            [OPTION_DELAY] = {"delay", "MS", .help = "wait before answering a message (0)"},
            [OPTION_RECEIPT_DELAY] = {"receipt-delay", "MS",
                                      .help = "wait from answer to receipt (0)"},
            [OPTION_RATE] = {"rate", "N", .help = "throttle a bind past N messages a second"},
            [OPTION_REJECT] = {"reject", "PERCENT", .help = "refuse this share of messages (0)"},
            [OPTION_REJECT_STATUS] = {"reject-status", "N", .help = "with this status (0x45)"},
            [OPTION_UNDELIVERED] = {"undelivered", "PERCENT",
                                    .help = "report UNDELIV for this share (0)"},
        },
};

bool simulator_options_read(const struct invocation *invocation, struct simulator_options *options,
                            struct error *error)
{
    const char *const *values = invocation->values;
    *options = (struct simulator_options){
        .host = values[OPTION_HOST] ? values[OPTION_HOST] : "127.0.0.1",
        .port = 2775,
        .system_id = values[OPTION_SYSTEM_ID],
        .password = values[OPTION_PASSWORD],
        .tls_certificate = values[OPTION_TLS_CERT],
        .tls_key = values[OPTION_TLS_KEY],
        .reject_status = SMPP_RSUBMITFAIL,
    };
    if ((options->tls_certificate == NULL) != (options->tls_key == NULL))
        return FAIL(error, ERROR_INVALID, "--tls-cert and --tls-key go together");
    return command_number(invocation, OPTION_PORT, 0, UINT16_MAX, &options->port, error) &&
           command_number(invocation, OPTION_DELAY, 0, DAY, &options->delay, error) &&
           command_number(invocation, OPTION_RECEIPT_DELAY, 0, DAY, &options->receipt_delay,
                          error) &&
           command_number(invocation, OPTION_RATE, 0, INT32_MAX, &options->rate, error) &&
           command_number(invocation, OPTION_REJECT, 0, 100, &options->reject_percent, error) &&
           command_number(invocation, OPTION_REJECT_STATUS, 1, UINT32_MAX, &options->reject_status,
                          error) &&
           command_number(invocation, OPTION_UNDELIVERED, 0, 100, &options->undelivered_percent,
                          error);
}
