/* Bounds on YAML and JSON input, far above real use. */
#pragma once

enum {
    DOC_MAX_DEPTH = 100,
    YAML_MAX_BYTES = 16 << 20,
    YAML_MAX_VALUES = 2000000, /* with each alias counted as all that it stands for */
    YAML_MAX_TEXT = 64 << 20,  /* likewise */
    JSON_MAX_BYTES = 256 << 20,
    JSON_MAX_VALUES = 10000000,
};
