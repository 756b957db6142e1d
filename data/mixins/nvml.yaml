# NVIDIA's management library. The driver brings the real one, so builds link against a stub.
depends: [nvml]
link_only: ["${^nvml.stubs}"]
