// A libjvm.so that is not HotSpot's, as OpenJ9's is not. It names its threads for the kernel, and answers each line.
#include <pthread.h>

#include <iostream>
#include <string>
#include <thread>

extern "C" int JNI_CreateJavaVM(void** /*jvm*/, void** /*environment*/, void* /*settings*/) {
  std::thread spinner([] {
    while (true) std::this_thread::yield();
  });
  pthread_setname_np(spinner.native_handle(), "foreign-spinner");
  spinner.detach();
  std::cout << "ready\n" << std::flush;
  for (std::string line; std::getline(std::cin, line);) std::cout << "done\n" << std::flush;
  return -1;
}
