#include "http/route.h"

static bool matches(const char *pattern, const char *path, struct bytes *wildcard)
{
    size_t fixed = strcspn(pattern, "*");
    if (strncmp(pattern, path, fixed) != 0)
        return false;
    const char *stars = pattern + fixed, *rest = path + fixed;
    *wildcard = bytes_of(rest);
    if (*stars == '\0')
        return *rest == '\0';
    return strcmp(stars, "**") == 0 || (*rest != '\0' && strchr(rest, '/') == NULL);
}

const struct http_route *http_route_find(const struct http_route *routes,
                                         struct http_request *request)
{
    for (const struct http_route *route = routes; route->path != NULL; route++) {
        if (matches(route->path, request->path, &request->wildcard) &&
            (route->method == NULL || strcmp(route->method, request->method) == 0))
            return route;
    }
    return NULL;
}

bool http_route_follow(const struct http_route *routes, void *context, struct http_request *request)
{
    const struct http_route *route = http_route_find(routes, request);
    if (route != NULL)
        route->handler(context, request);
    return route != NULL;
}

const char *http_route_methods(const struct http_route *routes, const struct http_request *request)
{
    const char *methods = NULL;
    struct bytes wildcard;
    for (const struct http_route *route = routes; route->path != NULL; route++) {
        if (route->method != NULL && matches(route->path, request->path, &wildcard))
            methods = methods ? arena_format(request->arena, "%s, %s", methods, route->method)
                              : route->method;
    }
    return methods;
}
