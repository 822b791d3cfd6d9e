//! Turns the engine's time into sequence time, which starts at 0 and only goes forward.

use super::outcome::Refused;
use crate::drops::records::{AFTER_BREAK, NEW_OFFSET};
use crate::{Rate, limits};

#[derive(Clone, Copy, PartialEq)]
enum State {
    NoFrame,
    Running,
    Paused,
}

pub(super) struct Clock {
    state: State,
    /// Time 0 is the first frame with a push, so it does not matter how early the take was opened.
    has_started: bool,
    pub(super) time: f64,
    pub(super) engine_time: f64,
    pub(super) frame: u64,
    /// A sequence time and the engine's time at the same moment. Subtracting from it, rather than
    /// adding up steps, keeps rounding from building up.
    anchor: (f64, f64),
    declared_step: Option<f64>,
    last_step: f64,
    /// Flags for the next pose that reaches the ring.
    pub(super) pending_flags: u32,
}

impl Clock {
    pub(super) fn new(rate: Option<Rate>) -> Self {
        Self {
            state: State::NoFrame,
            has_started: false,
            time: 0.0,
            engine_time: 0.0,
            frame: 0,
            anchor: (0.0, 0.0),
            declared_step: rate.map(|rate| rate.time_of(1)),
            last_step: 1.0 / 60.0,
            pending_flags: NEW_OFFSET,
        }
    }

    /// Returns whether the engine's clock jumped back.
    pub(super) fn begin_frame(&mut self, engine_time: f64, frame: u64) -> Result<bool, Refused> {
        let before = std::mem::replace(&mut self.state, State::NoFrame);
        if !engine_time.is_finite() {
            return Err(Refused::BadTime);
        }
        let jumped_back = self.has_started && engine_time < self.engine_time;
        let anchor = if !self.has_started {
            (0.0, engine_time)
        } else if jumped_back {
            let step = self.declared_step.unwrap_or(self.last_step);
            ((self.time + step).max(self.time.next_up()), engine_time)
        } else {
            self.anchor
        };
        let time = anchor.0 + (engine_time - anchor.1);
        if time > limits::SECONDS {
            return Err(Refused::TakeTooLong);
        }
        if self.has_started && time <= self.time {
            // Several recorders that share a take may each begin the same frame.
            let same_frame = frame == self.frame && before == State::Running;
            self.state = if same_frame { State::Running } else { State::Paused };
            return Ok(false);
        }
        if jumped_back {
            self.pending_flags |= NEW_OFFSET | AFTER_BREAK;
        } else if self.has_started {
            self.last_step = time - self.time;
        }
        (self.state, self.anchor) = (State::Running, anchor);
        (self.time, self.engine_time, self.frame) = (time, engine_time, frame);
        Ok(jumped_back)
    }

    /// Whether time has moved on with this frame.
    #[inline]
    pub(super) fn is_running(&self) -> Result<bool, Refused> {
        match self.state {
            State::NoFrame => Err(Refused::NoFrame),
            state => Ok(state == State::Running),
        }
    }

    #[inline]
    pub(super) fn start(&mut self) {
        self.has_started = true;
    }
}
