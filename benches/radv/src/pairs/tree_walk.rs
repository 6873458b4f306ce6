//! Counts the boxes that hold each point, by walking a bounding volume hierarchy with a stack of 64.

use bytemuck::cast_slice;
use vulp::prelude::*;

use super::{Pair, seeded};
use crate::Result;
use crate::shader::{Dispatch, Shader};

pub(super) const PAIR: Pair =
    Pair { name: "tree_walk", glsl: include_str!("tree_walk.comp"), in_vulp, in_glsl, in_rust };

const BOXES: usize = 100;
const POINTS: usize = 300;
const BOX_SIDE: f32 = 0.4;

/// A box around those of its two children. The root is node 0, so a `left` of 0 marks a leaf.
#[device]
#[derive(Clone, Copy)]
struct Node {
    low: [f32; 3],
    left: u32,
    high: [f32; 3],
    right: u32,
}

#[device]
fn holds(node: Node, point: [f32; 3]) -> bool {
    let [x, y, z] = point;
    node.low[0] <= x
        && node.low[1] <= y
        && node.low[2] <= z
        && x <= node.high[0]
        && y <= node.high[1]
        && z <= node.high[2]
}

#[kernel(fast_math)]
fn tree_walk(nodes: &[Node], points: &[[f32; 3]], counts: &mut [u32]) {
    let point = points[global_id()];
    let mut stack = [0_u32; 64];
    let mut depth = 1;
    let mut count = 0;
    while depth > 0 {
        depth -= 1;
        let node = nodes[stack[depth] as usize];
        if !holds(node, point) {
            continue;
        }
        if node.left == 0 {
            count += 1;
        } else {
            stack[depth] = node.left;
            stack[depth + 1] = node.right;
            depth += 2;
        }
    }
    counts[global_id()] = count;
}

/// The low corner of each box.
fn corners() -> Vec<[f32; 3]> {
    cast_slice(&seeded(3 * BOXES)).to_vec()
}

fn points() -> Vec<[f32; 3]> {
    cast_slice(&seeded(3 * POINTS)).to_vec()
}

/// Appends the tree of some boxes to `nodes`, and gives its root. It splits them along each axis in turn.
fn build(corners: &mut [[f32; 3]], axis: usize, nodes: &mut Vec<Node>) -> usize {
    let root = nodes.len();
    nodes.push(Node { low: corners[0], left: 0, high: corners[0].map(|low| low + BOX_SIDE), right: 0 });
    if corners.len() == 1 {
        return root;
    }

    corners.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
    let (lower, upper) = corners.split_at_mut(corners.len() / 2);
    let left = build(lower, (axis + 1) % 3, nodes);
    let right = build(upper, (axis + 1) % 3, nodes);
    nodes[root] = Node {
        low: [0, 1, 2].map(|axis| nodes[left].low[axis].min(nodes[right].low[axis])),
        left: left as u32,
        high: [0, 1, 2].map(|axis| nodes[left].high[axis].max(nodes[right].high[axis])),
        right: right as u32,
    };
    root
}

fn tree() -> Vec<Node> {
    let mut nodes = Vec::new();
    build(&mut corners(), 0, &mut nodes);
    nodes
}

fn in_vulp(gpu: &Device) -> Result<Vec<f32>> {
    let nodes = gpu.upload(&tree())?;
    let points = gpu.upload(&points())?;
    let mut counts = gpu.zeros(POINTS)?;
    gpu.launch(POINTS, tree_walk(&nodes, &points, &mut counts))?;
    Ok(counts.to_vec()?.into_iter().map(|count| count as f32).collect())
}

fn in_glsl(shader: &Shader) -> Result<Vec<f32>> {
    let mut nodes = Vec::new();
    for node in tree() {
        nodes.extend(node.low.map(f32::to_bits));
        nodes.push(node.left);
        nodes.extend(node.high.map(f32::to_bits));
        nodes.push(node.right);
    }
    let points = points();
    let dispatch = Dispatch {
        groups: [POINTS.div_ceil(256), 1, 1],
        constants: &[POINTS as u32],
        inputs: &[cast_slice(&nodes), cast_slice(&points)],
    };
    Ok(shader.run::<u32>(dispatch, POINTS)?.into_iter().map(|count| count as f32).collect())
}

/// Tries every box, with no tree.
fn in_rust() -> Vec<f32> {
    let corners = corners();
    let mut counts = Vec::new();
    for point in points() {
        let is_around = |low: &&[f32; 3]| (0..3).all(|axis| (low[axis]..=low[axis] + BOX_SIDE).contains(&point[axis]));
        counts.push(corners.iter().filter(is_around).count() as f32);
    }
    counts
}
