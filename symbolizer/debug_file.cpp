#include "symbolizer/debug_file.hpp"

#include <zlib.h>

#include <array>

#include "symbolizer/mappings.hpp"

namespace jvmscope::symbolizer {
namespace {

constexpr std::string_view debug_root = "/usr/lib/debug";
constexpr uint64_t max_checksummed_bytes = uint64_t{1} << 30;

/// Each path with the process in whose root it is looked for. Of what the target says, only a build id is ever taken to
/// our own root, where the symbols for a container's JDK may have been installed.
std::vector<std::pair<Pid, std::string>> candidates(const ElfFile::DebugIdentity& identity, Pid pid,
                                                    std::string_view path) {
  std::vector<std::pair<Pid, std::string>> paths;
  if (const std::string_view id = identity.build_id; id.size() > 2) {
    for (const Pid root : {pid, Pid{getpid()}}) {
      paths.emplace_back(root, fmt::format("{}/.build-id/{}/{}.debug", debug_root, id.substr(0, 2), id.substr(2)));
    }
  }
  if (identity.link.empty() || identity.link.find('/') != std::string::npos) return paths;
  const std::string_view folder = path.substr(0, path.rfind('/'));
  paths.emplace_back(pid, fmt::format("{}/{}", folder, identity.link));
  paths.emplace_back(pid, fmt::format("{}/.debug/{}", folder, identity.link));
  paths.emplace_back(pid, fmt::format("{}{}/{}", debug_root, folder, identity.link));
  return paths;
}

Result<uint32_t> checksum_of(const Descriptor& file) {
  std::array<char, 1 << 16> block;
  uLong checksum = 0;
  for (uint64_t total = 0; total < max_checksummed_bytes; total += block.size()) {
    const size_t count = TRY(file.read(block));
    checksum = crc32_z(checksum, reinterpret_cast<const Bytef*>(block.data()), count);
    if (count < block.size()) return checksum;
  }
  return fail("it is too large");
}

bool is_of_build(const ElfFile& debug_file, const ElfFile::DebugIdentity& wanted) {
  if (!wanted.build_id.empty()) return debug_file.debug_identity().build_id == wanted.build_id;
  return checksum_of(debug_file.file()) == wanted.link_checksum;
}

}  // namespace

void add_debug_symbols(ElfFile& library, Pid pid, const std::string& path) {
  if (!library.is_stripped()) return;
  const ElfFile::DebugIdentity wanted = library.debug_identity();
  for (const auto& [root, candidate] : candidates(wanted, pid, path)) {
    auto debug_file = open_in_root(root, candidate).and_then(ElfFile::open);
    if (debug_file && !debug_file->is_stripped() && is_of_build(*debug_file, wanted)) {
      return library.add_symbols(*std::move(debug_file));
    }
  }
}

}  // namespace jvmscope::symbolizer
