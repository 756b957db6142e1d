#include "device/gpu.h"

const Gpu *refcollPrivateGpu(void)
{
    return NULL;
}
