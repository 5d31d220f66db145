//! A program with its own Vulkan instance, device, swapchain and mesh, which has tharsis draw the ground.
//!
//! `cargo run --release --example host -- [FILE] [--obelisk X,Y,SIZE] [--in-flight N] [--wait] [--validation]`
//!
//! All that concerns tharsis is in this file, apart from its requirements in `gpu.rs`.

mod gpu;
mod obelisk;
mod swapchain;

use std::time::Instant;

use anyhow::{Context, Result};
use ash::vk;
use glam::{DMat4, DVec3};
use tharsis::{Camera, HostDevice, Loading, Planner, Renderer, Settings, Surface, Target, Terrain};
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

use self::gpu::{Gpu, InFlight};
use self::obelisk::Obelisk;
use self::swapchain::{DEPTH_FORMAT, Swapchain};

const NEAR_M: f64 = 0.1;

struct Options {
    file: Option<String>,
    /// Its point, and its height in metres.
    obelisk: [f64; 3],
    frames_in_flight: usize,
    waits_for_tiles: bool,
    validates: bool,
}

/// Fields drop in this order.
struct Host {
    renderer: Renderer,
    planner: Planner,
    camera: Camera,
    obelisk: Obelisk,
    obelisk_to_world: DMat4,
    in_flight: Vec<InFlight>,
    swapchain: Swapchain,
    gpu: Gpu,
    window: Window,
    waits_for_tiles: bool,
    last_frame: Instant,
}

impl Host {
    fn new(window: Window, options: &Options) -> Result<Self> {
        let settings = Settings::new().set("gpu.frames_in_flight", options.frames_in_flight);
        let terrain = Terrain::open(options.file.as_deref().unwrap_or("builtin:mars"), &settings)?;
        let on_mars = Camera::at([137.4, -4.6, 4.0]).set("above_ground", true).pitch(-5.0);
        let [x, y, size_m] = options.obelisk;
        let ground_m = terrain.heights(&[[x, y]], Surface::Drawn)?[0];
        let on_ground = DMat4::from_cols_array_2d(&terrain.frame_at([x, y, ground_m])?);

        let gpu = Gpu::new(&window, options.validates)?;
        let swapchain = Swapchain::new(&gpu, window.inner_size().into(), None)?;
        let device = HostDevice {
            entry: &gpu.entry,
            instance: &gpu.instance,
            physical_device: gpu.physical_device,
            device: gpu.device.handle(),
            queue_family: gpu.queue_family,
            has_anisotropy: false,
        };
        // SAFETY: the device has the requirements and outlives the renderer, and `drop` waits until it is idle.
        let renderer = unsafe { Renderer::new(device, &terrain, gpu.color_format, DEPTH_FORMAT) }?;
        Ok(Self {
            planner: Planner::new(&terrain, renderer.tile_limits())?,
            renderer,
            camera: if options.file.is_some() { Camera::new() } else { on_mars },
            obelisk: Obelisk::new(&gpu)?,
            obelisk_to_world: on_ground * DMat4::from_scale(DVec3::splat(size_m)),
            in_flight: (0..options.frames_in_flight).map(|_| InFlight::new(&gpu)).collect::<Result<_>>()?,
            swapchain,
            gpu,
            window,
            waits_for_tiles: options.waits_for_tiles,
            last_frame: Instant::now(),
        })
    }

    fn draw(&mut self) -> Result<()> {
        let size: [u32; 2] = self.window.inner_size().into();
        if size.contains(&0) {
            return Ok(());
        }
        if self.swapchain.is_outdated_for(size) {
            self.gpu.wait_until_idle();
            self.swapchain = Swapchain::new(&self.gpu, size, Some(&self.swapchain))?;
        }

        // The planner works while this thread waits for the GPU.
        let elapsed_seconds = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed().as_secs_f64();
        let loading = if self.waits_for_tiles { Loading::Wait } else { Loading::Stream { elapsed_seconds } };
        self.planner.request(&self.camera.clone().size(self.swapchain.size), loading)?;
        self.in_flight.rotate_left(1);
        let frame = &mut self.in_flight[0];
        frame.wait(&self.gpu)?;
        // SAFETY: that frame's fence has signalled.
        unsafe { self.renderer.finished(frame.terrain_frame) };
        let mut plan = self.planner.receive()?;

        let Some(image) = self.swapchain.acquire(frame.acquired)? else { return Ok(()) };
        let commands = frame.begin(&self.gpu)?;
        self.swapchain.start_drawing(commands, image);
        let target = Target { color: image.view, depth: self.swapchain.depth_view, near: NEAR_M };
        // SAFETY: the buffer is submitted below, and the images have the camera's size and their attachment layouts.
        frame.terrain_frame = unsafe { self.renderer.record(&mut plan, commands, target) }?;

        let to_clip = DMat4::from_cols_array_2d(&plan.view_projection(NEAR_M)) * self.obelisk_to_world;
        self.obelisk.draw(commands, target, self.swapchain.size, to_clip.as_mat4());
        self.swapchain.finish_drawing(commands, image);
        frame.submit(&self.gpu, image.drawn)?;
        self.swapchain.present(self.gpu.queue, image)
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.gpu.wait_until_idle();
    }
}

struct App {
    options: Options,
    host: Option<Host>,
    outcome: Result<()>,
}

impl App {
    fn stop_unless(&mut self, outcome: Result<()>, events: &ActiveEventLoop) {
        if outcome.is_err() {
            self.outcome = outcome;
            events.exit();
        }
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let attributes = Window::default_attributes().with_title("host").with_inner_size(PhysicalSize::new(640, 360));
        let host =
            events.create_window(attributes).map_err(Into::into).and_then(|window| Host::new(window, &self.options));
        let outcome = host.map(|host| self.host = Some(host));
        self.stop_unless(outcome, events);
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match (event, &mut self.host) {
            (WindowEvent::CloseRequested, _) => events.exit(),
            (WindowEvent::RedrawRequested, Some(host)) => {
                let outcome = host.draw();
                host.window.request_redraw();
                self.stop_unless(outcome, events);
            }
            _ => {}
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.host = None;
    }
}

fn read_options() -> Result<Options> {
    let mut options = Options {
        file: None,
        obelisk: [137.4001, -4.5995, 6.0],
        frames_in_flight: 2,
        waits_for_tiles: false,
        validates: false,
    };
    let mut words = std::env::args().skip(1);
    while let Some(word) = words.next() {
        match word.as_str() {
            "--obelisk" => {
                options.obelisk = serde_json::from_str(&format!("[{}]", words.next().context("give X,Y,SIZE")?))?
            }
            "--in-flight" => options.frames_in_flight = words.next().context("give a number of frames")?.parse()?,
            "--wait" => options.waits_for_tiles = true,
            "--validation" => options.validates = true,
            _ => options.file = Some(word),
        }
    }
    Ok(options)
}

fn main() -> Result<()> {
    let mut app = App { options: read_options()?, host: None, outcome: Ok(()) };
    EventLoop::new()?.run_app(&mut app)?;
    app.outcome
}

/// Of all of a colour or a depth image.
fn whole(aspect: vk::ImageAspectFlags) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(1).layer_count(1)
}
