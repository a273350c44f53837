// The program's start and its end: by exit, by a crash, or by touching a page that the device process has closed.
#pragma once

#include <signal.h>
#ifdef __APPLE__
#include <sys/ucontext.h>
#else
#include <ucontext.h>
#endif

#include "channel.h"

namespace {

uint64_t stack_base;

// The registers at a fault. On x86-64 the system does not tell a device address, so one of `general` must.
struct Registers {
  uint64_t instruction, stack, general[15];
  bool lacks_address;
};

Registers registers_of(const siginfo_t* about, const ucontext_t* context) {
  Registers registers = {};
  (void)about, (void)context;
#if defined(__linux__) && defined(__x86_64__)
  const greg_t* all = context->uc_mcontext.gregs;
  registers.instruction = all[REG_RIP], registers.stack = all[REG_RSP];
  memcpy(registers.general, all + REG_R8, sizeof registers.general);
  registers.lacks_address = about->si_code == SI_KERNEL;
#elif defined(__linux__) && defined(__aarch64__)
  registers.instruction = context->uc_mcontext.pc, registers.stack = context->uc_mcontext.sp;
#elif defined(__APPLE__) && defined(__x86_64__)
  registers.instruction = context->uc_mcontext->__ss.__rip, registers.stack = context->uc_mcontext->__ss.__rsp;
  memcpy(registers.general, &context->uc_mcontext->__ss, sizeof registers.general);
  registers.lacks_address = !about->si_addr;
#elif defined(__APPLE__) && defined(__aarch64__)
  registers.instruction = context->uc_mcontext->__ss.__pc, registers.stack = context->uc_mcontext->__ss.__sp;
#endif
  return registers;
}

void on_fault(int number, siginfo_t* about, void* context) {
  Registers registers = registers_of(about, (ucontext_t*)context);
  uint64_t address = (uint64_t)about->si_addr;
  bool is_in_stack = registers.stack && address < stack_base && address + 65536 > registers.stack;
  Message message = message_of("fault", "", {number, address, registers.lacks_address, is_in_stack});
  memcpy(message.words + 4, registers.general, sizeof registers.general);
  message.stack = current_stack(1);
  // Like a return address, it is taken to lie just after its instruction.
  message.stack.frames[0] = registers.instruction + 1;
  if (deliver(message) == 0) return;
  fflush(stdout);
  if (!refusal) hang_up();
  signal(number, SIG_DFL);
  raise(number);
}

void on_leaving(int status, void*) {
  if (!greeted || refusal) return;
  fflush(stdout);
  pthread_mutex_lock(&lock);
  deliver(message_of("exit", "", {status}));
  hang_up();
  pthread_mutex_unlock(&lock);
}

void make_lock() {
  pthread_mutexattr_t recursive;
  pthread_mutexattr_init(&recursive);
  pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
  pthread_mutex_init(&lock, &recursive);
}

// As with NVIDIA's runtime, a child can use CUDA only if its parent had not begun to.
void after_fork() {
  make_lock();
  if (channel >= 0) close(channel);
  channel = -1;
  if (greeted) refusal = STATUS_NOT_INITIALIZED;
}

// It runs before the program's own constructors, so its exit handler runs after their destructors.
__attribute__((constructor(101))) void on_start() {
  stack_base = (uint64_t)__builtin_frame_address(0);
  make_lock();
  pthread_atfork(nullptr, nullptr, after_fork);
  if (const char* inherited = getenv(PARLAB_CHANNEL_VARIABLE)) {
    fcntl(channel = atoi(inherited), F_SETFD, FD_CLOEXEC);
    unsetenv(PARLAB_CHANNEL_VARIABLE);
  }
  static char spare_stack[1 << 17];
  stack_t spare = {};
  spare.ss_sp = spare_stack, spare.ss_size = sizeof spare_stack;
  sigaltstack(&spare, nullptr);
  struct sigaction action = {};
  action.sa_sigaction = on_fault, action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigaction(number, &action, nullptr);
#ifdef __GLIBC__
  on_exit(on_leaving, nullptr);
#else
  atexit([] { on_leaving(0, nullptr); });
#endif
}

}  // namespace
