//! The same push through `libposetape`'s exported functions.

use std::ffi::CString;
use std::hint::black_box;
use std::{mem, ptr};

use libposetape::*;
use posetape_tests::Stage;

use super::methods::{Input, Method};

pub struct Library {
    take: posetape_take,
    subject: posetape_subject,
    frame: u64,
    /// A pointer, as a shared library is called: nothing can be inlined.
    push: Push,
}

type Push = unsafe extern "C" fn(
    posetape_take,
    posetape_subject,
    *const posetape_transform,
    u32,
    *const f32,
    u32,
    *const posetape_placement,
) -> posetape_result;

impl Library {
    pub fn new(stage: &Stage, bones: usize) -> Self {
        let drops = CString::new(stage.drops().as_os_str().as_encoded_bytes()).expect("a path");
        let (names, parents) = (vec![c"bone".as_ptr(); bones], vec![-1; bones]);
        let (mut take, mut subject) = (0, 0);
        // SAFETY: zeros are valid in these structs, and every pointer is to a live local.
        unsafe {
            let info = posetape_take_info {
                size: size_of::<posetape_take_info>() as u32,
                ..mem::zeroed()
            };
            let options = posetape_take_options {
                size: size_of::<posetape_take_options>() as u32,
                finalizer: POSETAPE_FINALIZER_DAEMON,
                drops: drops.as_ptr(),
                ..mem::zeroed()
            };
            assert_eq!(posetape_take_open(&info, &options, &mut take), POSETAPE_OK);
            let info = posetape_subject_info {
                size: size_of::<posetape_subject_info>() as u32,
                bone_count: bones as u32,
                bone_names: names.as_ptr(),
                bone_parents: parents.as_ptr(),
                ..mem::zeroed()
            };
            assert_eq!(posetape_take_add_subject(take, &info, &mut subject), POSETAPE_OK);
        }
        Self { take, subject, frame: 0, push: black_box(posetape_take_push) }
    }
}

impl Method for Library {
    fn begin_frame(&mut self) {
        self.frame += 1;
        posetape_take_begin_frame(self.take, self.frame as f64 / 60.0, self.frame);
        while posetape_take_has_room(self.take, self.subject) == POSETAPE_PENDING {
            std::thread::yield_now();
        }
    }

    fn push(&mut self, input: &Input) {
        let (pose, bones) = (input.packed.as_ptr().cast(), input.packed.len() as u32);
        // SAFETY: the pose has that many transforms, in the C layout.
        let result = unsafe {
            (self.push)(self.take, self.subject, pose, bones, ptr::null(), 0, ptr::null())
        };
        assert_eq!(result, POSETAPE_OK);
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        posetape_take_stop(self.take);
        posetape_take_close(self.take);
    }
}
