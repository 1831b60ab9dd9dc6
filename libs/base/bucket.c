#include "base/bucket.h"

#include "base/macros.h"

bool bucket_take(struct bucket *bucket, double rate, size_t count, int64_t now)
{
    if (rate <= 0)
        return true;
    double earned = (double)(now - bucket->counted_at) * rate / 1e6;
    bucket->spent = MAX(bucket->spent - earned, 0);
    bucket->counted_at = now;
    if (bucket->spent > MAX(MAX(rate, 1) - (double)count, 0))
        return false;
    bucket->spent += (double)count;
    return true;
}
