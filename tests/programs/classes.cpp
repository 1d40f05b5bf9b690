/* C++ values for Generated.java. It is compiled twice, and only one unit defines Shape's functions.
 */
#include <pthread.h>
#include <string>
#include <unistd.h>

namespace ours
{
struct Shape {
    virtual ~Shape();
    int sides = 4;
};
} // namespace ours

#ifdef DEFINITIONS
/* The same name in another scope, and met first. */
struct Shape {
    long wrong = -1;
} namesake;

ours::Shape::~Shape() = default;
#else
struct Holder {
    int &number;
};

static volatile bool resting;

static void rest(const std::string &name, int &count, int *&cursor, int (&row)[3], int &dangling)
{
    ours::Shape shapes[2], *shape = shapes;
    shapes[1].sides = 6;
    std::string empty, binary("a\0b", 3);
    Holder holder{count};
    for (resting = true;;)
        pause();
}

static void *start(void *)
{
    std::string name = "longer than a string's own buffer";
    int count = 42, row[] = {7, 8, 9}, *cursor = row, *wild = reinterpret_cast<int *>(16);
    rest(name, count, cursor, row, *wild);
    return nullptr;
}

extern "C" void Java_Generated_start()
{
    pthread_t thread;
    pthread_create(&thread, nullptr, start, nullptr);
    while (!resting)
        usleep(1000);
}
#endif
