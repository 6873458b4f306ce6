#version 450
#extension GL_EXT_shader_8bit_storage : require

layout(local_size_x = 64, local_size_y = 4) in;
layout(binding = 0) restrict readonly buffer Image { uint8_t pixels[]; };
layout(binding = 1) restrict writeonly buffer Blurred { uint8_t blurred[]; };
layout(push_constant) uniform Constants { int width; int height; };

// Four times the blur along one row, which starts at `row`.
uint blur_row(int row, int x) {
    uint left = uint(pixels[row + max(x - 1, 0)]);
    uint right = uint(pixels[row + min(x + 1, width - 1)]);
    return left + 2 * uint(pixels[row + x]) + right;
}

void main() {
    int x = int(gl_GlobalInvocationID.x);
    int y = int(gl_GlobalInvocationID.y);
    if (x >= width || y >= height) return;

    uint above = blur_row(max(y - 1, 0) * width, x);
    uint middle = blur_row(y * width, x);
    uint below = blur_row(min(y + 1, height - 1) * width, x);
    blurred[y * width + x] = uint8_t((above + 2 * middle + below + 8) / 16);
}
