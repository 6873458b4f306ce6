//! Random MLIR programs. They are rich in values of narrow range, and in comparisons with the ends of those ranges.
//!
//! Each block mixes the values that it defines into a checksum, so that none is dead. None can fail or run for long.

use fastrand::Rng;

use super::list;
use super::numbers::Ty::{self, Index, Int};
use super::numbers::{F16, F32, F64};

const INDEX: Ty = Index(64);
const BOOL: Ty = Int(1);
const SUM: Ty = Int(64);
const INTEGERS: [Ty; 10] = [INDEX, INDEX, INDEX, BOOL, Int(3), Int(8), Int(16), Int(32), Int(48), Int(64)];
const BINARY: &str = "add sub mul divs divu rems remu ceildivs ceildivu floordivs and or xor shl shrs shru mins maxs \
                      minu maxu add sub and remu minu mins maxs";
const CELLS: u64 = 5;

/// The parameters of `@main`, whose result is the checksum.
pub(super) const PARAMETERS: [Ty; 3] = [SUM; 3];

struct Generator {
    rng: Rng,
    text: String,
    names: usize,
    /// The values in scope.
    values: Vec<(String, Ty)>,
    sum: String,
    /// Two values in scope that have just been compared. A block that starts now compares them again.
    related: Option<([String; 2], Ty)>,
    /// Most integers have one of these types, so that they meet each other.
    favourites: [Ty; 2],
    /// The type that each function so far takes two of, and returns.
    functions: Vec<Ty>,
    has_trigonometry: bool,
}

/// With `has_trigonometry`, its result depends on the math library.
pub(super) fn program(seed: u64, has_trigonometry: bool) -> String {
    let mut rng = Rng::with_seed(seed);
    let favourites = [(); 2].map(|()| rng.choice(INTEGERS).unwrap());
    let (text, values, sum, related, functions) = Default::default();
    let mut g = Generator { rng, text, names: 0, values, sum, related, favourites, functions, has_trigonometry };
    for id in 0..g.rng.usize(..3) {
        let ty = g.integer_type();
        g.function(&format!("private @helper{id}"), &[ty; 2], ty, 1);
        g.functions.push(ty);
    }
    g.function("@main", &PARAMETERS, SUM, 3);
    g.text
}

/// Near zero, near a power of two, or anything.
pub(super) fn number(rng: &mut Rng) -> u64 {
    let power: u64 = 1 << rng.choice([2, 3, 7, 8, 15, 16, 31, 31, 32, 32, 33, 47, 63]).unwrap();
    match rng.u8(..16) {
        0..7 => rng.u64(..9),
        7..10 => rng.i64(-5..0) as u64,
        10..13 => power.wrapping_add_signed(rng.i64(-2..3)),
        13 | 14 => power.wrapping_neg().wrapping_add_signed(rng.i64(-2..3)),
        _ => rng.u64(..),
    }
}

impl Generator {
    fn word(&mut self, words: &'static str) -> &'static str {
        self.rng.choice(words.split_whitespace().collect::<Vec<_>>()).unwrap()
    }

    fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend([line.as_ref(), "\n"]);
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn names(&mut self, count: usize) -> Vec<String> {
        (0..count).map(|_| self.name()).collect()
    }

    /// A value that nothing else will pick.
    fn op(&mut self, text: impl AsRef<str>) -> String {
        let name = self.name();
        self.line(format!("{name} = {}", text.as_ref()));
        name
    }

    fn define(&mut self, ty: Ty, text: impl AsRef<str>) -> String {
        let name = self.op(text);
        self.values.push((name.clone(), ty));
        name
    }

    fn literal(&mut self, ty: Ty, bits: u64) -> String {
        let literal = ty.literal(bits & ty.mask());
        self.op(match ty {
            INDEX if bits.is_multiple_of(2) => format!("index.constant {literal}"),
            BOOL if bits == 1 => "index.bool.constant true".into(),
            _ => format!("arith.constant {literal} : {ty}"),
        })
    }

    fn constant(&mut self, ty: Ty) -> String {
        let floats = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 2.5, -7.75, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        let bits = if ty.is_float() { ty.nearest(self.rng.choice(floats).unwrap()) } else { number(&mut self.rng) };
        self.literal(ty, bits)
    }

    fn integer_type(&mut self) -> Ty {
        if self.rng.u8(..5) == 0 { self.rng.choice(INTEGERS) } else { self.rng.choice(self.favourites) }.unwrap()
    }

    /// A value in scope, most likely a recent one.
    fn pick(&mut self, ty: Ty) -> String {
        let own: Vec<_> = self.values.iter().rev().filter(|value| value.1 == ty).collect();
        if own.is_empty() || self.rng.u8(..12) == 0 {
            let (name, from) = self.values[self.rng.usize(..self.values.len())].clone();
            let cast = self.cast(name, from, ty);
            self.values.push((cast.clone(), ty));
            return cast;
        }
        let reach = if self.rng.bool() { own.len() } else { own.len().min(2) };
        own[self.rng.usize(..reach)].0.clone()
    }

    fn operand(&mut self, ty: Ty) -> String {
        if self.rng.bool() { self.constant(ty) } else { self.pick(ty) }
    }

    fn cast(&mut self, x: String, from: Ty, to: Ty) -> String {
        let ops = match (from, to) {
            _ if from == to => return x,
            (INDEX, Int(_)) | (Int(_), INDEX) => "index.casts index.castu arith.index_cast arith.index_castui",
            (INDEX, _) | (_, INDEX) => {
                let between = self.cast(x, from, Int(32));
                return self.cast(between, Int(32), to);
            }
            (Int(from), Int(to)) => ["arith.trunci", "arith.extsi arith.extui"][usize::from(from < to)],
            (Int(_), _) => "arith.sitofp arith.uitofp",
            (_, Int(_)) => "arith.fptosi arith.fptoui",
            _ => ["arith.truncf", "arith.extf"][usize::from(from.bits() < to.bits())],
        };
        let op = self.word(ops);
        self.op(format!("{op} {x} : {from} to {to}"))
    }

    fn binary(&mut self, name: &str, x: &str, y: &str, ty: Ty) -> String {
        let in_index = ty == INDEX && self.rng.bool();
        self.op(if in_index { format!("index.{name} {x}, {y}") } else { format!("arith.{name}i {x}, {y} : {ty}") })
    }

    fn with_literal(&mut self, name: &str, x: &str, bits: u64, ty: Ty) -> String {
        let y = self.literal(ty, bits);
        self.binary(name, x, &y, ty)
    }

    fn compare(&mut self, x: String, ty: Ty) -> String {
        let pair = [x, self.operand(ty)];
        self.compare_pair(pair, ty)
    }

    fn compare_pair(&mut self, mut pair: [String; 2], ty: Ty) -> String {
        let predicate = self.word("eq ne slt sle sgt sge ult ule ugt uge");
        self.rng.shuffle(&mut pair);
        self.related = Some((pair.clone(), ty));
        let text = match ty {
            INDEX if self.rng.bool() => format!("index.cmp {predicate}({})", list(pair)),
            _ => format!("arith.cmpi {predicate}, {} : {ty}", list(pair)),
        };
        self.define(BOOL, text)
    }

    fn condition(&mut self) -> String {
        let ty = self.integer_type();
        match self.rng.u8(..10) {
            0 => self.pick(BOOL),
            1 | 2 => {
                let x = self.condition();
                let y = self.condition();
                let name = self.word("and or");
                self.binary(name, &x, &y, BOOL)
            }
            3 => {
                let inverse = self.condition();
                self.with_literal("xor", &inverse, 1, BOOL)
            }
            _ => {
                let x = self.pick(ty);
                self.compare(x, ty)
            }
        }
    }

    fn function(&mut self, name: &str, parameters: &[Ty], result: Ty, depth: u32) {
        self.values = parameters.iter().map(|&ty| (self.name(), ty)).collect();
        let parameters = list(self.values.iter().map(|(name, ty)| format!("{name}: {ty}")));
        self.line(format!("func.func {name}({parameters}) -> {result} {{"));
        self.line(format!("%cells = memref.alloca() : memref<{CELLS}x{}>", self.favourites[0]));
        for ((x, from), to) in self.values.clone().into_iter().cycle().zip(self.favourites.repeat(2)) {
            let cast = self.cast(x, from, to);
            self.values.push((cast, to));
        }
        let sum = self.literal(SUM, 1);
        let inputs = self.values.clone();
        let results = self.block(sum, &inputs, &[result], depth);
        self.line(format!("return {} : {result}\n}}", results[usize::from(depth == 1)]));
    }

    /// Returns the new checksum, and then a value of each of `results`.
    fn block(&mut self, sum: String, arguments: &[(String, Ty)], results: &[Ty], depth: u32) -> Vec<String> {
        let outer = self.values.len();
        let outer_sum = std::mem::replace(&mut self.sum, sum);
        self.values.extend_from_slice(arguments);
        if let Some((pair, ty)) = self.related.take() {
            (0..2).for_each(|_| _ = self.compare_pair(pair.clone(), ty));
        }
        (0..self.rng.u32(1..5 + 3 * depth)).for_each(|_| self.statement(depth));
        let mut yields: Vec<_> = results.iter().map(|&ty| self.operand(ty)).collect();
        for (mut value, mut ty) in self.values.split_off(outer) {
            if ty.is_float() {
                let is_nan = self.op(format!("math.isnan {value} : {ty}"));
                let stand_in = self.literal(ty, ty.nearest(0.3));
                let plain = self.op(format!("arith.select {is_nan}, {stand_in}, {value} : {ty}"));
                (value, ty) = (self.op(format!("arith.bitcast {plain} : {ty} to i{}", ty.bits())), Int(ty.bits()));
            }
            let wide = self.cast(value, ty, SUM);
            let scaled = self.with_literal("mul", &self.sum.clone(), 1_000_003, SUM);
            self.sum = self.binary("add", &scaled, &wide, SUM);
        }
        self.related = None;
        yields.insert(0, std::mem::replace(&mut self.sum, outer_sum));
        yields
    }

    fn statement(&mut self, depth: u32) {
        let ty = self.integer_type();
        let x = self.pick(ty);
        let value = match self.rng.u8(..if depth > 0 { 26 } else { 20 }) {
            0..10 => {
                let name = self.word(BINARY);
                let mut pair = [x, self.operand(ty)];
                pair.rotate_left(usize::from(self.rng.u8(..4) == 0));
                self.binary(name, &pair[0], &pair[1], ty)
            }
            10 | 11 => {
                let mask = self.rng.choice([1, 3, 7, 255]).unwrap();
                let offset = self.constant(ty);
                let few = self.with_literal("and", &x, mask, ty);
                self.binary("add", &few, &offset, ty)
            }
            12 => {
                let name = self.word("absi ctlz cttz ctpop");
                self.op(if ty == INDEX && name == "ctpop" {
                    "index.sizeof".into()
                } else {
                    format!("math.{name} {x} : {ty}")
                })
            }
            13 => {
                let condition = self.condition();
                let y = self.operand(ty);
                let z = self.operand(ty);
                self.op(format!("arith.select {condition}, {y}, {z} : {ty}"))
            }
            14 | 15 => {
                let from = self.rng.choice(INTEGERS).unwrap();
                let between = self.cast(x, ty, from);
                self.values.push((between.clone(), from));
                self.cast(between, from, ty)
            }
            16 => self.vectors(x, ty),
            17 => return self.memory(),
            18 => return self.floats(),
            19 => {
                let Some(id) = self.rng.choice(0..self.functions.len()) else { return };
                let own = self.functions[id];
                let arguments = list([self.pick(own), self.operand(own)]);
                let result = self.op(format!("func.call @helper{id}({arguments}) : ({own}, {own}) -> {own}"));
                self.cast(result, own, ty)
            }
            _ => return self.control_flow(x, ty, depth - 1),
        };
        self.values.push((value.clone(), ty));
        if self.rng.bool() {
            self.compare(value, ty);
        }
    }

    fn vectors(&mut self, x: String, ty: Ty) -> String {
        let shape = format!("vector<3x{ty}>");
        let y = self.operand(ty);
        let z = self.operand(ty);
        let elements = list([(); 3].map(|()| ty.literal(number(&mut self.rng) & ty.mask())));
        let [first, second] = [(); 2].map(|()| match self.rng.u8(..3) {
            0 => self.op(format!("vector.broadcast {y} : {ty} to {shape}")),
            1 => self.op(format!("arith.constant dense<[{elements}]> : {shape}")),
            _ => self.op(format!("vector.from_elements {x}, {y}, {z} : {shape}")),
        });
        let [to, from] =
            [(); 2].map(|()| if self.rng.bool() { self.rng.u8(..3).to_string() } else { self.operand(INDEX) });
        let name = self.word(BINARY);
        let mut vector = first;
        for step in 0..3 {
            vector = match step {
                _ if self.rng.bool() => continue,
                0 => self.op(format!("arith.{name}i {vector}, {second} : {shape}")),
                1 => self.op(format!("vector.insert {x}, {vector}[{to}] : {ty} into {shape}")),
                _ => {
                    let less = self.op(format!("arith.cmpi slt, {vector}, {second} : {shape}"));
                    self.op(format!("arith.select {less}, {second}, {vector} : vector<3xi1>, {shape}"))
                }
            };
        }
        match self.word("add mul minui minsi maxui maxsi and or xor") {
            kind if self.rng.bool() => self.op(format!("vector.reduction <{kind}>, {vector} : {shape} into {ty}")),
            _ => self.op(format!("vector.extract {vector}[{from}] : {ty} from {shape}")),
        }
    }

    fn memory(&mut self) {
        let ty = self.favourites[0];
        let index = self.operand(INDEX);
        let cells = format!("memref<{CELLS}x{ty}>");
        let x = self.operand(ty);
        let size = self.literal(INDEX, CELLS);
        let inside = self.op(format!("index.cmp ult({index}, {size})"));
        let wrapped = self.binary("remu", &index, &size, INDEX);
        self.define(ty, format!("memref.load %cells[{wrapped}] : {cells}"));
        match self.word("addi muli maxs minu assign") {
            _ if self.rng.bool() => {
                self.line(format!("scf.if {inside} {{\nmemref.store {x}, %cells[{index}] : {cells}\n}}"))
            }
            kind => {
                _ = self
                    .define(ty, format!("memref.atomic_rmw {kind} {x}, %cells[{wrapped}] : ({ty}, {cells}) -> {ty}"))
            }
        }
        self.define(ty, format!("memref.load %cells[{wrapped}] : {cells}"));
    }

    /// With no division, and no constant below a half, they keep clear of the subnormals.
    fn floats(&mut self) {
        let ty = self.rng.choice([F16, F32, F32, F64]).unwrap();
        for _ in 0..3 {
            let x = self.pick(ty);
            let y = self.operand(ty);
            let z = self.operand(ty);
            let text = match self.rng.u8(..8) {
                0 if self.has_trigonometry => {
                    self.define(ty, format!("math.sin {x} : {ty}"));
                    format!("math.cos {x}")
                }
                1 => format!("math.clampf {x} to [{y}, {z}]"),
                2 => {
                    let predicate = self.word("oeq olt oge one ord ueq ult uge une uno");
                    let holds = self.define(BOOL, format!("arith.cmpf {predicate}, {x}, {y} : {ty}"));
                    format!("arith.select {holds}, {x}, {z}")
                }
                3 | 4 => {
                    format!("{} {x}", self.word("arith.negf math.absf math.floor math.ceil math.round math.roundeven"))
                }
                _ => format!("arith.{} {x}, {y}", self.word("addf subf mulf minimumf maximumf minnumf maxnumf")),
            };
            self.define(ty, format!("{text} : {ty}"));
        }
    }

    fn region(&mut self, sum: &str, arguments: &[(String, Ty)], results: &[Ty], depth: u32) {
        let yields = self.block(sum.into(), arguments, results, depth);
        self.line(format!("scf.yield {} : {SUM}, {}\n}}", list(yields), list(results)));
    }

    fn control_flow(&mut self, x: String, ty: Ty, depth: u32) {
        let state = [ty, self.integer_type()];
        let sum = self.sum.clone();
        let results = self.names(3);
        let inner = self.names(4);
        let types = format!("{SUM}, {}", list(state));
        let defined = list(&results);
        let firsts = [sum.clone(), self.operand(state[0]), self.operand(state[1])];
        let initial = list(inner.iter().zip(firsts).map(|(name, first)| format!("{name} = {first}")));
        let mut arguments: Vec<_> = inner[1..].iter().cloned().zip(state).collect();
        match self.rng.u8(..8) {
            0..4 => {
                let condition = self.condition();
                self.line(format!("{defined} = scf.if {condition} -> ({types}) {{"));
                let related = self.related.clone();
                self.region(&sum, &[], &state, depth);
                self.line("else {");
                self.related = related;
                self.region(&sum, &[], &state, depth);
            }
            4 | 5 => {
                let (ty, x) = if ty == BOOL { (INDEX, self.pick(INDEX)) } else { (ty, x) };
                let (start, end, step) = self.bounds(x, ty);
                let sign = ["", "unsigned"][self.rng.usize(..2)];
                let range = format!("{sign} {} = {start} to {end} step {step}", inner[3]);
                self.line(format!("{defined} = scf.for {range} iter_args({initial}) -> ({types}) : {ty} {{"));
                arguments.push((inner[3].clone(), ty));
                self.related = Some(([inner[3].clone(), end], ty));
                self.region(&inner[0], &arguments, &state, depth);
            }
            6 => {
                let fuel = self.literal(Int(8), 4);
                let counter = &inner[3];
                let passed = self.names(5);
                let types = format!("{types}, i8");
                self.line(format!(
                    "{defined}, {} = scf.while ({initial}, {counter} = {fuel}) : ({types}) -> ({types}) {{",
                    passed[4]
                ));
                let outer = self.values.len();
                self.values.extend(arguments);
                let wanted = self.condition();
                let left = self.with_literal("sub", counter, 1, Int(8));
                let has_fuel = self.op(format!("arith.cmpi ult, {left}, {fuel} : i8"));
                let goes_on = self.binary("and", &wanted, &has_fuel, BOOL);
                let values = list(state.map(|ty| self.pick(ty)));
                self.values.truncate(outer);
                self.related = None;
                let parameters =
                    list(passed.iter().zip([SUM, state[0], state[1], Int(8)]).map(|(x, ty)| format!("{x}: {ty}")));
                self.line(format!("scf.condition({goes_on}) {}, {values}, {left} : {types}", inner[0]));
                self.line(format!("}} do {{\n^bb0({parameters}):"));
                let arguments: Vec<_> = passed[1..].iter().cloned().zip(state).collect();
                let yields = list(self.block(passed[0].clone(), &arguments, &state, depth));
                self.line(format!("scf.yield {yields}, {} : {types}\n}}", passed[3]));
            }
            _ => {
                let index = self.operand(INDEX);
                self.line(format!("{defined} = scf.index_switch {index} -> {types}"));
                for case in self.rng.choose_multiple([0, 1, 2, -1, 1 << 31, (1_i64 << 32) + 3], 2) {
                    self.line(format!("case {case} {{"));
                    self.region(&sum, &[], &state, depth);
                }
                self.line("default {");
                self.region(&sum, &[], &state, depth);
            }
        }
        self.sum = results[0].clone();
        self.values.extend(results[1..].iter().cloned().zip(state));
    }

    /// A start, an end that is at most 7 further on unless it wraps, and a positive step.
    fn bounds(&mut self, x: String, ty: Ty) -> (String, String, String) {
        let few = |g: &mut Self, mask| {
            let any = g.operand(ty);
            g.with_literal("and", &any, mask, ty)
        };
        let start = match self.rng.u8(..3) {
            0 => x,
            1 => self.constant(ty),
            _ => few(self, 3),
        };
        let length = few(self, 7);
        let extra = if self.rng.bool() { few(self, 2) } else { self.literal(ty, 0) };
        let end = self.binary("add", &start, &length, ty);
        self.values.push((end.clone(), ty));
        (start, end, self.with_literal("add", &extra, 1, ty))
    }
}
