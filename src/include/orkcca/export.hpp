#pragma once

#if defined(_WIN32) && defined(ORKCCA_SHARED) && defined(ORKCCA_BUILDING)
#define ORKCCA_API __declspec(dllexport)
#elif defined(_WIN32) && defined(ORKCCA_SHARED)
#define ORKCCA_API __declspec(dllimport)
#elif defined(ORKCCA_SHARED)
#define ORKCCA_API __attribute__((visibility("default")))
#else
#define ORKCCA_API
#endif
