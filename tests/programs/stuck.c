/* Native locks, the dynamic loader's locks and critical regions, for Stuck.java. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <jni.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

enum { MUTEX, RWLOCK, STREAM, ROBUST, INHERITING, READ_HALF, SEMAPHORE };

union lock {
    pthread_mutex_t mutex;
    pthread_rwlock_t rwlock;
    sem_t semaphore;
    FILE *stream;
};

static union lock locks[1024];
static int lock_count;

JNIEXPORT jlong Java_Stuck_newLock(JNIEnv *env, jclass class, jint kind)
{
    union lock *lock = &locks[lock_count];
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    if (kind == ROBUST)
        pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    if (kind == INHERITING)
        pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    if (kind == STREAM)
        lock->stream = fopen("/dev/null", "w");
    else if (kind == RWLOCK)
        pthread_rwlock_init(&lock->rwlock, NULL);
    else if (kind == SEMAPHORE)
        sem_init(&lock->semaphore, 0, 0);
    else
        pthread_mutex_init(&lock->mutex, &attributes);
    return lock_count++;
}

JNIEXPORT void Java_Stuck_lock(JNIEnv *env, jclass class, jint kind, jlong number)
{
    union lock *lock = &locks[number];
    if (kind == STREAM)
        flockfile(lock->stream);
    else if (kind == RWLOCK)
        pthread_rwlock_wrlock(&lock->rwlock);
    else if (kind == READ_HALF)
        pthread_rwlock_rdlock(&lock->rwlock);
    else if (kind == SEMAPHORE)
        sem_wait(&lock->semaphore);
    else
        pthread_mutex_lock(&lock->mutex);
}

static sem_t scanning;

static int open_meanwhile(struct dl_phdr_info *info, size_t size, void *data)
{
    sem_post(&scanning);
    sleep(1);
    dlopen("libc.so.6", RTLD_LAZY);
    return 1;
}

static void *open_library(void *unused)
{
    pthread_setname_np(pthread_self(), "opener");
    sem_wait(&scanning);
    return dlopen("libresolv.so.2", RTLD_LAZY);
}

/* Each of two threads takes one of the loader's locks, and wants the other. */
JNIEXPORT void Java_Stuck_crossLoaderLocks(JNIEnv *env, jclass class)
{
    pthread_t thread;
    sem_init(&scanning, 0, 0);
    pthread_create(&thread, NULL, open_library, NULL);
    dl_iterate_phdr(open_meanwhile, NULL);
}

JNIEXPORT void Java_Stuck_holdCritical(JNIEnv *env, jclass class, jbyteArray array, jint micros)
{
    void *bytes = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    usleep(micros);
    (*env)->ReleasePrimitiveArrayCritical(env, array, bytes, 0);
}
