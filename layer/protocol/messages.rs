//! The requests and their answers. Numbers for formats, stages and the like are Vulkan's own.

use super::wire::{Wire, choices, records};

choices! {
    /// A shader is known by the hash that spvsect gave it.
    enum Request {
        /// Asks only whether spvsect is there.
        Ping,
        /// A device is being created. Answered by [`Orders`].
        Device { name: String },
        /// Answered by [`Substitution`].
        Created { code: Vec<u8> },
        /// A pipeline sets constants. Answered by the code for them, if it is not the module's.
        Specialized { shader: u64, constants: Vec<Constant> },
        /// These were bound in a command buffer.
        Used { shaders: Vec<u64> },
        /// These are about to run together. Answered by a [`Wish`], if they are to be captured.
        Running { stages: Vec<Stage> },
        Captured { capture: Box<Capture> },
        NotCaptured { shaders: Vec<u64>, reason: String },
        Frame { size: [u32; 2], format: u32, texels: Vec<u8> },
        NoFrame { reason: String },
    }

    #[derive(Copy, Default)]
    enum CommandKind {
        #[default]
        Dispatch,
        Draw,
        DrawIndexed,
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

impl Default for Resource {
    fn default() -> Self {
        Self::Omitted { reason: "it is null".to_owned() }
    }
}

records! {
    #[derive(Copy)]
    struct Orders {
        /// Whether shaders may be replaced, so that the application's caches must stay out of it.
        alters: bool,
        captures: bool,
        /// The presented frame to copy, counting from 1.
        frame: Option<u64>,
    }

    struct Substitution {
        shader: u64,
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
    }

    struct Wish {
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

    struct Command {
        kind: CommandKind,
        /// As in the structure that the indirect form of the command reads.
        parameters: [u32; 5],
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

    struct VertexAttribute {
        location: u32,
        format: u32,
        /// From the attribute's first byte to the end of its buffer.
        range: BufferRange,
        stride: u64,
        /// How many instances share a value, or 0 for all. Absent for an attribute of each vertex.
        divisor: Option<u32>,
        /// Why its buffer was not copied.
        omission: Option<String>,
    }

    /// One dispatch or draw, and all that it could read.
    struct Capture {
        stages: Vec<Stage>,
        command: Command,
        push_constants: Vec<u8>,
        resources: Vec<BoundResource>,
        attributes: Vec<VertexAttribute>,
        topology: u32,
        indices: Option<BufferRange>,
        index_type: u32,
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
        let (request, mut bytes) = (Request::Captured { capture }, Vec::new());
        request.put(&mut bytes);
        assert_eq!(Request::take(&mut &bytes[..]), Some(request));
        assert!((0..bytes.len()).all(|length| Request::take(&mut &bytes[..length]).is_none()));
    }
}
