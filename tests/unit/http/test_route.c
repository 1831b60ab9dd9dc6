#include "http/route.h"

#include <criterion/criterion.h>

static const struct http_route routes[] = {
    {"POST", "/things", NULL},
    {"GET", "/things/*", NULL},
    {"DELETE", "/things/*", NULL},
    {NULL, "/things/**", NULL},
    {0},
};

static const struct http_route *find(const char *method, const char *path, const char *wildcard)
{
    struct http_request request = {.method = method, .path = path};
    const struct http_route *route = http_route_find(routes, &request);
    cr_assert(route == NULL || bytes_is(request.wildcard, wildcard));
    return route;
}

Test(route, a_plain_path_matches_only_itself_and_its_method)
{
    cr_assert_eq(find("POST", "/things", ""), &routes[0]);
    cr_assert_null(find("GET", "/things", ""));
    cr_assert_null(find("POST", "/thing", ""));
    cr_assert_null(find("POST", "/thingsx", ""));
}

Test(route, one_star_is_one_segment_and_two_are_anything)
{
    cr_assert_eq(find("DELETE", "/things/7", "7"), &routes[2]);
    cr_assert_eq(find("GET", "/things/", ""), &routes[3]);
    cr_assert_eq(find("GET", "/things/7/8", "7/8"), &routes[3]);
    cr_assert_eq(find("PUT", "/things/7", "7"), &routes[3]);
}

Test(route, the_methods_of_a_path_are_those_that_its_routes_name)
{
    struct arena arena = {0};
    struct http_request request = {.method = "PUT", .path = "/things/7", .arena = &arena};
    cr_assert_str_eq(http_route_methods(routes, &request), "GET, DELETE");
    request.path = "/things/7/8";
    cr_assert_null(http_route_methods(routes, &request));
    arena_free(&arena);
}
