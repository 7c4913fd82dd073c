#version 450
// Keeps the low bits of each word. A width of 32 is meant to keep them all.
layout(local_size_x = 16) in;
layout(binding = 0) buffer Words { uint words[]; };

uint lowBits(uint width) {
    return (1u << width) - 1u;
}

void main() {
    words[gl_GlobalInvocationID.x] &= lowBits(32u);
}
