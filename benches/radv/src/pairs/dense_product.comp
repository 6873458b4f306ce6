#version 450

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer Matrix { float matrix[]; };
layout(binding = 1) restrict readonly buffer X { float x[]; };
layout(binding = 2) restrict writeonly buffer Y { float y[]; };
layout(push_constant) uniform Constants { uint rows; uint columns; };

void main() {
    uint row = gl_GlobalInvocationID.x;
    if (row >= rows) return;

    float sum = 0.0;
    for (uint column = 0; column < columns; column++) {
        sum += matrix[column * rows + row] * x[column];
    }
    y[row] = sum;
}
