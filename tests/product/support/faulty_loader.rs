//! Stands in for `libvulkan.so.1` and makes one call fail, as `FAULT=name,count,result` says.

use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

type Lookup = unsafe extern "C" fn(usize, *const c_char) -> *mut c_void;
/// Each call that the tests break takes up to six whole-register arguments and returns a `VkResult`.
type Call = unsafe extern "C" fn(usize, usize, usize, usize, usize, usize) -> i32;

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: i32) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> Lookup;
}

static REAL_CALL: OnceLock<Call> = OnceLock::new();
static CALLS: AtomicUsize = AtomicUsize::new(0);

struct Fault {
    function: String,
    /// How many calls succeed first.
    count: usize,
    result: i32,
}

fn fault() -> Fault {
    let text = std::env::var("FAULT").unwrap();
    let parts: Vec<&str> = text.split(',').collect();
    Fault { function: parts[0].to_owned(), count: parts[1].parse().unwrap(), result: parts[2].parse().unwrap() }
}

unsafe extern "C" fn failing(a: usize, b: usize, c: usize, d: usize, e: usize, f: usize) -> i32 {
    const OUT_OF_DEVICE_MEMORY: i32 = -2;
    let call = CALLS.fetch_add(1, Ordering::Relaxed);
    // The allocator tries another kind of memory next, so memory that ran out must stay out.
    let stays_failed = fault().result == OUT_OF_DEVICE_MEMORY && call > fault().count;
    if call == fault().count || stays_failed {
        eprintln!("injected the fault");
        return fault().result;
    }
    // SAFETY: the caller's arguments go unchanged to the function that it asked for.
    unsafe { REAL_CALL.get().unwrap()(a, b, c, d, e, f) }
}

unsafe fn look_up(lookup: &CStr, owner: usize, name: *const c_char) -> *mut c_void {
    const RTLD_NOW: i32 = 2;
    let path = CString::new(format!("/usr/lib/{}-linux-gnu/libvulkan.so.1", std::env::consts::ARCH)).unwrap();
    // SAFETY: the real loader exports both lookups with this signature, and `name` is the caller's C string.
    unsafe {
        let real = dlsym(dlopen(path.as_ptr(), RTLD_NOW), lookup.as_ptr())(owner, name);
        match CStr::from_ptr(name).to_str().unwrap() {
            "vkGetDeviceProcAddr" => look_up_on_device as *mut c_void,
            name if name == fault().function => {
                REAL_CALL.get_or_init(|| std::mem::transmute::<*mut c_void, Call>(real));
                failing as *mut c_void
            }
            _ => real,
        }
    }
}

unsafe extern "C" fn look_up_on_device(device: usize, name: *const c_char) -> *mut c_void {
    // SAFETY: the caller keeps to the rules of `vkGetDeviceProcAddr`.
    unsafe { look_up(c"vkGetDeviceProcAddr", device, name) }
}

#[unsafe(export_name = "vkGetInstanceProcAddr")]
unsafe extern "C" fn look_up_on_instance(instance: usize, name: *const c_char) -> *mut c_void {
    // SAFETY: the caller keeps to the rules of `vkGetInstanceProcAddr`.
    unsafe { look_up(c"vkGetInstanceProcAddr", instance, name) }
}
