#include "ingress/smpp/certificate.h"

#include "base/file.h"
#include "base/log.h"

static uint64_t fingerprint_of(const struct certificate *certificate)
{
    return file_fingerprint(certificate->key_path, file_fingerprint(certificate->path, 0));
}

static bool read_files(struct certificate *certificate, struct error *error)
{
    uint64_t fingerprint = fingerprint_of(certificate);
    struct smpp_tls *tls = smpp_tls_server(certificate->path, certificate->key_path, error);
    if (tls != NULL || error->kind == ERROR_INVALID)
        certificate->fingerprint = fingerprint;
    if (tls == NULL)
        return false;
    smpp_tls_free(certificate->tls);
    certificate->tls = tls;
    return true;
}

bool certificate_load(struct certificate *certificate, const char *path, const char *key_path,
                      struct error *error)
{
    *certificate = (struct certificate){.path = path, .key_path = key_path};
    return read_files(certificate, error);
}

void certificate_free(struct certificate *certificate)
{
    smpp_tls_free(certificate->tls);
    *certificate = (struct certificate){0};
}

void certificate_refresh(struct certificate *certificate)
{
    if (fingerprint_of(certificate) == certificate->fingerprint)
        return;
    struct error error;
    if (read_files(certificate, &error))
        log_info("the TLS certificate in %s was read again", certificate->path);
    else
        log_warning("the old TLS certificate stays: %s", error.text);
}
