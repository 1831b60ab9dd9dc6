#include "console/console.h"

#include "console/assets.h"
#include "console/message.h"
#include "console/overview.h"
#include "console/reply.h"

static const char *content_type_of(const struct http_asset *asset)
{
    static const struct {
        const char *extension;
        const char *type;
    } types[] = {
        {".css", "text/css; charset=utf-8"},
        {".html", "text/html; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (bytes_ends_with(bytes_of(asset->name), bytes_of(types[i].extension)))
            return types[i].type;
    }
    return HTTP_TEXT;
}

static void answer_file(void *store, struct http_request *request)
{
    (void)store;
    struct bytes name = strcmp(request->path, "/") == 0 ? BYTES("index.html") : request->wildcard;
    for (const struct http_asset *asset = console_assets; asset->name != NULL; asset++) {
        if (bytes_is(name, asset->name)) {
            reply_bytes(request, 200, content_type_of(asset), asset->content);
            return;
        }
    }
    http_respond_text(request, 404, "Not found; the console is at /");
}

static void answer_overview(void *store, struct http_request *request)
{
    reply_json(request, 200, overview_of(store));
}

static void answer_message(void *store, struct http_request *request)
{
    message_look_up(store, request, request->wildcard);
}

static void refuse_method(void *store, struct http_request *request)
{
    (void)store;
    http_respond(request, &(struct http_response){.status = 405,
                                                  .body = BYTES("The console is read-only"),
                                                  .headers = {{"Allow", "GET"}}});
}

const struct http_route console_routes[] = {
    {"GET", "/", answer_file},
    {"GET", "/console/overview", answer_overview},
    {"GET", "/console/messages/**", answer_message},
    {"GET", "/console/**", answer_file},
    {NULL, "/", refuse_method},
    {NULL, "/console/**", refuse_method},
    {0},
};
