#include "sys/executable.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <cstring>

#include "sys/file.h"
#include "sys/mount.h"

namespace cordon::sys {
namespace {

using Segment = ElfW(Phdr);

struct Image {
  uintptr_t base = 0;
  std::span<const Segment> segments;
};

Image own_image() {
  Image image;
  ::dl_iterate_phdr(
      [](dl_phdr_info* first, size_t, void* result) {
        *static_cast<Image*>(result) = {first->dlpi_addr, {first->dlpi_phdr, first->dlpi_phnum}};
        return 1;
      },
      &image);
  return image;
}

uintptr_t page_start(uintptr_t address) { return address & ~(::getauxval(AT_PAGESZ) - 1); }
uintptr_t page_end(uintptr_t address) { return page_start(address + ::getauxval(AT_PAGESZ) - 1); }

Result<> check_mapped(const void* address) { return check(address == MAP_FAILED ? -1 : 0, "remap the runtime"); }

Result<> remap(const Image& image, const Segment& segment, BorrowedFd file) {
  const uintptr_t start = page_start(image.base + segment.p_vaddr);
  const size_t size = page_end(image.base + segment.p_vaddr + segment.p_filesz) - start;
  void* place = reinterpret_cast<void*>(start);
  if ((segment.p_flags & PF_W) == 0) {
    const int protection = PROT_READ | ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
    const auto offset = static_cast<off_t>(page_start(segment.p_offset));
    return check_mapped(::mmap(place, size, protection, MAP_PRIVATE | MAP_FIXED, file.get(), offset));
  }
  // Data has changed since it was loaded, so it is copied.
  void* copy = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  TRY(check_mapped(copy));
  std::memcpy(copy, place, size);
  return check_mapped(::mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place));
}

Result<> remap_image(const Image& image, BorrowedFd file) {
  for (const Segment& segment : image.segments) {
    if (segment.p_type == PT_LOAD) TRY(remap(image, segment, file));
  }
  for (const Segment& segment : image.segments) {
    if (segment.p_type != PT_GNU_RELRO) continue;
    const uintptr_t start = page_start(image.base + segment.p_vaddr);
    const uintptr_t end = page_start(image.base + segment.p_vaddr + segment.p_memsz);
    TRY(check(::mprotect(reinterpret_cast<void*>(start), end - start, PROT_READ), "protect the runtime's data"));
  }
  return {};
}

// The kernel takes a new executable only with the whole layout, and only when nothing maps the old one.
Result<> declare_executable(const Image& image, BorrowedFd file) {
  prctl_mm_map layout{};
  for (const Segment& segment : image.segments) {
    if (segment.p_type != PT_LOAD) continue;
    const uintptr_t start = image.base + segment.p_vaddr;
    if ((segment.p_flags & PF_X) != 0) layout.end_code = (layout.start_code = start) + segment.p_filesz;
    layout.end_data = (layout.start_data = start) + segment.p_filesz;
  }
  layout.start_brk = layout.brk = reinterpret_cast<uintptr_t>(::sbrk(0));
  layout.start_stack = reinterpret_cast<uintptr_t>(&layout);
  layout.arg_start = reinterpret_cast<uintptr_t>(command_line().data());
  layout.arg_end = layout.env_start = layout.arg_start + command_line().size();
  layout.env_end = ::getauxval(AT_EXECFN);
  layout.exe_fd = file.get();
  if (::prctl(PR_SET_MM, PR_SET_MM_MAP, &layout, sizeof layout, 0) == 0) return {};
  return fail_errno("hide the runtime's program file, which needs a kernel with CONFIG_CHECKPOINT_RESTORE");
}

}  // namespace

const std::string& program_path() {
  static const std::string path = read_link(kCwd, "/proc/self/exe").value_or("");
  return path;
}

std::span<char> command_line() {
  // The kernel lays out the arguments, the environment and the program's name end to end.
  static const std::span<char> arguments(
      program_invocation_name, environ[0] != nullptr ? environ[0] : reinterpret_cast<char*>(::getauxval(AT_EXECFN)));
  return arguments;
}

Result<Fd> detach_executable(BorrowedFd file) {
  program_path();  // the link will no longer tell
  TRY_ASSIGN(Fd mount, clone_tree(file, Depth::kTop));
  TRY(add_attributes(mount, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID, Depth::kTop));
  TRY_ASSIGN(const Fd copy, open(proc_path(mount), O_RDONLY));
  const Image image = own_image();
  TRY(remap_image(image, copy));
  TRY(declare_executable(image, copy));
  TRY(add_attributes(mount, MOUNT_ATTR_NOEXEC, Depth::kTop));  // what is mapped already keeps running
  return mount;
}

}  // namespace cordon::sys
