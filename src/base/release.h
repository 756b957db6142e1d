#pragma once

#define HPCPKG_VERSION "0.1.0"
