#version 450
#extension GL_EXT_scalar_block_layout : require

layout(local_size_x = 256) in;
// A position, and a mass in w.
layout(binding = 0) restrict readonly buffer Bodies { vec4 bodies[]; };
layout(binding = 1, scalar) restrict readonly buffer Velocities { vec3 velocities[]; };
layout(binding = 2, scalar) restrict writeonly buffer Next { vec3 next[]; };
layout(push_constant) uniform Constants { uint count; float time_step; };

const float SOFTENING = 0.01;

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= count) return;

    vec3 position = bodies[i].xyz;
    vec3 acceleration = vec3(0.0);
    for (uint j = 0; j < count; j++) {
        vec4 other = bodies[j];
        vec3 offset = other.xyz - position;
        float inverse = inversesqrt(dot(offset, offset) + SOFTENING);
        acceleration += offset * (other.w * inverse * inverse * inverse);
    }
    next[i] = velocities[i] + time_step * acceleration;
}
