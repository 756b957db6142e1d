"""A stand-in for NVIDIA's driver, on a machine that has none."""

from harness import output_of

# These stand for a driver with one GPU, which the environment describes.
NVML = """
#include <stdlib.h>
#include <string.h>
int nvmlInit_v2(void) { return 0; }
int nvmlShutdown(void) { return 0; }
int nvmlDeviceGetCount_v2(unsigned *count) { *count = !!atoi(getenv("GPU")); return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned i, long *device) { *device = i; return 0; }
int nvmlDeviceGetCudaComputeCapability(long device, int *major, int *minor)
{ *major = atoi(getenv("GPU")) / 10; *minor = atoi(getenv("GPU")) % 10; return 0; }
int nvmlSystemGetDriverVersion(char *text, unsigned n) { strcpy(text, getenv("DRIVER")); return 0; }
int cuDriverGetVersion(int *version) { *version = atoi(getenv("SERVES")); return 0; }
"""


def mock_driver(hpcpkg):
    """Returns a function that gives the variables for a node with such a GPU and driver."""
    directory = hpcpkg.directory / "driver"
    directory.mkdir()
    output_of("cc", "-shared", "-fPIC", "-xc", "-", "-o", directory / "libcuda.so.1", input=NVML)
    (directory / "libnvidia-ml.so.1").symlink_to("libcuda.so.1")
    return lambda gpu=90, driver="580.1", serves=0: {
        "LD_LIBRARY_PATH": str(directory),
        "GPU": str(gpu),
        "DRIVER": driver,
        "SERVES": str(serves),
    }
