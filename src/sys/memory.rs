//! Memory that the allocator holds on to.

/// Gives freed pages back to the system. glibc does that by itself only at the end of its heap.
pub fn return_free_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: the call takes a plain value, and touches no memory that is in use.
    unsafe {
        libc::malloc_trim(0);
    }
}
