#version 450

layout(local_size_x = 32, local_size_y = 8) in;
layout(binding = 0) restrict readonly buffer Plate { float plate[]; };
layout(binding = 1) restrict writeonly buffer Next { float next[]; };
layout(push_constant) uniform Constants { int width; int height; float rate; };

void main() {
    int x = int(gl_GlobalInvocationID.x);
    int y = int(gl_GlobalInvocationID.y);
    if (x >= width || y >= height) return;

    int row = y * width;
    float left = plate[row + max(x - 1, 0)];
    float right = plate[row + min(x + 1, width - 1)];
    float above = plate[max(y - 1, 0) * width + x];
    float below = plate[min(y + 1, height - 1) * width + x];
    float centre = plate[row + x];
    next[row + x] = centre + rate * (left + right + above + below - 4.0 * centre);
}
