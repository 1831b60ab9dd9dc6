/* What the stage-store last said of itself, kept current by a long poll. */
#pragma once

#include "config/profile.h"
#include "observe/health.h"
#include "rpc/client.h"

struct store_watch;

/* `configured` names the backends until the store has told its own. */
struct store_watch *store_watch_create(struct rpc_client *store, const struct profile *configured);

/* Call it before the store's client goes. Takes NULL. */
void store_watch_destroy(struct store_watch *watch);

/* The store's two checks. Both are down while it does not answer. */
void store_watch_add_checks(const struct store_watch *watch, struct health *health);

/* One check, which is up while the store answers, whatever it says. */
void store_watch_add_contact(const struct store_watch *watch, struct health *health);

bool store_watch_any_provider_bound(const struct store_watch *watch);
