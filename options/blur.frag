#version 450
// A post-processing pass: a ring blur, a glowing orb, film grain and tone mapping.
// Build: glslang -V -g --target-env vulkan1.2 blur.frag -o blur.frag.spv

layout(set = 0, binding = 0) uniform sampler2D scene;
layout(location = 0) out vec4 colour;

const int TAPS = 6;

float hash(ivec2 cell) {
    uint bits = uint(cell.x) * 73856093u ^ uint(cell.y) * 19349663u;
    bits = (bits ^ (bits >> 13)) * 1274126177u;
    return float(bits >> 16) / 65535.0;
}

float noise(vec2 at) {
    ivec2 cell = ivec2(floor(at));
    vec2 blend = smoothstep(0.0, 1.0, fract(at));
    float top = mix(hash(cell), hash(cell + ivec2(1, 0)), blend.x);
    float bottom = mix(hash(cell + ivec2(0, 1)), hash(cell + ivec2(1, 1)), blend.x);
    return mix(top, bottom, blend.y);
}

vec3 tap(vec2 uv) {
    if (any(lessThan(uv, vec2(0.0))) || any(greaterThan(uv, vec2(1.0))))
        return vec3(0.0);
    return textureLod(scene, uv, 0.0).rgb;
}

vec3 glow(vec2 uv) {
    float reach = distance(uv, vec2(0.62, 0.38));
    for (int ring = 1; ring <= 3; ring++) {
        if (reach < 0.09 * float(ring))
            return vec3(6.0, 2.4, 0.5) / float(ring * ring);
    }
    return vec3(0.0);
}

vec3 tonemap(vec3 light) {
    float peak = max(light.r, max(light.g, light.b));
    if (peak <= 0.5)
        return light;
    return light / (0.5 + peak);
}

void main() {
    vec2 uv = gl_FragCoord.xy / vec2(textureSize(scene, 0));
    vec3 sum = 2.0 * tap(uv);
    for (int i = 0; i < TAPS; i++) {
        float angle = 3.14159265 * float(i) / float(TAPS);
        vec2 offset = 0.03 * vec2(cos(angle), sin(angle));
        sum += tap(uv + offset);
        sum += tap(uv - offset);
    }
    vec3 light = sum / float(2 * TAPS + 2) + glow(uv);
    light *= 0.55 + 0.45 * noise(uv * 5.0);
    light += 0.08 * noise(uv * 23.0);
    colour = vec4(tonemap(light), 1.0);
}
