#version 450

const uint TILE = 32;
const uint LINES = 8;

layout(local_size_x = TILE, local_size_y = LINES) in;
layout(binding = 0) restrict readonly buffer Matrix { float matrix[]; };
layout(binding = 1) restrict writeonly buffer Transposed { float transposed[]; };
layout(push_constant) uniform Constants { uint rows; uint columns; };

// The spare column keeps the tile's rows in different banks.
shared float tile[TILE][TILE + 1];

void main() {
    uint top = gl_WorkGroupID.y * TILE;
    uint left = gl_WorkGroupID.x * TILE;
    uint lane = gl_LocalInvocationID.x;

    for (uint k = 0; k < TILE; k += LINES) {
        uint line = gl_LocalInvocationID.y + k;
        if (top + line < rows && left + lane < columns) {
            tile[line][lane] = matrix[(top + line) * columns + left + lane];
        }
    }
    barrier();
    for (uint k = 0; k < TILE; k += LINES) {
        uint line = gl_LocalInvocationID.y + k;
        if (left + line < columns && top + lane < rows) {
            transposed[(left + line) * rows + top + lane] = tile[lane][line];
        }
    }
}
