#version 450

layout(local_size_x = 32, local_size_y = 4, local_size_z = 2) in;
layout(binding = 0) restrict readonly buffer Block { float block[]; };
layout(binding = 1) restrict writeonly buffer Next { float next[]; };
layout(push_constant) uniform Constants { uint width; uint height; uint depth; float rate; };

void main() {
    uvec3 cell = gl_GlobalInvocationID;
    uvec3 size = uvec3(width, height, depth);
    if (any(greaterThanEqual(cell, size))) return;

    uint layer = width * height;
    uint i = cell.z * layer + cell.y * width + cell.x;
    float value = block[i];
    if (all(greaterThan(cell, uvec3(0))) && all(lessThan(cell, size - 1))) {
        float around = block[i - 1] + block[i + 1] + block[i - width] + block[i + width] + block[i - layer] + block[i + layer];
        value += rate * (around - 6.0 * value);
    }
    next[i] = value;
}
