//! The requests and their answers. Numbers for formats, stages and the like are Vulkan's own.

use super::wire::{Wire, choices, records};

choices! {
    /// A shader is known by the hash that spvsect gave it.
    enum Request {
        /// Answered by [`LayerConfig`]. It also asks whether spvsect is still there.
        Ping,
        /// A device has been created. Answered by a number for it.
        Device { device: OpenedDevice },
        /// Answered by [`Substitution`].
        Created { code: Vec<u8>, device: u32 },
        /// A shader becomes a stage of a pipeline, or a shader object. Answered by [`StageCode`].
        Staged { device: u32, stage: Stage, log_address: Option<u64> },
        /// These were bound in a command buffer.
        Used { shaders: Vec<u64> },
        /// A dispatch is being recorded. Answered by a [`CopyOrder`].
        Dispatching { variant: u32, frame: u64 },
        /// These are about to be submitted. Answered by an optional [`Sampling`] for each.
        Submitted { frame: u64, has_swapchain: bool, uses: Vec<Use>, free_words: u32 },
        /// The device has finished these.
        Finished { reports: Vec<UseReport> },
        /// A frame is about to be presented. Answered by whether to send its picture.
        Presenting { frame: u64 },
        /// The answer to either of these is delayed for as long as the application is held.
        Frame { frame: u64, size: [u32; 2], format: u32, texels: Vec<u8> },
        NoFrame { frame: u64, reason: String },
    }

    /// What a descriptor leads to.
    enum Resource {
        Buffer { range: BufferRange },
        TexelBuffer { range: BufferRange, format: u32 },
        /// `image` is a position among the capture's images.
        Image { image: Option<u32>, sampler: Option<Sampler> },
        InlineBlock { bytes: Vec<u8> },
        Omitted { reason: String },
    }
}

impl SubgroupControl {
    pub fn has_size(&self, size: u32) -> bool {
        (self.least..=self.most).contains(&size)
    }
}

impl Default for Resource {
    fn default() -> Self {
        Self::Omitted { reason: "it is null".to_owned() }
    }
}

records! {
    #[derive(Copy)]
    struct LayerConfig {
        /// Whether shaders may be replaced, so that the application's caches must stay out of it.
        alters: bool,
        /// Whether spvsect follows the draws and dispatches that are submitted.
        follows_uses: bool,
        /// Whether spvsect may want the picture of some frame.
        watches_frames: bool,
        /// Whether some shader may come with [`Settings`].
        sets_driver: bool,
    }

    struct OpenedDevice {
        name: String,
        /// The value of `VK_DRIVER_FILES` or `VK_ICD_FILENAMES` in the application.
        drivers: Option<String>,
        /// Whether the application has enabled some robust access to buffers, and to images.
        has_robust_buffers: bool,
        has_robust_images: bool,
        /// Whether shaders can store before rasterisation, and in the fragment stage.
        has_vertex_stores: bool,
        has_fragment_stores: bool,
        /// Why shaders cannot log on this device, if they cannot.
        no_log_reason: Option<String>,
        subgroup_control: Option<SubgroupControl>,
    }

    /// The subgroup sizes that a pipeline may require, and in which stages.
    #[derive(Copy)]
    struct SubgroupControl {
        least: u32,
        most: u32,
        stages: u32,
    }

    /// How the driver is to compile and run one shader.
    #[derive(Copy)]
    struct Settings {
        subgroup_size: Option<u32>,
        skips_optimization: bool,
        serializes: bool,
    }

    struct Substitution {
        shader: u64,
        settings: Settings,
        code: Option<Vec<u8>>,
    }

    struct Constant {
        id: u32,
        bytes: Vec<u8>,
    }

    /// A shader in a pipeline, or a shader object.
    struct Stage {
        shader: u64,
        stage: u32,
        entry_point: String,
        constants: Vec<Constant>,
        required_subgroup_size: Option<u32>,
    }

    struct StageCode {
        /// The number of the shader with this entry point and these constants, if uses are
        /// followed.
        variant: Option<u32>,
        /// For the driver, if it is not what the module holds.
        code: Option<Vec<u8>>,
        /// The same code with the log added, if spvsect wants one.
        logging_code: Option<Vec<u8>>,
    }

    /// What the application calls things. A name is empty if it gave none.
    struct Names {
        /// The open debug labels, outermost first.
        labels: Vec<String>,
        command_buffer: String,
        render_pass: String,
        pipeline: String,
        shader: String,
    }

    /// One dispatch of a variant, or all its draws in one render pass.
    struct Use {
        variant: u32,
        /// How many draw or dispatch commands it stands for.
        commands: u32,
        /// How many workgroups a direct dispatch has, or else 0.
        workgroups: u64,
        has_log: bool,
        /// Whether the command buffer copies the dispatch's resources, or was asked to.
        has_copy: bool,
        names: Names,
    }

    /// Which invocations of a use log, and what is sent of them. See `log_layout`.
    struct Sampling {
        /// The position of the use among all that spvsect has heard of, and among its shader's.
        order: u64,
        number: u64,
        seed: u32,
        threshold: u32,
        claims_per_halving: u32,
        /// For the invocations that are drawn by lot, and for those in a watched tile.
        slots: [u32; 2],
        slot_words: u32,
        muted_alarms: u32,
        /// The tiles to watch from the start, each with its position in the table.
        watched: Vec<Tile>,
        /// The only invocation that is to log. All its logs are sent.
        picked: Option<[u32; 3]>,
        /// How many logs to send of those that raised no alarm.
        quiet_logs: u32,
        wants_copy: bool,
    }

    #[derive(Copy)]
    struct Tile {
        position: u32,
        alarms: u32,
        /// One that raised an alarm there.
        invocation: [u32; 3],
    }

    /// What one invocation took in and gave out.
    struct InvocationLog {
        invocation: [u32; 3],
        alarms: u32,
        /// How long the log would be with room for all of it.
        full_length: u32,
        words: Vec<u32>,
    }

    struct UseReport {
        frame: u64,
        about: Use,
        sampling: Sampling,
        /// How many invocations were drawn by lot, or picked. Absent if the use had no room for logs.
        claims: Option<u32>,
        tiles: Vec<Tile>,
        logs: Vec<InvocationLog>,
        capture: Option<Box<Capture>>,
        /// Why a copy that was wanted could not be made.
        copy_failure: Option<String>,
    }

    struct CopyOrder {
        capture_request: Option<CaptureRequest>,
        /// How many more dispatches of the variant to record before asking again.
        skipped: u32,
    }

    struct CaptureRequest {
        byte_limit: u64,
        /// Each is a set and a binding.
        bindings: Vec<[u32; 2]>,
        /// Whether to copy every buffer that has a device address.
        follows_addresses: bool,
    }

    #[derive(Copy, Eq, PartialOrd, Ord)]
    struct BufferRange {
        buffer: u64,
        offset: u64,
        size: u64,
    }

    struct Dispatch {
        workgroups: [u32; 3],
        /// Where an indirect dispatch has its counts instead.
        indirect: Option<BufferRange>,
    }

    #[derive(Copy)]
    struct Sampler {
        mag_filter: u32,
        min_filter: u32,
        mipmap_mode: u32,
        address_modes: [u32; 3],
        lod_bias: f32,
        lod_range: [f32; 2],
        compare_op: Option<u32>,
        border_color: u32,
        is_unnormalized: bool,
        /// Whether it takes the least or the greatest texel in place of their average.
        has_reduction: bool,
    }

    struct BoundResource {
        set: u32,
        binding: u32,
        element: u32,
        resource: Resource,
    }

    struct BufferCopy {
        range: BufferRange,
        /// Of the range's first byte, or 0.
        address: u64,
        before: Vec<u8>,
        /// Only for what a dispatch may write.
        after: Vec<u8>,
    }

    /// What a view shows: its levels end to end, each with all its layers.
    struct ImageCopy {
        format: u32,
        swizzle: [u32; 4],
        extent: [u32; 3],
        layers: u32,
        levels: u32,
        before: Vec<u8>,
        after: Vec<u8>,
    }

    /// One dispatch, and all that it could read.
    struct Capture {
        dispatch: Dispatch,
        push_constants: Vec<u8>,
        resources: Vec<BoundResource>,
        buffers: Vec<BufferCopy>,
        images: Vec<ImageCopy>,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_arrives_whole_or_not_at_all() {
        let resource = Resource::Image { image: Some(1), sampler: Some(Sampler::default()) };
        let resources = vec![BoundResource { set: 0, binding: 1, element: 2, resource }];
        let capture =
            Box::new(Capture { resources, push_constants: vec![7], ..Capture::default() });
        let reports = vec![UseReport { capture: Some(capture), ..UseReport::default() }];
        let (request, mut bytes) = (Request::Finished { reports }, Vec::new());
        request.put(&mut bytes);
        assert_eq!(Request::take(&mut &bytes[..]), Some(request));
        assert!((0..bytes.len()).all(|length| Request::take(&mut &bytes[..length]).is_none()));
    }
}
