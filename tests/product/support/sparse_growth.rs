//! Preloaded, it lets `ftruncate64` grow a file past the soft limit on sizes, as it can on a full disk.
//!
//! Mesa 25 keeps lavapipe's memory in a file that it grows so, and would crash under that limit.

const RLIMIT_FSIZE: i32 = 1;

unsafe extern "C" {
    fn fork() -> i32;
    fn waitpid(process: i32, status: *mut i32, options: i32) -> i32;
    fn _exit(status: i32) -> !;
    fn getrlimit(resource: i32, soft_and_hard: *mut [u64; 2]) -> i32;
    fn setrlimit(resource: i32, soft_and_hard: *const [u64; 2]) -> i32;
    fn ftruncate(file: i32, length: i64) -> i32;
}

/// A child does it, so that no other thread ever writes under the raised limit.
#[unsafe(no_mangle)]
extern "C" fn ftruncate64(file: i32, length: i64) -> i32 {
    let mut limits = [0; 2];
    let mut status = -1;
    // SAFETY: the pointers are to locals, and the child makes only system calls.
    unsafe {
        let child = fork();
        if child == 0 {
            getrlimit(RLIMIT_FSIZE, &mut limits);
            setrlimit(RLIMIT_FSIZE, &[limits[1]; 2]);
            _exit(ftruncate(file, length));
        }
        waitpid(child, &mut status, 0);
    }
    if status == 0 { 0 } else { -1 }
}
