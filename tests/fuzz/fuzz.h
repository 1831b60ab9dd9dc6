/*
 * What the fuzz targets share. A target feeds one input to a parser and states, with ENSURE, what
 * must hold of the result. The sanitizers watch the rest.
 */
#pragma once

#include "base/arena.h"
#include "base/clock.h"
#include "base/reader.h"
#include "message/envelope.h"
#include "syntax/problems.h"

#define FUZZ_NOW (20000 * DAY)

/* Each target defines it. The arena is freed afterwards. */
void fuzz(struct bytes input, struct arena *arena);

/* Up to the next NUL, or the end. */
struct bytes fuzz_take_string(struct reader *input);

/* A plain message with the id 01 01 ... 01 `number`. */
struct envelope fuzz_sample(uint8_t number);

/* The envelope is read back as it was stored. */
void fuzz_check_stored(const struct envelope *envelope);

/* Ingress admits the envelope only if it can be stored and sent. */
void fuzz_check_admission(struct envelope *envelope, struct arena *arena);

/* A file is refused if and only if there is an error, and each problem has a cause. Frees them. */
void fuzz_check_problems(struct problems *problems, bool refused);
