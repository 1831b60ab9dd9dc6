#include "command/report.h"

#include "base/error.h"

#include <stdio.h>

void report_print(json_t *report)
{
    ENSURE(report != NULL);
    /* command_main notices a failed write. */
    (void)json_dumpf(report, stdout, JSON_COMPACT);
    putchar('\n');
    json_decref(report);
}
