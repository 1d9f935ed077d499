#include "userspace/host/output_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <array>
#include <climits>
#include <deque>
#include <random>

#include "userspace/host/invoker.hpp"
#include "userspace/host/process.hpp"

namespace jvmscope::host {
namespace {

namespace fs = std::filesystem;

struct Destination {
  Descriptor directory;
  std::string name;
  bool in_place = false;  // A device, a pipe or a link in /proc such as /dev/stdout: it cannot be replaced.
};

bool is_trusted(uid_t owner) {
  const auto invoker = sudo_invoker();
  return owner == 0 || owner == geteuid() || (invoker && owner == invoker->uid);
}

bool is_in_proc(const Descriptor& file) {
  struct statfs filesystem{};
  return fstatfs(file.get(), &filesystem) == 0 && filesystem.f_type == PROC_SUPER_MAGIC;
}

// Walks the path a step at a time, by descriptor, so that no link is followed unseen or swapped in after the check.
Result<Destination> resolve(const fs::path& path) {
  constexpr int max_links = 40;
  Descriptor directory = TRY(Descriptor::open(".", O_PATH));
  std::deque<fs::path> steps(path.begin(), path.end());
  for (int links = 0; !steps.empty() && links < max_links;) {
    const std::string name = steps.front();
    steps.pop_front();
    Descriptor entry(openat(directory.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    if (!entry && errno == ENOENT && steps.empty() && !name.empty()) return Destination{std::move(directory), name};
    struct stat status{};
    if (!entry || fstat(entry.get(), &status) != 0) return fail("{}", std::strerror(name.empty() ? EISDIR : errno));

    const bool link = S_ISLNK(status.st_mode);
    if ((link || S_ISFIFO(status.st_mode)) && !is_trusted(status.st_uid)) {
      return fail("{} is a {} that belongs to {}", name, link ? "symbolic link" : "pipe", user_name(status.st_uid));
    }
    if (steps.empty() && (!link || is_in_proc(entry))) {
      if (S_ISDIR(status.st_mode)) return fail("{}", std::strerror(EISDIR));
      return Destination{std::move(directory), name, !S_ISREG(status.st_mode)};
    }
    if (!link) {
      directory = std::move(entry);
      continue;
    }
    std::array<char, PATH_MAX> text{};
    if (readlinkat(entry.get(), "", text.data(), text.size() - 1) < 0) return fail("{}", std::strerror(errno));
    const fs::path target = text.data();
    steps.insert(steps.begin(), target.begin(), target.end());
    ++links;
  }
  return fail("{}", std::strerror(steps.empty() ? ENOENT : ELOOP));
}

}  // namespace

Result<std::unique_ptr<OutputFile>> OutputFile::create(const fs::path& path) {
  auto destination = resolve(path);
  if (!destination) return fail("cannot write {}: {}", path.string(), destination.error().message);

  std::unique_ptr<OutputFile> output(new OutputFile);
  output->directory_ = std::move(destination->directory);
  output->name_ = destination->name;
  const int directory = output->directory_.get();
  if (destination->in_place) {
    const int follow = is_in_proc(output->directory_) ? 0 : O_NOFOLLOW;
    output->file_ = Descriptor(openat(directory, output->name_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | follow));
    if (!output->file_) return fail_errno("cannot write {}", path.string());
    return output;
  }

  const std::string draft_name = fmt::format(".jvmscope-{:08x}", std::random_device()());
  output->file_ = Descriptor(openat(directory, draft_name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!output->file_) return fail_errno("cannot write {}", path.string());
  output->draft_name_ = draft_name;
  if (const auto invoker = sudo_invoker()) {
    // A filesystem without owners refuses, and the file is no less useful.
    std::ignore = fchown(output->file_.get(), invoker->uid, invoker->gid);
  }
  return output;
}

OutputFile::~OutputFile() {
  if (!draft_name_.empty()) unlinkat(directory_.get(), draft_name_.c_str(), 0);
}

Result<> OutputFile::publish() {
  if (!draft_name_.empty() && renameat(directory_.get(), draft_name_.c_str(), directory_.get(), name_.c_str()) != 0) {
    return fail_errno("cannot write {}", name_);
  }
  draft_name_.clear();
  return {};
}

}  // namespace jvmscope::host
