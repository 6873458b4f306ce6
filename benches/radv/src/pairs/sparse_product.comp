#version 450

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer Starts { uint starts[]; };
layout(binding = 1) restrict readonly buffer Columns { uint columns[]; };
layout(binding = 2) restrict readonly buffer Values { float values[]; };
layout(binding = 3) restrict readonly buffer X { float x[]; };
layout(binding = 4) restrict writeonly buffer Y { float y[]; };
layout(push_constant) uniform Constants { uint rows; };

void main() {
    uint row = gl_GlobalInvocationID.x;
    if (row >= rows) return;

    uint end = starts[row + 1];
    float sum = 0.0;
    for (uint k = starts[row]; k < end; k++) {
        sum += values[k] * x[columns[k]];
    }
    y[row] = sum;
}
