@compute @workgroup_size(GROUP) fn copy(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&out) { out[id.x] = x[id.x]; }
}

@compute @workgroup_size(GROUP) fn saxpy(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&out) { out[id.x] += FACTOR * x[id.x]; }
}

@compute @workgroup_size(GROUP) fn saxpy_floats(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&out_floats) { out_floats[id.x] += FACTOR * x_floats[id.x]; }
}

@compute @workgroup_size(GROUP) fn sines(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&out) { out[id.x] = sin(x[id.x]); }
}
