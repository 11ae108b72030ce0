//! Finding the roots in native frames, which are chained by their frame pointers.

use super::{ending, image, runtime, with_nursery};
use crate::image::Site;

fn site(return_address: u64) -> Option<Site> {
    let image = image();
    let offset = u32::try_from(return_address.checked_sub(image.code)?).ok()?;
    (Site::hash(offset)..)
        // SAFETY: the mask keeps the index within the table.
        .map(|index| unsafe { *(image.sites as *const Site).add(index & image.site_mask as usize) })
        .take_while(|site| site.return_offset != 0)
        .find(|site| site.return_offset == offset)
}

/// Goes up from a frame that waits at `return_address`, as far as the runtime's call of the program.
fn visit_frames(mut frame: *mut u64, mut return_address: u64, visit: &mut dyn FnMut(&mut u64)) {
    while let Some(site) = site(return_address) {
        let mut runs = site.roots as usize as *const [u32; 2];
        // SAFETY: the site describes this frame, above which are its caller's frame pointer and address.
        unsafe {
            // A frame with no roots is work too, and the size of the nursery goes by the count of visits.
            visit(&mut 0);
            while let [distance, count @ (1..)] = *runs {
                let first = frame.byte_sub(distance as usize);
                (0..count as usize).for_each(|index| visit(&mut *first.add(index)));
                runs = runs.add(1);
            }
            (frame, return_address) = (*frame as *mut u64, *frame.add(1));
        }
    }
}

/// Hands the heap the fields that the write barrier has noted.
pub(super) extern "C" fn pass_on_remembered() {
    let count = std::mem::take(&mut image().remembered_count);
    for &field in &image().remembered[..count as usize] {
        runtime().heap.remember(field as usize);
    }
}

/// Collects, and leaves room for `bytes`.
pub(super) extern "C" fn collect(bytes: usize, frame: *mut u64, return_address: u64) {
    pass_on_remembered();
    let (start, count) = (image().globals as *mut u64, image().global_count as usize);
    // SAFETY: the image has so many globals there.
    let globals = unsafe { std::slice::from_raw_parts_mut(start, count) };
    let outcome = with_nursery(|runtime| {
        runtime.collect(bytes / 8, &mut |visit| {
            globals.iter_mut().for_each(&mut *visit);
            visit_frames(frame, return_address, visit);
        });
        runtime.require_memory()
    });
    if let Err(stop) = outcome {
        ending::stop(*stop, None);
    }
}
