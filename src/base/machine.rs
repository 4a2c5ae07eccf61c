//! Leaves the machine's memory and cores to raters.

use tokio::runtime::Handle;

use super::error::Result;

/// Has large blocks go back to the system when they are freed. By default glibc raises its threshold
/// to the largest that it has seen, and each thread that has hashed a password then keeps that much.
pub fn return_large_blocks() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for setting in [nix::libc::M_MMAP_THRESHOLD, nix::libc::M_TRIM_THRESHOLD] {
        // SAFETY: it takes two numbers, and is called before there is a second thread.
        unsafe { nix::libc::mallopt(setting, 2 << 20) };
    }
}

/// Has the calling thread give way to others from now on. Only Linux has a priority for each thread.
pub fn give_way() {
    #[cfg(target_os = "linux")]
    // SAFETY: it takes a number, and touches no memory.
    unsafe {
        nix::libc::nice(10);
    }
}

/// Runs work that keeps a core busy, on a thread that gives way. It goes on even if the caller has gone.
pub async fn in_background<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    // A new thread, because one from the runtime's pool could not have its priority back.
    let task = tokio::task::spawn_blocking(|| {
        let runtime = Handle::current();
        let thread = std::thread::spawn(move || {
            // A database connection can only be dropped within the runtime.
            let _within = runtime.enter();
            give_way();
            work()
        });
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    Ok(task.await?)
}
