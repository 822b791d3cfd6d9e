//! A take in this process, drained by the real daemon in another.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use posetape_capture::{Convention, SubjectId, SubjectInfo, Take, TakeInfo};
use posetape_tests::{Running, Stage, posetape, wait_until};

use crate::motion::Motion;

pub const FPS: f64 = 60.0;
pub const DEFAULT_RING: u64 = 16 << 20;

pub fn start_daemon(stage: &Stage) -> Running {
    let mut daemon = posetape!(stage, "daemon", "--log=error");
    daemon.stdout(Stdio::null());
    Running::start(daemon)
}

pub struct Recording<'a> {
    pub take: Take,
    pub subjects: Vec<SubjectId>,
    motion: &'a Motion,
    frame: usize,
}

impl<'a> Recording<'a> {
    /// Returns once the stage's daemon has the take.
    pub fn start(stage: &Stage, motion: &'a Motion, subjects: usize, ring_bytes: u64) -> Self {
        let mut take = stage.open(&TakeInfo::new("bench", Convention::GLTF), ring_bytes);
        let subject = SubjectInfo::new("subject", motion.skeleton.clone());
        let subjects = (0..subjects).map(|_| take.add_subject(&subject).expect("room")).collect();
        wait_until("the daemon has the take", || take.has_consumer());
        Self { take, subjects, motion, frame: 0 }
    }

    pub fn begin_frame(&mut self) {
        self.take.begin_frame(self.frame as f64 / FPS, self.frame as u64).expect("a valid time");
        self.frame += 1;
    }

    /// Pushes a frame, with each subject at its own place in the clip.
    pub fn push_frame(&mut self, waits_for_room: bool) {
        self.begin_frame();
        for (number, &subject) in self.subjects.iter().enumerate() {
            while waits_for_room && !self.take.has_room(subject).expect("a subject") {
                std::thread::sleep(Duration::from_micros(100));
            }
            self.take
                .push(subject, self.motion.pose(self.frame + number * 7), &[], None)
                .expect("a valid push");
        }
    }

    /// Returns the file, and the time from `stop` until it was sealed.
    pub fn seal(self) -> (PathBuf, Duration) {
        let start = Instant::now();
        let stopped = self.take.stop();
        let file = stopped.wait(Duration::from_secs(600)).expect("the take is sealed");
        (file, start.elapsed())
    }
}
