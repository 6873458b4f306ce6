#version 450
#extension GL_EXT_scalar_block_layout : require

// The root is node 0, so a `left` of 0 marks a leaf.
struct Node { vec3 low; uint left; vec3 high; uint right; };

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer Nodes { Node nodes[]; };
layout(binding = 1, scalar) restrict readonly buffer Points { vec3 points[]; };
layout(binding = 2) restrict writeonly buffer Counts { uint counts[]; };
layout(push_constant) uniform Constants { uint point_count; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= point_count) return;

    vec3 point = points[i];
    // RADV makes a chain of selects of an array of up to 64 words. One more puts it in memory, which is far cheaper.
    uint stack[65];
    stack[0] = 0;
    uint depth = 1;
    uint count = 0;
    while (depth > 0) {
        depth--;
        Node node = nodes[stack[depth]];
        if (any(lessThan(point, node.low)) || any(greaterThan(point, node.high))) continue;
        if (node.left == 0) {
            count++;
        } else {
            stack[depth] = node.left;
            stack[depth + 1] = node.right;
            depth += 2;
        }
    }
    counts[i] = count;
}
