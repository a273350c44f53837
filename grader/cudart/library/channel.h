// The program's end of the channel to the device process. src/channel.rs is the other end.
//
// A call goes over as words. The device process then gives orders, each of which is answered, until it returns a status.
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>
#ifdef __APPLE__
extern char** environ;
#else
#include <link.h>
#endif

#include <initializer_list>

namespace {

constexpr int STATUS_NOT_INITIALIZED = 3, STATUS_UNLOADING = 4, EXIT_MACHINE = 3;
// Where the device process finds its end.
constexpr int DEVICE_DESCRIPTOR = 3;

struct Word {
  uint64_t bits;
  template <class T> Word(T value) : bits((uint64_t)value) {}
};

// Return addresses, innermost first. The device process turns them into lines, if it has something to report.
struct Stack {
  uint64_t frames[20];
};

struct Message {
  char operation[24];  // empty in the answer to an order
  char name[64];
  uint64_t thread;
  uint64_t words[32];
  Stack stack;
};

struct Order {
  enum Kind : uint64_t { Return, Exit, Copy, Store, Map, Unmap, Protect, Probe, Print, CallBack, MapPart, Release } kind;
  uint64_t a, b, c, d;
};

// What the compiler's constructors have registered. It is sent ahead of the next call.
struct Registration {
  Message message;
  Registration* next;
};

pthread_mutex_t lock;
int channel = -1;
pid_t device_process;
bool greeted;
// If it is not 0, every call returns it.
int refusal;
Registration *unsent, **unsent_end = &unsent;
uint64_t threads_seen;
thread_local uint64_t this_thread;

[[noreturn]] void give_up(const char* reason) {
  fflush(stdout);
  fprintf(stderr, "error: %s\n", reason);
  _exit(EXIT_MACHINE);
}

Stack current_stack(int skipped = 0) {
  struct Walk {
    Stack stack;
    int count;
  } walk = {{}, skipped};
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* state) {
        Walk& walk = *(Walk*)state;
        walk.stack.frames[walk.count++] = _Unwind_GetIP(context);
        return walk.count * sizeof(uint64_t) < sizeof(Stack) ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &walk);
  return walk.stack;
}

Message message_of(const char* operation, const char* name, std::initializer_list<Word> words) {
  Message message = {};
  strncpy(message.operation, operation, sizeof message.operation - 1);
  strncpy(message.name, name, sizeof message.name - 1);
  if (!this_thread) this_thread = __atomic_add_fetch(&threads_seen, 1, __ATOMIC_RELAXED);
  message.thread = this_thread;
  uint64_t* next = message.words;
  for (Word word : words) *next++ = word.bits;
  return message;
}

// Moves all the bytes with `step`, which is given how many have been moved.
template <class Step> void transfer(size_t bytes, Step step) {
  for (size_t done = 0; done < bytes;) {
    ssize_t count = step(done);
    if (count > 0) done += count;
    else if (count == 0 || errno != EINTR) give_up("parlab's simulator has ended; the machine may be out of memory");
  }
}

void send_message(const Message& message) {
  transfer(sizeof message, [&](size_t done) { return send(channel, (char*)&message + done, sizeof message - done, MSG_NOSIGNAL); });
}

// An order to map memory brings its file along.
Order receive_order(int* file) {
  Order order;
  transfer(sizeof order, [&](size_t done) {
    alignas(cmsghdr) char control[64];
    iovec part = {(char*)&order + done, sizeof order - done};
    msghdr header = {};
    header.msg_iov = &part, header.msg_iovlen = 1, header.msg_control = control, header.msg_controllen = sizeof control;
    ssize_t count = recvmsg(channel, &header, 0);
    if (count > 0 && CMSG_FIRSTHDR(&header)) memcpy(file, CMSG_DATA(CMSG_FIRSTHDR(&header)), sizeof *file);
    return count;
  });
  return order;
}

// Waits for the device process, so that its report is complete and it does not outlive the program.
void hang_up() {
  close(channel);
  refusal = STATUS_UNLOADING;
  while (device_process && waitpid(device_process, nullptr, 0) < 0 && errno == EINTR) {}
}

uint64_t obey(const Order& order, int file) {
  void* address = (void*)order.a;
  switch (order.kind) {
    case Order::Exit:
      fflush(nullptr);
      hang_up();
      _exit(order.a);
    case Order::Copy: return (uint64_t)memmove(address, (void*)order.b, order.c);
    case Order::Store: return (uint64_t)memcpy(address, &order.b, order.c);
    case Order::Map:
      address = mmap(nullptr, order.a, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
      close(file);
      return address == MAP_FAILED ? 0 : (uint64_t)address;
    // The addresses stay taken, so that a later use of them is recognised.
    case Order::Unmap: return (uint64_t)mmap(address, order.b, PROT_NONE, MAP_PRIVATE | MAP_ANON | MAP_FIXED, -1, 0);
    case Order::Protect: return mprotect(address, order.b, order.c);
    case Order::Probe: return msync(address, 1, MS_ASYNC) == 0;
    case Order::Print: return fwrite(address, 1, order.b, stdout);
    case Order::CallBack: return ((void (*)(uint64_t, uint64_t, uint64_t))order.a)(order.b, order.c, order.d), 0;
    // A lab's solution may map no file but the one that holds its arrays.
    case Order::MapPart:
      address = mmap(address, order.b, PROT_READ | PROT_WRITE, MAP_SHARED, order.d, order.c);
      return address == MAP_FAILED ? 0 : (uint64_t)address;
    case Order::Release: return munmap(address, order.b);
    default: give_up("this program was built by another version of parlab; build it again");
  }
}

int converse(const Message& message) {
  send_message(message);
  for (;;) {
    int file = -1;
    Order order = receive_order(&file);
    if (order.kind == Order::Return) return order.a;
    send_message(message_of("", "", {obey(order, file)}));
  }
}

// A program that runs by itself starts its own device process: the parlab that built it, or else the one on the PATH.
void start_device_process() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) give_up("cannot make a channel to parlab's simulator");
  int far_end = fcntl(ends[1], F_DUPFD_CLOEXEC, DEVICE_DESCRIPTOR + 1);
  close(ends[1]);
  fcntl(channel = ends[0], F_SETFD, FD_CLOEXEC);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, far_end, DEVICE_DESCRIPTOR);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  char* arguments[] = {(char*)"parlab", (char*)PARLAB_COMMAND, nullptr};
  if (posix_spawn(&device_process, PARLAB_PATH, &actions, nullptr, arguments, environ) &&
      posix_spawnp(&device_process, "parlab", &actions, nullptr, arguments, environ))
    give_up("this program runs its kernels on parlab's simulator, and cannot find `parlab`; put it on the PATH");
  posix_spawn_file_actions_destroy(&actions);
  close(far_end);
}

// Says which file this library is part of, and where that is loaded.
void greet() {
  Dl_info about;
#ifdef __APPLE__
  dladdr((void*)greet, &about);
  const char* file = about.dli_fname;
  void* base = about.dli_fbase;
#else
  link_map* map;
  dladdr1((void*)greet, &about, (void**)&map, RTLD_DL_LINKMAP);
  const char* file = *map->l_name ? map->l_name : "/proc/self/exe";
  uint64_t base = map->l_addr;
#endif
  static char path[4096];
  if (!realpath(file, path)) *path = 0;
  converse(message_of("hello", "", {PARLAB_PROTOCOL, path, strlen(path), base}));
}

int deliver(const Message& message) {
  pthread_mutex_lock(&lock);
  int saved = errno, status = refusal;
  if (!status) {
    if (channel < 0) start_device_process();
    if (!greeted) greeted = true, greet();
    while (Registration* first = unsent) {
      if (!(unsent = first->next)) unsent_end = &unsent;
      converse(first->message);
    }
    status = converse(message);
  }
  errno = saved;
  pthread_mutex_unlock(&lock);
  return status;
}

void register_later(const char* operation, std::initializer_list<Word> words) {
  Registration* registration = (Registration*)malloc(sizeof *registration);
  *registration = {message_of(operation, "", words), nullptr};
  *unsent_end = registration;
  unsent_end = &registration->next;
}

}  // namespace
