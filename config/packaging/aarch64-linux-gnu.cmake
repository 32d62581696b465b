# A toolchain file for Debian's cross compiler. The libraries come from multiarch, or from CMAKE_PREFIX_PATH.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
# The man pages and completions are made from the programs' own help.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64)
