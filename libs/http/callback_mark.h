/*
 * The header on every call to a URL that a login named. Our own servers refuse a request that has
 * it, so such a call does nothing even if it comes back by a way that no address shows: through a
 * proxy, a translated port, or the name of a service on another host.
 */
#pragma once

#define HTTP_CALLBACK_MARK "Sendium-Callback"
#define HTTP_CALLBACK_MARK_LINE HTTP_CALLBACK_MARK ": 1"
