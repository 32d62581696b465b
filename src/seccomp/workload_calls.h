#pragma once

#include <sys/syscall.h>

#include <array>
#include <cstdint>

#include "seccomp/calls.h"

// Calls that the workload's filter judges by number alone. One that is listed nowhere gets ENOSYS, so that programs
// fall back. That includes clone3, openat2 and io_uring, which keep their arguments where no filter can read them.
namespace cordon::seccomp {

// clang-format off
inline constexpr auto kAllowedCalls = std::to_array<uint32_t>({
    // Descriptors
    __NR_read, __NR_write, __NR_readv, __NR_writev, __NR_pread64, __NR_pwrite64, __NR_preadv, __NR_pwritev,
    __NR_preadv2, __NR_pwritev2, __NR_lseek, __NR_close, recent_call("close_range"), __NR_dup, __NR_dup3, __NR_fcntl,
    __NR_flock, __NR_pipe2, __NR_sendfile, __NR_splice, __NR_tee, __NR_vmsplice, __NR_copy_file_range, __NR_fsync,
    __NR_fdatasync, __NR_sync, __NR_syncfs, __NR_sync_file_range, __NR_fadvise64, __NR_readahead, __NR_fallocate,
    __NR_ftruncate, recent_call("cachestat"), __NR_io_setup, __NR_io_destroy, __NR_io_submit, __NR_io_cancel,
    __NR_io_getevents, __NR_io_pgetevents,
    // Files
    __NR_fstat, __NR_newfstatat, __NR_statx, __NR_statfs, __NR_fstatfs, __NR_faccessat, recent_call("faccessat2"),
    __NR_getdents64, __NR_getcwd, __NR_chdir, __NR_fchdir, __NR_mkdirat, __NR_unlinkat, __NR_renameat, __NR_renameat2,
    __NR_linkat, __NR_symlinkat, __NR_readlinkat, __NR_truncate, __NR_fchown, __NR_fchownat, __NR_umask, __NR_utimensat,
    __NR_name_to_handle_at, __NR_setxattr, __NR_lsetxattr, __NR_fsetxattr, __NR_getxattr, __NR_lgetxattr,
    __NR_fgetxattr, __NR_listxattr, __NR_llistxattr, __NR_flistxattr, __NR_removexattr, __NR_lremovexattr,
    __NR_fremovexattr, recent_call("setxattrat"), recent_call("getxattrat"), recent_call("listxattrat"),
    recent_call("removexattrat"),
    // Waiting
    __NR_ppoll, __NR_pselect6, __NR_epoll_create1, __NR_epoll_ctl, __NR_epoll_pwait, recent_call("epoll_pwait2"),
    __NR_eventfd2, __NR_signalfd4, __NR_inotify_init1, __NR_inotify_add_watch, __NR_inotify_rm_watch, __NR_futex,
    recent_call("futex_waitv"), recent_call("futex_wake"), recent_call("futex_wait"), recent_call("futex_requeue"),
    __NR_set_robust_list, __NR_get_robust_list,
    // Memory
    __NR_brk, __NR_mmap, __NR_munmap, __NR_mremap, __NR_mprotect, __NR_msync, __NR_mincore, __NR_madvise,
    recent_call("process_madvise"), __NR_remap_file_pages, __NR_mlock, __NR_mlock2, __NR_munlock, __NR_mlockall,
    __NR_munlockall, __NR_memfd_create, __NR_membarrier, __NR_mbind, __NR_get_mempolicy, __NR_set_mempolicy,
    recent_call("set_mempolicy_home_node"), __NR_pkey_alloc, __NR_pkey_free, __NR_pkey_mprotect,
    recent_call("map_shadow_stack"), recent_call("mseal"),
    // Processes
    __NR_execve, __NR_execveat, __NR_exit, __NR_exit_group, __NR_wait4, __NR_waitid, __NR_getpid, __NR_getppid,
    __NR_gettid, __NR_getpgid, __NR_setpgid, __NR_getsid, __NR_setsid, __NR_set_tid_address, __NR_rseq, __NR_prctl,
    __NR_getrlimit, __NR_setrlimit, __NR_prlimit64, __NR_getrusage, recent_call("pidfd_open"),
    recent_call("process_mrelease"), __NR_uname, __NR_sysinfo, __NR_getcpu, __NR_getrandom,
    // Debuggers and sanitizers, and sandboxes of the workload's own
    __NR_ptrace, __NR_process_vm_readv, __NR_process_vm_writev, __NR_kcmp, recent_call("pidfd_getfd"), __NR_seccomp,
    recent_call("landlock_create_ruleset"), recent_call("landlock_add_rule"), recent_call("landlock_restrict_self"),
    // Identity, which cannot change without a capability
    __NR_getuid, __NR_geteuid, __NR_getresuid, __NR_getgid, __NR_getegid, __NR_getresgid, __NR_getgroups, __NR_setuid,
    __NR_setreuid, __NR_setresuid, __NR_setfsuid, __NR_setgid, __NR_setregid, __NR_setresgid, __NR_setfsgid,
    __NR_setgroups, __NR_capget, __NR_capset,
    // Scheduling, which RLIMIT_NICE and RLIMIT_RTPRIO bound
    __NR_getpriority, __NR_setpriority, __NR_ioprio_get, __NR_sched_yield, __NR_sched_getaffinity,
    __NR_sched_setaffinity, __NR_sched_getattr, __NR_sched_setattr, __NR_sched_getparam, __NR_sched_setparam,
    __NR_sched_getscheduler, __NR_sched_setscheduler, __NR_sched_get_priority_max, __NR_sched_get_priority_min,
    __NR_sched_rr_get_interval,
    // Signals
    __NR_kill, __NR_tkill, __NR_tgkill, recent_call("pidfd_send_signal"), __NR_rt_sigaction, __NR_rt_sigprocmask,
    __NR_rt_sigreturn, __NR_rt_sigpending, __NR_rt_sigsuspend, __NR_rt_sigtimedwait, __NR_rt_sigqueueinfo,
    __NR_rt_tgsigqueueinfo, __NR_sigaltstack, __NR_restart_syscall,
    // Time. Without a capability the adjusting calls only read.
    __NR_clock_gettime, __NR_clock_getres, __NR_clock_nanosleep, __NR_nanosleep, __NR_gettimeofday, __NR_times,
    __NR_adjtimex, __NR_clock_adjtime, __NR_getitimer, __NR_setitimer, __NR_timer_create, __NR_timer_settime,
    __NR_timer_gettime, __NR_timer_getoverrun, __NR_timer_delete, __NR_timerfd_create, __NR_timerfd_settime,
    __NR_timerfd_gettime,
    // Sockets
    __NR_bind, __NR_listen, __NR_accept, __NR_accept4, __NR_connect, __NR_shutdown, __NR_getsockname, __NR_getpeername,
    __NR_getsockopt, __NR_setsockopt, __NR_sendto, __NR_recvfrom, __NR_sendmsg, __NR_recvmsg, __NR_sendmmsg,
    __NR_recvmmsg,
    // System V and POSIX IPC
    __NR_shmget, __NR_shmat, __NR_shmdt, __NR_shmctl, __NR_semget, __NR_semop, __NR_semtimedop, __NR_semctl,
    __NR_msgget, __NR_msgsnd, __NR_msgrcv, __NR_msgctl, __NR_mq_open, __NR_mq_unlink, __NR_mq_timedsend,
    __NR_mq_timedreceive, __NR_mq_notify, __NR_mq_getsetattr,
#ifdef __x86_64__
    // Older forms of the above, and calls that the kernel's own probes make on a process's behalf
    __NR_access, __NR_alarm, __NR_arch_prctl, __NR_chown, __NR_dup2, __NR_epoll_create, __NR_epoll_wait, __NR_eventfd,
    __NR_fork, __NR_futimesat, __NR_getdents, __NR_getpgrp, __NR_inotify_init, __NR_lchown, __NR_link, __NR_lstat,
    __NR_mkdir, __NR_pause, __NR_pipe, __NR_poll, __NR_readlink, __NR_rename, __NR_rmdir, __NR_select, __NR_signalfd,
    __NR_stat, __NR_symlink, __NR_time, __NR_unlink, __NR_utime, __NR_utimes, __NR_vfork, recent_call("uretprobe"),
    recent_call("uprobe"),
#endif
});

inline constexpr auto kForbiddenCalls = std::to_array<uint32_t>({
    // Mounts and namespaces
    __NR_mount, __NR_umount2, __NR_pivot_root, __NR_chroot, recent_call("open_tree"), recent_call("open_tree_attr"),
    recent_call("move_mount"), recent_call("fsopen"), recent_call("fsconfig"), recent_call("fsmount"),
    recent_call("fspick"), recent_call("mount_setattr"), __NR_setns, __NR_sethostname, __NR_setdomainname,
    __NR_open_by_handle_at,
    // Parts of the kernel that no namespace divides, or that exploits lean on
    __NR_add_key, __NR_request_key, __NR_keyctl, __NR_bpf, __NR_perf_event_open, __NR_userfaultfd, __NR_fanotify_init,
    __NR_fanotify_mark, __NR_syslog, __NR_migrate_pages, __NR_move_pages,
    // The machine
    __NR_init_module, __NR_finit_module, __NR_delete_module, __NR_kexec_load, __NR_kexec_file_load, __NR_reboot,
    __NR_swapon, __NR_swapoff, __NR_acct, __NR_quotactl, recent_call("quotactl_fd"), __NR_settimeofday,
    __NR_clock_settime, __NR_vhangup,
#ifdef __x86_64__
    __NR_iopl, __NR_ioperm, __NR_modify_ldt,
#endif
});
// clang-format on

}  // namespace cordon::seccomp
