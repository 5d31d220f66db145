//! A private X server with a window manager, driven by real key and mouse events.

use super::{Frame, Lab, Running, wait_until};

pub struct Desktop<'a> {
    lab: &'a Lab,
    display: String,
    processes: Vec<Running>,
}

impl<'a> Desktop<'a> {
    pub fn new(lab: &'a Lab) -> Self {
        let server = lab.start(&mut lab.command("Xvfb -displayfd 1 -noreset -nolisten tcp -screen 0 1024x768x24"));
        wait_until("Xvfb", || server.out().ends_with('\n'));
        let mut desktop = Self { lab, display: format!(":{}", server.out().trim()), processes: vec![server] };
        // Openbox names itself to clients before it has started, and may overlook a window that opens meanwhile.
        desktop.processes.insert(0, desktop.start("openbox --sm-disable --startup 'echo started'"));
        wait_until("the window manager", || desktop.processes[0].out().contains("started"));
        desktop
    }

    pub fn start(&self, line: &str) -> Running {
        self.lab.start(self.lab.command(line).env("DISPLAY", &self.display))
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.start(line).finish().succeeded().out
    }

    /// Starts a command line, and returns it with the id of its window once that has the focus.
    pub fn open(&self, line: &str) -> (Running, String) {
        let mut running = self.start(line);
        running.wait_for("drawing on");
        let window = self.ok("xdotool search --sync --onlyvisible --name tharsis$").trim().to_owned();
        self.focus(&window);
        (running, window)
    }

    pub fn focus(&self, window: &str) {
        wait_until("the focus", || {
            self.start(&format!("xdotool windowactivate {window} getwindowfocus -f")).finish().out.trim() == window
        });
    }

    pub fn screenshot(&self, window: &str) -> Frame {
        self.ok(&format!("import -silent -window {window} PNG24:screenshot.png"));
        Frame::read(&self.lab.path("screenshot.png"), None)
    }
}

impl Drop for Desktop<'_> {
    fn drop(&mut self) {
        // Asked to end, the server removes its socket.
        for process in self.processes.drain(..) {
            process.signal("TERM");
            process.finish();
        }
    }
}
