// Stands before the C library's allocator, threads and locks, and counts this thread's calls.
#include <dlfcn.h>
#include <pthread.h>

#include <cstddef>

thread_local long forbidden_calls = 0;

#define COUNTED(Result, name, parameters, arguments)                                   \
  extern "C" Result name parameters {                                                  \
    static Result(*next) parameters = nullptr;                                         \
    if (!next) next = reinterpret_cast<Result(*) parameters>(dlsym(RTLD_NEXT, #name)); \
    ++forbidden_calls;                                                                 \
    return next arguments;                                                             \
  }

using std::size_t;
COUNTED(void*, malloc, (size_t size), (size))
COUNTED(void*, calloc, (size_t count, size_t size), (count, size))
COUNTED(void*, realloc, (void* old, size_t size), (old, size))
COUNTED(void*, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
COUNTED(int, posix_memalign, (void** out, size_t alignment, size_t size), (out, alignment, size))
COUNTED(int, pthread_mutex_lock, (pthread_mutex_t * mutex), (mutex))
COUNTED(int, pthread_once, (pthread_once_t * once, void (*run)()), (once, run))
COUNTED(int, pthread_create,
        (pthread_t * thread, const pthread_attr_t* kind, void* (*run)(void*), void* given),
        (thread, kind, run, given))
