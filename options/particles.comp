#version 450
// Moves particles on a fixed-point track, bouncing off its ends.
// Build: glslang -V --target-env vulkan1.2 particles.comp -o particles.comp.spv

layout(local_size_x = 32) in;
layout(set = 0, binding = 0) buffer Particles { uint words[]; } particles;

const int TRACK = 4096;

uint scramble(uint seed) {
    seed = (seed ^ (seed >> 16)) * 0x45d9f3bu;
    return seed ^ (seed >> 16);
}

int force(uint kind, int position) {
    switch (kind % 3u) {
    case 0u:
        return -3;
    case 1u:
        return position < TRACK / 2 ? 5 : -5;
    }
    return 0;
}

bool bounce(inout int position, inout int speed) {
    if (position >= 0 && position < TRACK)
        return false;
    position = clamp(position, 0, TRACK - 1);
    speed = -speed / 2;
    return true;
}

uint simulate(uint seed) {
    int position = int(scramble(seed) % uint(TRACK));
    int speed = int(scramble(seed + 1u) % 256u) - 128;
    uint bounces = 0u;
    for (int tick = 0; tick < 48; tick++) {
        speed += force(seed, position);
        position += speed;
        if (bounce(position, speed) && ++bounces == 3u)
            return bounces << 16;
    }
    return bounces << 16 | uint(position);
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    particles.words[index] = simulate(particles.words[index]);
}
