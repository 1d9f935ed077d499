// embedder LIBJVM CLASS_PATH MAIN_CLASS: runs a JVM inside a program that is not `java`, on its first thread.
// On SIGUSR1 it starts itself afresh, with the class Planted.
#include <dlfcn.h>
#include <jni.h>
#include <unistd.h>

#include <csignal>
#include <string>

int main(int count, char** arguments) {
  static char** const own = arguments;
  std::signal(SIGUSR1, [](int) { execl(own[0], own[0], own[1], own[2], "Planted", nullptr); });

  void* library = count == 4 ? dlopen(arguments[1], RTLD_NOW) : nullptr;
  if (library == nullptr) return 2;
  const auto create = reinterpret_cast<decltype(&JNI_CreateJavaVM)>(dlsym(library, "JNI_CreateJavaVM"));

  std::string class_path = std::string("-Djava.class.path=") + arguments[2];
  JavaVMOption option{class_path.data(), nullptr};
  JavaVMInitArgs settings{JNI_VERSION_1_8, 1, &option, JNI_FALSE};
  JavaVM* jvm = nullptr;
  JNIEnv* java = nullptr;
  if (create(&jvm, reinterpret_cast<void**>(&java), &settings) != JNI_OK) return 1;

  jclass main_class = java->FindClass(arguments[3]);
  java->CallStaticVoidMethod(main_class, java->GetStaticMethodID(main_class, "main", "([Ljava/lang/String;)V"),
                             java->NewObjectArray(0, java->FindClass("java/lang/String"), nullptr));
  return jvm->DestroyJavaVM();
}
